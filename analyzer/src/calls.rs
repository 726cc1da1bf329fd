//! Counts and latencies by function.

use crate::subjects::UNKNOWN_FUNCTION;
use crate::{Block, Distribution, Query, Stats, TraceSet};
use gputrace_apis::{Api, Function, FunctionId};
use gputrace_formats::spans::{Outcome, Spans, Totals, Track};
use serde::Serialize;
use std::collections::HashMap;

/// Functions are told apart by name: two releases' signatures of one name make one row.
pub type Name<'a> = (&'a str, Option<Api>);

pub(crate) fn name_of(function: Option<&Function>) -> Name<'_> {
    function.map_or((UNKNOWN_FUNCTION, None), |function| (&function.name, Some(function.api)))
}

/// What the chunks' summaries say, which takes no time to add up.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CallTotals<'a> {
    pub name: &'a str,
    pub count: u64,
    pub errors: u64,
    pub unfinished: u64,
    pub total_ns: u64,
    pub max_ns: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CallStats<'a> {
    pub name: &'a str,
    pub api: Option<Api>,
    pub count: u64,
    pub errors: u64,
    /// Calls that never returned. They have no latency.
    pub unfinished: u64,
    #[serde(flatten)]
    pub latency: Distribution,
}

impl<'a> CallStats<'a> {
    pub fn new((name, api): Name<'a>, stats: &Stats) -> Self {
        CallStats {
            name,
            api,
            count: stats.count,
            errors: stats.errors,
            unfinished: stats.unfinished,
            latency: stats.latencies.distribution(),
        }
    }
}

impl<'a> Query<'a> {
    /// Decodes only the chunks that the filter cuts through. Longest total first.
    pub fn call_totals(&self) -> Vec<CallTotals<'a>> {
        let (whole, cut): (Vec<_>, Vec<_>) =
            self.blocks(Track::Calls).partition(|block| self.filter.passes_whole(*block));
        let summarised = whole
            .iter()
            .flat_map(|block| block.chunk.summary.subjects.iter().map(|totals| (*block, *totals)));
        let counted = self.fold_blocks(cut.into_iter(), count, |all, more| all.extend(more));
        let mut rows = HashMap::<&str, CallTotals>::new();
        for (block, totals) in summarised.chain(counted) {
            let (name, _) =
                name_of(block.member.trace.catalog.functions.get(&FunctionId(totals.subject)));
            let row = rows.entry(name).or_default();
            row.name = name;
            row.count += u64::from(totals.count);
            row.errors += u64::from(totals.errors);
            row.unfinished += u64::from(totals.unfinished);
            row.total_ns = row.total_ns.saturating_add(totals.total_ns);
            row.max_ns = row.max_ns.max(totals.max_ns);
        }
        let mut rows: Vec<_> = rows.into_values().collect();
        rows.sort_unstable_by_key(|row| (std::cmp::Reverse(row.total_ns), row.name));
        rows
    }

    /// Reads every call that may pass. Longest total first.
    pub fn call_stats(&self) -> Vec<CallStats<'a>> {
        let groups = self.group_by(Track::Calls, |block, call| Some(name_of(block.function(call))));
        groups.iter().map(|(name, stats)| CallStats::new(*name, stats)).collect()
    }
}

/// The summary that these spans would have.
fn count<'a>(all: &mut Vec<(Block<'a>, Totals)>, block: Block<'a>, spans: &Spans) {
    let mut subjects = rustc_hash::FxHashMap::<u32, Totals>::default();
    for span in &spans.spans {
        let call = spans.template(span.template);
        let totals = subjects.entry(call.key.subject).or_default();
        totals.subject = call.key.subject;
        totals.count += 1;
        totals.errors += u32::from(block.failed(&call));
        totals.unfinished += u32::from(call.key.outcome == Outcome::Unfinished);
        totals.total_ns = totals.total_ns.saturating_add(span.duration_ns);
        totals.max_ns = totals.max_ns.max(span.duration_ns);
    }
    all.extend(subjects.into_values().map(|totals| (block, totals)));
}

impl TraceSet {
    pub fn call_totals(&self) -> Vec<CallTotals<'_>> {
        self.everything().call_totals()
    }

    pub fn call_stats(&self) -> Vec<CallStats<'_>> {
        self.everything().call_stats()
    }
}
