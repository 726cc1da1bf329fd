//! Keeps an ordered walk's memory bounded when many threads or ranks are busy at once, by holding
//! only a stretch of each chunk and decoding it again for the next.

use crate::Block;
use gputrace_formats::spans::Spans;
use std::ops::Range;

/// For all the chunks that are open at one moment.
pub(crate) const BUDGET_BYTES: u64 = 160 << 20;
/// Each further part costs another decoding.
const MAX_PARTS: u64 = 16;

#[derive(Clone)]
pub(crate) struct Part<'a> {
    pub block: Block<'a>,
    /// The spans that start then, on their trace's own axis. `None` for all.
    starts: Option<Range<u64>>,
}

impl<'a> Part<'a> {
    pub fn whole(block: Block<'a>) -> Self {
        Part { block, starts: None }
    }

    pub fn within_budget(blocks: Vec<Block<'a>>, budget_bytes: u64) -> Vec<Self> {
        let most = peak_bytes(&blocks).div_ceil(budget_bytes).clamp(1, MAX_PARTS);
        // Thousands of small chunks are left whole.
        let split =
            |block| Self::split(block, most.min(weight(block) / (budget_bytes >> 10).max(1)));
        blocks.into_iter().flat_map(split).collect()
    }

    fn split(block: Block<'a>, parts: u64) -> impl Iterator<Item = Self> {
        let (summary, parts) = (&block.chunk.summary, parts.max(1));
        let length_ns = (summary.end_ns + 1 - summary.start_ns).div_ceil(parts);
        let edge = move |index: u64| summary.start_ns + index * length_ns;
        (0..parts).map(move |index| Part {
            block,
            starts: (parts > 1).then(|| edge(index)..edge(index + 1)),
        })
    }

    pub fn start_ns(&self) -> u64 {
        let own = self.starts.as_ref().map(|starts| self.block.member.offset_ns + starts.start);
        own.unwrap_or(self.block.start_ns())
    }

    /// As [`Block::read`].
    pub fn read(&self, spans: &mut Spans) -> bool {
        let is_intact = self.block.read(spans);
        if let Some(starts) = self.starts.as_ref().filter(|_| is_intact) {
            let kept: Vec<_> = spans.spans.iter().map(|it| starts.contains(&it.start_ns)).collect();
            spans.retain(&kept);
            spans.drop_unused_templates();
        }
        is_intact
    }
}

/// Roughly what a decoded chunk takes, with what a reader works out for its templates.
fn weight(block: Block) -> u64 {
    24 * u64::from(block.chunk.summary.count) + 32 * block.chunk.packed_bytes() as u64
}

fn peak_bytes(blocks: &[Block]) -> u64 {
    let edges = blocks.iter().flat_map(|block| {
        let weight = weight(*block) as i64;
        [(block.start_ns(), weight), (block.end_ns() + 1, -weight)]
    });
    let mut edges: Vec<_> = edges.collect();
    edges.sort_unstable();
    let levels = edges.into_iter().scan(0, |level, (_, change)| {
        *level += change;
        Some(*level as u64)
    });
    levels.max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{InOrder, Member, TraceSet};
    use gputrace_formats::spans::Track;
    use gputrace_script::{Script, json};
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    fn walked(parts: Vec<Part>) -> Vec<(u64, u64, Vec<u64>)> {
        let mut seen = Vec::new();
        let load = |part: &Part, spans: &mut Spans| part.read(spans).then_some(());
        let visit = |chunk: &mut InOrder<()>, span: gputrace_formats::spans::Span, _| {
            let payload = chunk.spans.template(span.template).payload.to_vec();
            seen.push((span.start_ns, span.duration_ns, payload));
            Ok::<_, ()>(())
        };
        InOrder::walk_loaded(parts, 0, load, visit).unwrap();
        assert!(seen.is_sorted_by_key(|(start_ns, ..)| *start_ns));
        seen.sort();
        seen
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 60, ..Default::default() })]

        #[test]
        fn parts_hold_what_their_chunks_do(
            calls in vec((1..5u32, 0..200u64, 0..30u64, 0..6u8), 20..120),
            budget_bytes in 1..400u64,
        ) {
            let mut script = Script::new();
            script.chunk_spans = 16;
            for &(thread, start_ns, duration_ns, device) in &calls {
                let call = script.call("cudaSetDevice", json!({"device": device}));
                call.thread(thread).at(start_ns).took(duration_ns);
            }
            let set = TraceSet::new(vec![Member::new("written".into(), script.trace(), false)]);
            let blocks: Vec<_> = set.blocks(Track::Calls).collect();
            let parts = Part::within_budget(blocks.clone(), budget_bytes);
            prop_assert!(parts.len() > blocks.len());
            prop_assert_eq!(walked(parts), walked(blocks.into_iter().map(Part::whole).collect()));
        }
    }
}
