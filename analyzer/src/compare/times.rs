//! Where the time of two runs went, as measured: with the warm-up, and without a judgement.

use super::Kind;
use crate::TraceSet;
use gputrace_formats::spans::Track;
use gputrace_formats::work::WorkKind;
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TimeChange {
    pub kind: Kind,
    pub name: String,
    pub count: [u64; 2],
    pub total_ns: [u64; 2],
}

/// Each pair is the old run's figure and the new one's.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Times {
    pub duration_ns: [u64; 2],
    pub in_calls_ns: [u64; 2],
    /// `None` unless both runs have the device's timeline.
    pub on_device_ns: Option<[u64; 2]>,
    /// The largest change first.
    pub totals: Vec<TimeChange>,
}

impl Times {
    pub fn between(runs: [&TraceSet; 2]) -> Times {
        let has_device = runs.iter().all(|run| run.blocks(Track::Device).next().is_some());
        let mut named = BTreeMap::<(Kind, String), [[u64; 2]; 2]>::new();
        for (side, run) in runs.into_iter().enumerate() {
            let mut add = |kind, name: &str, count, total_ns| {
                let [counts, times] = named.entry((kind, name.into())).or_default();
                (counts[side], times[side]) = (count, total_ns);
            };
            for calls in run.call_totals() {
                add(Kind::Function, calls.name, calls.count, calls.total_ns);
            }
            if has_device {
                let work = run.everything().group_by(Track::Device, |block, span| {
                    let is_kernel = block.work(span)?.kind == WorkKind::Kernel;
                    Some((if is_kernel { Kind::Kernel } else { Kind::Transfer }, block.name(span)))
                });
                for ((kind, name), stats) in work {
                    add(kind, &name, stats.count, stats.latencies.total_ns());
                }
            }
        }
        let change = |((kind, name), [count, total_ns]): (_, [_; 2])| TimeChange {
            kind,
            name,
            count,
            total_ns,
        };
        let mut totals: Vec<_> = named.into_iter().map(change).collect();
        totals.sort_by_key(|it| std::cmp::Reverse(it.total_ns[0].abs_diff(it.total_ns[1])));
        let sums = |of_calls: bool| {
            let rows = || totals.iter().filter(|it| (it.kind == Kind::Function) == of_calls);
            [0, 1].map(|side| rows().map(|it| it.total_ns[side]).fold(0, u64::saturating_add))
        };
        Times {
            duration_ns: runs.map(|run| run.overview().duration_ns),
            in_calls_ns: sums(true),
            on_device_ns: has_device.then(|| sums(false)),
            totals,
        }
    }
}
