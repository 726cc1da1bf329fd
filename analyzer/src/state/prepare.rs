//! Works out each pattern of a chunk once.

use super::call::{Failure, Shape};
use super::pattern::{Layout, Places};
use super::signature::Signature;
use crate::effects::{Effect, Interpreter};
use crate::{Block, Location};
use gputrace_apis::{Api, Function};
use gputrace_formats::spans::{Key, Spans, Template};
use rustc_hash::FxHashMap;
use std::sync::Mutex;

const NO_PATTERN: u32 = u32::MAX;

/// A function, called from one place.
pub struct Origin<'a> {
    pub function: &'a Function,
    pub location: Option<Location<'a>>,
    pub stack: Vec<Location<'a>>,
}

/// Those of one process, numbered as its chunks are prepared.
#[derive(Default)]
pub struct Origins<'a> {
    pub all: Vec<Origin<'a>>,
    /// By function, kernel and stack.
    numbers: FxHashMap<Box<[u64]>, u32>,
    signatures: FxHashMap<u64, Signature>,
}

struct Pattern<'a, T> {
    shape: Shape<'a>,
    places: Places,
    /// The template that `shape` was last filled from.
    filled: Option<u32>,
    judgement: T,
}

/// The shapes of a chunk's calls, each with what the reader made of its pattern.
pub struct Prepared<'a, T> {
    patterns: Vec<Pattern<'a, T>>,
    by_template: Vec<u32>,
}

impl<'a, T> Prepared<'a, T> {
    /// `judge` sees placeholders for addresses and handles. It gives `None` for calls to pass over.
    pub fn new(
        block: Block<'a>,
        spans: &Spans,
        origins: &Mutex<Origins<'a>>,
        judge: impl Fn(&Shape<'a>) -> Option<T>,
    ) -> Self {
        let member = block.member;
        let (mut interpreter, mut layouts) = (Interpreter::new(member), FxHashMap::default());
        let (mut patterns, mut key) = (Vec::new(), Vec::new());
        let mut numbers = FxHashMap::<Box<[u64]>, u32>::default();
        let number = |call: Template| {
            let layout = layouts.entry(call.function()).or_insert_with(|| {
                let function = member.function(&call);
                function
                    .and_then(|function| Layout::of(function, &member.trace.catalog))
                    .unwrap_or_default()
            });
            key.clear();
            key.extend_from_slice(call.payload);
            layout.generalize(&mut key);
            let Key { subject, depth, outcome, tid, attachment_words, .. } = call.key;
            key.push(u64::from(subject) << 32 | u64::from(tid));
            key.push(u64::from(attachment_words) << 16 | u64::from(depth) << 8 | outcome as u64);
            push_origin(&mut key, &call);
            key.push(call.payload.len() as u64);
            if let Some(number) = numbers.get(&key[..]) {
                return *number;
            }
            let pattern = Template { payload: &key[..call.payload.len()], ..call };
            let shape = shape(block, &pattern, &mut interpreter, origins);
            let judged = shape.and_then(|shape| Some((judge(&shape)?, shape)));
            let number = judged.map_or(NO_PATTERN, |(judgement, mut shape)| {
                let places = Places::of(&mut shape.meaning);
                patterns.push(Pattern { shape, places, filled: None, judgement });
                patterns.len() as u32 - 1
            });
            numbers.insert(key[..].into(), number);
            number
        };
        let by_template = spans.templates().map(number).collect();
        Prepared { patterns, by_template }
    }

    #[inline]
    pub fn shape(&mut self, spans: &Spans, template: u32) -> Option<(&Shape<'a>, &T)> {
        let pattern = self.patterns.get_mut(self.by_template[template as usize] as usize)?;
        if pattern.filled.replace(template) != Some(template) {
            pattern.places.fill(&mut pattern.shape, &spans.template(template));
        }
        Some((&pattern.shape, &pattern.judgement))
    }
}

/// What tells a function's origins apart.
#[inline]
fn push_origin(key: &mut Vec<u64>, call: &Template) {
    if call.attachments.is_empty() {
        return key.extend([0, call.site]);
    }
    key.push(call.launch().map_or(0, |launch| launch.kernel));
    key.extend(call.stack());
}

/// `None` for a call that is of no account: an unknown one, or most that another one made.
fn shape<'a>(
    block: Block<'a>,
    call: &Template,
    interpreter: &mut Interpreter<'a>,
    origins: &Mutex<Origins<'a>>,
) -> Option<Shape<'a>> {
    let function = block.member.function(call)?;
    let meaning = interpreter.own_meaning(call);
    // OpenCL calls inside others come from the program's callbacks.
    let is_inner = call.key.depth > 0 && function.api != Api::OpenCl;
    if is_inner && !matches!(meaning.effect, Effect::Synchronize(_)) {
        return None;
    }
    let (kernel, mut origins) = (block.member.kernel(call), origins.lock().ok()?);
    let words = kernel.filter(|_| function.api != Api::OpenCl).map(|kernel| {
        let signature =
            origins.signatures.entry(kernel.id).or_insert_with(|| Signature::of(kernel));
        signature.words(&block.member.kernel_arguments(call))
    });
    Some(Shape {
        function,
        outcome: call.key.outcome,
        origin: origins.number(block, function, call),
        tid: call.key.tid,
        is_inner,
        failure: (call.returned() && function.is_failure(call.status()))
            .then(|| failure(block, function, call)),
        kernel,
        words: words.unwrap_or_default(),
        meaning,
    })
}

impl<'a> Origins<'a> {
    fn number(&mut self, block: Block<'a>, function: &'a Function, call: &Template) -> u32 {
        let mut key = vec![call.key.subject.into()];
        push_origin(&mut key, call);
        *self.numbers.entry(key.into()).or_insert_with(|| {
            let (location, stack) = (block.location(call), block.stack(call));
            self.all.push(Origin { function, location, stack });
            self.all.len() as u32 - 1
        })
    }
}

fn failure(block: Block, function: &Function, call: &Template) -> Box<Failure> {
    let name = function.status_name(&block.member.trace.catalog, call.status());
    let name = name.map_or_else(|| format!("status {}", call.status()), str::to_owned);
    let prefixes = ["cudaError", "CUDA_ERROR_", "CL_", "NPP_"];
    let bare = prefixes.iter().find_map(|prefix| name.strip_prefix(prefix));
    Box::new(Failure { key: bare.unwrap_or(&name).replace('_', "").to_lowercase(), name })
}
