//! Works out each template of a process once.

use super::call::{Failure, Shape};
use super::signature::Signature;
use crate::effects::{Effect, Interpreter};
use crate::{Block, Location, Member};
use gputrace_apis::{Api, Function};
use gputrace_formats::spans::Template;
use rustc_hash::FxHashMap;

/// A function, called from one place.
pub struct Origin<'a> {
    pub function: &'a Function,
    pub location: Option<Location<'a>>,
    pub stack: Vec<Location<'a>>,
}

pub struct Preparer<'a> {
    pub origins: Vec<Origin<'a>>,
    /// By function, kernel and stack.
    numbers: FxHashMap<Vec<u64>, u32>,
    key: Vec<u64>,
    interpreter: Interpreter<'a>,
    signatures: FxHashMap<u64, Signature>,
}

impl<'a> Preparer<'a> {
    pub fn new(member: &'a Member) -> Self {
        Preparer {
            origins: Vec::new(),
            numbers: FxHashMap::default(),
            key: Vec::new(),
            interpreter: Interpreter::new(member),
            signatures: FxHashMap::default(),
        }
    }

    /// `None` for a call that is of no account: an unknown one, or most that another one made.
    pub fn shape(&mut self, block: Block<'a>, call: &Template) -> Option<Shape<'a>> {
        let function = block.member.function(call)?;
        let meaning = self.interpreter.own_meaning(call);
        // OpenCL calls inside others come from the program's callbacks.
        let is_inner = call.key.depth > 0 && function.api != Api::OpenCl;
        if is_inner && !matches!(meaning.effect, Effect::Synchronize(_)) {
            return None;
        }
        let kernel = block.member.kernel(call);
        let words = kernel.filter(|_| function.api != Api::OpenCl).map(|kernel| {
            let signature =
                self.signatures.entry(kernel.id).or_insert_with(|| Signature::of(kernel));
            signature.words(&block.member.kernel_arguments(call))
        });
        Some(Shape {
            function,
            outcome: call.key.outcome,
            origin: self.origin(block, function, call),
            tid: call.key.tid,
            is_inner,
            failure: (call.returned() && function.is_failure(call.status()))
                .then(|| failure(block, function, call)),
            kernel,
            words: words.unwrap_or_default(),
            meaning,
        })
    }

    fn origin(&mut self, block: Block<'a>, function: &'a Function, call: &Template) -> u32 {
        self.key.clear();
        self.key.extend([call.key.subject.into(), call.launch().map_or(0, |launch| launch.kernel)]);
        self.key.extend(call.stack());
        if let Some(number) = self.numbers.get(&self.key) {
            return *number;
        }
        let number = self.origins.len() as u32;
        self.numbers.insert(self.key.clone(), number);
        self.origins.push(Origin {
            function,
            location: block.location(call),
            stack: block.stack(call),
        });
        number
    }
}

fn failure(block: Block, function: &Function, call: &Template) -> Box<Failure> {
    let name = function.status_name(&block.member.trace.catalog, call.status());
    let name = name.map_or_else(|| format!("status {}", call.status()), str::to_owned);
    let prefixes = ["cudaError", "CUDA_ERROR_", "CL_", "NPP_"];
    let bare = prefixes.iter().find_map(|prefix| name.strip_prefix(prefix));
    Box::new(Failure { key: bare.unwrap_or(&name).replace('_', "").to_lowercase(), name })
}
