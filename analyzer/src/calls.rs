//! Counts and latencies by function.

use crate::{Block, Distribution, Latencies, TraceSet};
use gputrace_apis::{Api, Function, FunctionId};
use gputrace_formats::spans::{Outcome, Spans, Track};
use serde::Serialize;
use std::collections::HashMap;

/// Functions are told apart by name: two releases' signatures of one name make one row.
type Name<'a> = (&'a str, Option<Api>);

fn name_of(function: Option<&Function>) -> Name<'_> {
    function.map_or(("(unknown function)", None), |function| {
        (&function.name, Some(function.api))
    })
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

#[derive(Default)]
struct Row {
    errors: u64,
    unfinished: u64,
    latencies: Latencies,
}

#[derive(Default)]
struct Rows<'a> {
    index: HashMap<Name<'a>, usize>,
    rows: Vec<Row>,
}

impl<'a> Rows<'a> {
    fn index_of(&mut self, name: Name<'a>) -> usize {
        *self.index.entry(name).or_insert_with(|| {
            self.rows.push(Row::default());
            self.rows.len() - 1
        })
    }

    fn add(&mut self, block: Block<'a>, spans: &Spans) {
        let mut known = HashMap::new();
        let templates: Vec<(usize, bool, bool)> = spans
            .templates()
            .map(|call| {
                let (row, function) = *known.entry(call.function()).or_insert_with(|| {
                    let function = block.member.function(&call);
                    (self.index_of(name_of(function)), function)
                });
                (
                    row,
                    function.is_some_and(|function| function.is_failure(call.status())),
                    call.key.outcome == Outcome::Unfinished,
                )
            })
            .collect();
        for span in &spans.spans {
            let (row, failed, unfinished) = templates[span.template as usize];
            let row = &mut self.rows[row];
            row.errors += u64::from(failed);
            if unfinished {
                row.unfinished += 1;
            } else {
                row.latencies.record(span.duration_ns);
            }
        }
    }

    fn merge(&mut self, mut other: Rows<'a>) {
        for (name, index) in other.index {
            let (more, index) = (std::mem::take(&mut other.rows[index]), self.index_of(name));
            let row = &mut self.rows[index];
            row.errors += more.errors;
            row.unfinished += more.unfinished;
            row.latencies.merge(more.latencies);
        }
    }
}

impl TraceSet {
    /// Longest total first.
    pub fn call_totals(&self) -> Vec<CallTotals<'_>> {
        let mut rows = HashMap::<Name, CallTotals>::new();
        for block in self.blocks(Track::Calls) {
            for totals in &block.chunk.summary.subjects {
                let name = name_of(
                    block
                        .member
                        .trace
                        .catalog
                        .functions
                        .get(&FunctionId(totals.subject)),
                );
                let row = rows.entry(name).or_default();
                row.name = name.0;
                row.count += u64::from(totals.count);
                row.errors += u64::from(totals.errors);
                row.unfinished += u64::from(totals.unfinished);
                row.total_ns = row.total_ns.saturating_add(totals.total_ns);
                row.max_ns = row.max_ns.max(totals.max_ns);
            }
        }
        let mut rows: Vec<_> = rows.into_values().collect();
        rows.sort_unstable_by_key(|row| (std::cmp::Reverse(row.total_ns), row.name));
        rows
    }

    /// Reads every call. Longest total first.
    pub fn call_stats(&self) -> Vec<CallStats<'_>> {
        let Rows { index, rows } = self.fold(Track::Calls, Rows::add, Rows::merge);
        let stats = |((name, api), index): (_, usize)| {
            let Row {
                errors,
                unfinished,
                ref latencies,
            } = rows[index];
            CallStats {
                name,
                api,
                count: latencies.count() + unfinished,
                errors,
                unfinished,
                latency: latencies.distribution(),
            }
        };
        let mut stats: Vec<_> = index.into_iter().map(stats).collect();
        stats.sort_unstable_by_key(|row| (std::cmp::Reverse(row.latency.total_ns), row.name));
        stats
    }
}
