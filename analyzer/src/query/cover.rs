//! Which NVTX ranges a chunk's spans lie in. It reads the ranges around one chunk at a time.
//!
//! A pushed range holds what its own thread starts, and a started one what its process does.
//! Device work lies where the call that queued it does.

use super::filter::matches_any;
use crate::{Block, ChunkCache};
use gputrace_formats::spans::{Spans, Track};
use gputrace_formats::work::{self, RangeKind};
use rustc_hash::FxHashMap;
use std::ops::Range;

const CACHE_BYTES: usize = 64 << 20;

pub struct Covers<'a> {
    cache: ChunkCache<'a>,
}

/// Stretches of a trace's own time, each of one thread or (`None`) of all.
#[derive(Default)]
pub struct Cover(Vec<(Option<u32>, Range<u64>)>);

/// When, on its trace's clock, the span at `index` started or was queued.
pub fn cause_ns(spans: &Spans, index: usize) -> u64 {
    spans.spans[index].start_ns - spans.leads.get(index).unwrap_or(&0)
}

impl<'a> Covers<'a> {
    pub fn new() -> Covers<'a> {
        Covers { cache: ChunkCache::new(CACHE_BYTES) }
    }

    /// What each name covers, of the time in which `spans` were caused.
    pub fn around(&self, block: Block<'a>, spans: &Spans) -> FxHashMap<String, Cover> {
        let causes = || (0..spans.spans.len()).map(|index| cause_ns(spans, index));
        let (first, last) = (causes().min().unwrap_or(0), causes().max().unwrap_or(0));
        let mut tids: Vec<_> = spans.templates().map(|span| span.key.tid).collect();
        tids.sort_unstable();
        let nearby = block.neighbours(Track::Ranges, first..=last).into_iter();
        let mut covers = FxHashMap::<String, Cover>::default();
        for ranges in nearby.filter_map(|ranges| self.cache.get(ranges)) {
            let mut by_template = vec![Vec::new(); ranges.templates().len()];
            for range in &ranges.spans {
                let stretch = range.start_ns..range.start_ns + range.duration_ns;
                if stretch.start <= last && stretch.end > first {
                    by_template[range.template as usize].push(stretch);
                }
            }
            for (range, stretches) in ranges.templates().zip(by_template) {
                let tid = (range.key.subject != RangeKind::Free as u32).then_some(range.key.tid);
                if !stretches.is_empty() && tid.is_none_or(|tid| tids.binary_search(&tid).is_ok()) {
                    let cover = covers.entry(work::unpack_name(range.payload)).or_default();
                    cover.0.extend(stretches.into_iter().map(|stretch| (tid, stretch)));
                }
            }
        }
        covers
    }

    pub fn keep_inside(
        &self,
        patterns: &[String],
        block: Block<'a>,
        spans: &Spans,
        passing: &mut [bool],
    ) {
        let named =
            self.around(block, spans).into_iter().filter(|(name, _)| matches_any(patterns, name));
        let cover = Cover(named.flat_map(|(_, cover)| cover.0).collect());
        let mut by_thread = FxHashMap::default();
        for (index, passes) in passing.iter_mut().enumerate().filter(|(_, passes)| **passes) {
            let tid = spans.template(spans.spans[index].template).key.tid;
            let (stretches, at) = (
                by_thread.entry(tid).or_insert_with(|| cover.of_thread(tid)),
                cause_ns(spans, index),
            );
            let after = stretches.partition_point(|stretch| stretch.end <= at);
            *passes = stretches.get(after).is_some_and(|stretch| stretch.contains(&at));
        }
    }
}

impl Cover {
    /// In order and apart.
    pub fn of_thread(&self, tid: u32) -> Vec<Range<u64>> {
        let own = self.0.iter().filter(|(owner, _)| owner.is_none_or(|owner| owner == tid));
        let mut stretches: Vec<_> = own.map(|(_, stretch)| stretch.clone()).collect();
        stretches.sort_unstable_by_key(|stretch| stretch.start);
        stretches.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
        stretches
    }
}
