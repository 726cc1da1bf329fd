//! The spans that pass, one by one in order of their start, each described once per template.

use super::Query;
use crate::ordered::CHUNKS_AHEAD;
use crate::parts::{BUDGET_BYTES, Part};
use crate::replay::{self, Replay, SetArgument, Step};
use crate::{Block, InOrder};
use gputrace_formats::spans::{Outcome, Spans, Template, Track};
use std::cmp::Reverse;
use std::ops::Range;

/// How many calls before a window are searched for the arguments of the OpenCL launches in it.
const LOOK_BACK_CALLS: u64 = 500_000;

/// A kernel's name can take kilobytes, and each description of a launch has a copy. Once a chunk's
/// have so many bytes of names, its other launches are described only as they are visited.
const NAME_BYTES_AHEAD: usize = 4 << 20;

pub struct Entry<'e, 'a, T> {
    pub block: Block<'a>,
    pub described: &'e T,
    pub start_ns: u64,
    /// `None` if the call never returned.
    pub duration_ns: Option<u64>,
    /// For device work, the start of the call that queued it, if that is known.
    pub call_start_ns: Option<u64>,
    /// For an OpenCL launch.
    pub arguments: &'e [SetArgument<'a>],
}

enum Description<T> {
    None,
    /// With whether the call ended.
    Ready(T, bool),
    Deferred,
}

struct Page<T> {
    passing: Option<Vec<bool>>,
    described: Vec<Description<T>>,
    steps: Vec<Option<Box<Step>>>,
}

/// Of the spans that do not pass, keeps only the calls that set arguments during `history`.
fn keep_needed(block: Block, spans: &mut Spans, passing: &mut Vec<bool>, history: Range<u64>) {
    let setters = block.subjects_where(replay::changes_arguments);
    let sets: Vec<_> = spans.templates().map(|call| setters.contains(&call.key.subject)).collect();
    let needed = spans.spans.iter().zip(&*passing).map(|(span, passes)| {
        let start_ns = block.member.offset_ns + span.start_ns;
        passes | (sets[span.template as usize] & history.contains(&start_ns))
    });
    let needed: Vec<_> = needed.collect();
    spans.retain(&needed);
    *passing = passing.iter().zip(needed).filter(|it| it.1).map(|it| *it.0).collect();
}

impl<'a> Query<'a> {
    /// `describe` mostly runs on other threads. Spans that it has no description for are left out.
    pub fn log<T: Send, E>(
        &self,
        track: Track,
        describe: impl Fn(Block<'a>, &Template) -> Option<T> + Sync,
        mut visit: impl FnMut(Entry<'_, 'a, T>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut blocks: Vec<_> = self.blocks(track).collect();
        let replays = blocks.iter().any(|block| block.calls_any(replay::launches));
        let known_from_ns = if replays { self.add_history(&mut blocks) } else { 0 };
        let until_ns = self.filter.window.as_ref().map_or(u64::MAX, |window| window.end);
        // A window leaves little of each chunk anyway.
        let is_narrow =
            |block: &Block| !self.filter.may_pass(*block) || self.filter.is_brief_in(*block);
        let (narrow, wide): (Vec<_>, _) = blocks.into_iter().partition(is_narrow);
        let mut parts = Part::within_budget(wide, BUDGET_BYTES);
        parts.extend(narrow.into_iter().map(Part::whole));
        self.progress.begin(parts.len());
        let describe = |block, span: &Template| match describe(block, span) {
            Some(described) => {
                Description::Ready(described, span.key.outcome != Outcome::Unfinished)
            }
            None => Description::None,
        };
        let load = |part: &Part<'a>, spans: &mut Spans| {
            let block = part.block;
            (self.progress.step() && part.read(spans)).then_some(())?;
            let mut passing = self.passing(block, spans);
            let mut is_used = vec![passing.is_none(); spans.templates().len()];
            for (span, passes) in spans.spans.iter().zip(passing.iter().flatten()) {
                is_used[span.template as usize] |= passes;
            }
            let mut name_bytes = 0;
            let described = spans.templates().zip(&is_used).map(|(span, is_used)| {
                if !is_used {
                    return Description::None;
                }
                let name = block.kernel(&span).map_or("", |kernel| &kernel.name);
                name_bytes += name.len();
                match name_bytes > NAME_BYTES_AHEAD && !name.is_empty() {
                    true => Description::Deferred,
                    false => describe(block, &span),
                }
            });
            let described = described.collect();
            if let Some(passing) = &mut passing {
                let history = known_from_ns..if replays { until_ns } else { 0 };
                keep_needed(block, spans, passing, history);
                spans.spans.iter().for_each(|span| is_used[span.template as usize] = true);
            }
            let steps = if replays { replay::steps(block, spans, &is_used) } else { Vec::new() };
            Some(Page { described, passing, steps })
        };
        let (mut replay, mut arguments) = (Replay::default(), Vec::new());
        InOrder::walk_loaded(parts, CHUNKS_AHEAD, load, |chunk, span, index| {
            let (block, page, template) = (chunk.block, &chunk.prepared, span.template as usize);
            let start_ns = block.member.offset_ns + span.start_ns;
            let step = page.steps.get(template).and_then(Option::as_deref);
            if let Some(step) = step.filter(|_| start_ns >= known_from_ns) {
                replay.apply(block, step);
            }
            if page.passing.as_ref().is_some_and(|passing| !passing[index]) {
                return Ok(());
            }
            let description = match &page.described[template] {
                Description::Deferred => &describe(block, &chunk.spans.template(span.template)),
                known => known,
            };
            let Description::Ready(described, has_ended) = description else {
                return Ok(());
            };
            arguments.clear();
            step.into_iter().for_each(|step| replay.arguments(block, step, &mut arguments));
            let lead_ns = chunk
                .spans
                .leads
                .get(index)
                .filter(|_| chunk.spans.template(span.template).key.tid != 0);
            visit(Entry {
                block,
                described,
                start_ns,
                duration_ns: has_ended.then_some(span.duration_ns),
                call_start_ns: lead_ns.map(|lead_ns| start_ns - lead_ns),
                arguments: &arguments,
            })
        })
    }

    /// Adds the chunks that set arguments but hold nothing that passes. Returns the moment from
    /// which no such chunk is missing.
    fn add_history(&self, blocks: &mut Vec<Block<'a>>) -> u64 {
        let window = self.filter.window.clone().unwrap_or(0..u64::MAX);
        let processes = self.with(self.filter.whole_processes());
        let setters = processes.blocks(Track::Calls).filter(|block| {
            block.start_ns() < window.end
                && !self.filter.may_pass(*block)
                && block.calls_any(replay::changes_arguments)
        });
        let mut setters: Vec<_> = setters.collect();
        setters.sort_by_key(|block| Reverse(block.end_ns()));
        let mut earlier_calls = 0;
        for block in setters {
            if earlier_calls >= LOOK_BACK_CALLS {
                return block.end_ns() + 1;
            }
            if block.end_ns() < window.start {
                earlier_calls += u64::from(block.chunk.summary.count);
            }
            blocks.push(block);
        }
        0
    }
}
