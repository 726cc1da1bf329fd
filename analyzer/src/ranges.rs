//! Time by NVTX range: the ranges' own, and that of the calls and device work inside them.

use crate::query::cause_ns;
use crate::{Block, Query, Stats};
use gputrace_formats::spans::{Spans, Track};
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::borrow::Cow;

pub struct RangeStats<'a> {
    pub name: Cow<'a, str>,
    pub own: Stats<'a>,
    /// Outermost calls only, so that no time counts twice.
    pub calls: Inside,
    pub device: Inside,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Inside {
    pub count: u64,
    pub total_ns: u64,
}

impl Inside {
    fn add(&mut self, more: Inside) {
        self.count += more.count;
        self.total_ns = self.total_ns.saturating_add(more.total_ns);
    }
}

type ByName = FxHashMap<String, Inside>;

impl<'a> Query<'a> {
    /// Longest total first.
    pub fn range_stats(&self) -> Vec<RangeStats<'a>> {
        let ranges = self.group_by(Track::Ranges, |block, range| Some(block.name(range)));
        if ranges.is_empty() {
            return Vec::new();
        }
        let [calls, device] = [Track::Calls, Track::Device].map(|track| {
            self.fold_blocks(
                self.blocks(track).filter(|block| block.process_has(Track::Ranges)),
                |inside: &mut ByName, block, spans| self.add_inside(inside, block, spans),
                |inside, more| {
                    more.into_iter()
                        .for_each(|(name, more)| inside.entry(name).or_default().add(more))
                },
            )
        });
        let stats = |(name, own): (Cow<'a, str>, _)| RangeStats {
            calls: calls.get(&*name).copied().unwrap_or_default(),
            device: device.get(&*name).copied().unwrap_or_default(),
            name,
            own,
        };
        ranges.into_iter().map(stats).collect()
    }

    fn add_inside(&self, inside: &mut ByName, block: Block<'a>, spans: &Spans) {
        let covers = self.covers.around(block, spans);
        if covers.is_empty() {
            return;
        }
        let tids: Vec<_> = spans.templates().map(|span| span.key.tid).collect();
        let outermost = spans.spans.iter().enumerate().filter(|(_, span)| span.depth == 0);
        // Each span's thread and moment, and the durations up to and including its own.
        let mut running: Vec<_> = outermost
            .map(|(index, span)| {
                (tids[span.template as usize], cause_ns(spans, index), span.duration_ns)
            })
            .collect();
        running.sort_unstable();
        for index in 1..running.len() {
            running[index].2 = running[index].2.wrapping_add(running[index - 1].2);
        }
        let sum_before = |index: usize| index.checked_sub(1).map_or(0, |last| running[last].2);
        let mut threads: Vec<_> = running.iter().map(|span| span.0).collect();
        threads.dedup();
        for (name, cover) in covers {
            let total = inside.entry(name).or_default();
            for &tid in &threads {
                let before =
                    |at_ns| running.partition_point(|span| (span.0, span.1) < (tid, at_ns));
                for stretch in cover.of_thread(tid) {
                    let (first, end) = (before(stretch.start), before(stretch.end));
                    total.add(Inside {
                        count: (end - first) as u64,
                        total_ns: sum_before(end).wrapping_sub(sum_before(first)),
                    });
                }
            }
        }
    }
}
