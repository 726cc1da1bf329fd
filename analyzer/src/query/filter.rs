//! Which spans a question is about.

use crate::Block;
use crate::sites::base_name;
use gputrace_apis::{Api, Function, FunctionId};
use gputrace_formats::spans::{Outcome, Spans, Template, Totals, Track};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// A span passes if it meets every condition that is set, and any one item of each list.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    /// Spans that overlap it.
    pub window: Option<Range<u64>>,
    pub ranks: Vec<u32>,
    pub pids: Vec<u32>,
    /// For device work, the thread that queued it.
    pub tids: Vec<u32>,
    /// Both of CUDA's APIs and NPP count for CUDA's device work. Ranges always pass.
    pub apis: Vec<Api>,
    /// Patterns for the name of a function, of the kernel that it launches, or of a range.
    pub names: Vec<String>,
    /// As [`Block::stream`] gives them. Ranges always pass.
    pub streams: Vec<u64>,
    /// Patterns for an NVTX range in which the span starts, or was queued.
    pub ranges: Vec<String>,
    /// What is not a call has succeeded.
    pub result: Option<ResultFilter>,
    pub min_ns: u64,
    pub max_ns: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ResultFilter {
    Succeeded,
    Failed,
    /// Calls that never returned.
    Unfinished,
    Code(i32),
    /// A pattern for the status's name.
    Named(String),
}

pub(super) fn matches_any(patterns: &[String], name: &str) -> bool {
    (patterns.iter()).any(|pattern| gputrace_formats::Filter::matches(pattern, name))
}

fn allows<T: PartialEq>(list: &[T], item: Option<T>) -> bool {
    list.is_empty() || item.is_some_and(|item| list.contains(&item))
}

impl Filter {
    pub fn during(window: Range<u64>) -> Filter {
        Filter { window: Some(window), ..Filter::default() }
    }

    /// Only the conditions on ranks and processes, which keep all of a process or none of it.
    pub fn whole_processes(&self) -> Filter {
        Filter { ranks: self.ranks.clone(), pids: self.pids.clone(), ..Filter::default() }
    }

    /// Judges by the summary alone.
    pub(super) fn may_pass(&self, block: Block) -> bool {
        let summary = &block.chunk.summary;
        let may_hold = |totals: &Totals| {
            let has_result = match self.result {
                Some(ResultFilter::Failed) => totals.errors > 0,
                Some(ResultFilter::Unfinished) => totals.unfinished > 0,
                _ => true,
            };
            has_result
                && totals.max_ns >= self.min_ns
                && (summary.track != Track::Calls || self.may_pass_function(block, totals.subject))
        };
        let overlaps =
            |window: &Range<u64>| block.start_ns() < window.end && block.end_ns() >= window.start;
        self.window.as_ref().is_none_or(overlaps)
            && allows(&self.ranks, block.member.rank())
            && allows(&self.pids, Some(block.pid()))
            && summary.subjects.iter().any(may_hold)
    }

    fn may_pass_function(&self, block: Block, subject: u32) -> bool {
        if self.apis.is_empty() && self.names.is_empty() {
            return true;
        }
        let trace = &block.member.trace;
        let may_launch = |function: &Function| {
            !trace.kernels.is_empty() && crate::launches::may_launch(function)
        };
        trace.catalog.functions.get(&FunctionId(subject)).is_none_or(|function| {
            allows(&self.apis, Some(function.api))
                && (self.names.is_empty()
                    || may_launch(function)
                    || matches_any(&self.names, &function.name))
        })
    }

    /// Whether the window is under a tenth as long as the chunk.
    pub(super) fn is_brief_in(&self, block: Block) -> bool {
        let tenth_ns = (block.end_ns() - block.start_ns()) / 10;
        self.window
            .as_ref()
            .is_some_and(|window| window.end.saturating_sub(window.start) < tenth_ns)
    }

    /// Whether a chunk that may pass is known to pass entirely.
    pub(crate) fn passes_whole(&self, block: Block) -> bool {
        let contains =
            |window: &Range<u64>| window.start <= block.start_ns() && block.end_ns() < window.end;
        let coarse = Filter { window: self.window.clone(), ..self.whole_processes() };
        *self == coarse && self.window.as_ref().is_none_or(contains) && self.may_pass(block)
    }

    /// Everything but `ranges`.
    pub(super) fn passing(&self, block: Block, spans: &Spans) -> Vec<bool> {
        if !self.may_pass(block) {
            return vec![false; spans.spans.len()];
        }
        let window = self.window.clone().unwrap_or(0..u64::MAX);
        let durations = self.min_ns..=self.max_ns.unwrap_or(u64::MAX);
        let (mut verdicts, mut names) = (vec![None; spans.templates().len()], FxHashMap::default());
        let passing = spans.spans.iter().map(|span| {
            let start_ns = block.member.offset_ns + span.start_ns;
            start_ns < window.end
                && start_ns + span.duration_ns.max(1) > window.start
                && durations.contains(&span.duration_ns)
                && *verdicts[span.template as usize].get_or_insert_with(|| {
                    self.passes(block, &spans.template(span.template), &mut names)
                })
        });
        passing.collect()
    }

    /// `names` remembers the verdicts on functions and kernels.
    fn passes(
        &self,
        block: Block,
        span: &Template,
        names: &mut FxHashMap<(u32, Option<u64>), bool>,
    ) -> bool {
        let is_range = block.track() == Track::Ranges;
        let mut is_named = || match block.kernel(span) {
            _ if is_range => matches_any(&self.names, &block.name(span)),
            kernel => *names
                .entry((span.key.subject, kernel.map(|kernel| kernel.id)))
                .or_insert_with(|| {
                    let kernel = kernel
                        .into_iter()
                        .flat_map(|kernel| [&kernel.name, base_name(&kernel.name)]);
                    kernel.chain([&*block.name(span)]).any(|name| matches_any(&self.names, name))
                }),
        };
        allows(&self.tids, Some(span.key.tid))
            && (self.apis.is_empty() || is_range || self.has_api(block, span))
            && self.result.as_ref().is_none_or(|result| result.holds(block, span))
            && (self.names.is_empty() || is_named())
            && (self.streams.is_empty() || is_range || allows(&self.streams, block.stream(span)))
    }

    fn has_api(&self, block: Block, span: &Template) -> bool {
        match block.work(span) {
            Some(work) => {
                (self.apis.iter()).any(|api| (*api == Api::OpenCl) == (work.api == Api::OpenCl))
            }
            None => allows(&self.apis, block.function(span).map(|function| function.api)),
        }
    }
}

impl ResultFilter {
    fn holds(&self, block: Block, span: &Template) -> bool {
        let function = block.function(span).filter(|_| span.returned());
        match self {
            ResultFilter::Succeeded => span.returned() && !block.failed(span),
            ResultFilter::Failed => block.failed(span),
            ResultFilter::Unfinished => span.key.outcome == Outcome::Unfinished,
            ResultFilter::Code(code) => function.is_some() && span.status() == *code,
            ResultFilter::Named(pattern) => function
                .and_then(|function| {
                    function.status_name(&block.member.trace.catalog, span.status())
                })
                .is_some_and(|name| gputrace_formats::Filter::matches(pattern, name)),
        }
    }
}
