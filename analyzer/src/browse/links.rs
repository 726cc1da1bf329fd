//! The way from a call to the device work that it queued, and back.

use super::{Browser, Place};
use crate::query::cause_ns;
use crate::{Block, Filter};
use gputrace_formats::spans::Track;

/// A moment that was converted from the counter twice can come out a little different.
const SLACK_NS: u64 = 20;

impl<'a> Browser<'_, 'a> {
    /// The call that a thread started at this moment, or else the innermost that it was in.
    pub fn call_at(&self, member: usize, pid: u32, tid: u32, at_ns: u64) -> Option<Place> {
        let around = Filter::during(at_ns.saturating_sub(SLACK_NS)..at_ns + SLACK_NS);
        let query = self.query(Filter { pids: vec![pid], tids: vec![tid], ..around });
        let blocks = query.blocks(Track::Calls).filter(|block| block.member.index == member);
        let nearest_in = |block: Block<'a>| {
            let spans = self.cache.get(block)?;
            let passing = query.passing(block, &spans)?.into_iter().enumerate();
            let calls = passing.filter(|(_, passes)| *passes);
            (calls.map(|(index, _)| Place::of(block, &spans, index)))
                .min_by_key(|call| call.start_ns.abs_diff(at_ns))
        };
        blocks.filter_map(nearest_in).min_by_key(|call| call.start_ns.abs_diff(at_ns))
    }

    /// The call that queued some device work.
    pub fn cause(&self, work: Place) -> Option<Place> {
        let (block, tid) = self.read(work, |block, span| (block, span.key.tid))?;
        let spans = self.cache.get(block).filter(|_| block.track() == Track::Device)?;
        let at_ns = block.member.offset_ns + cause_ns(&spans, work.index as usize);
        self.call_at(block.member.index, block.pid(), tid, at_ns)
    }

    /// The first device work that a call queued, itself or through the calls nested in it.
    pub fn effect(&self, call: Place) -> Option<Place> {
        let (origin, tid) = self.read(call, |block, span| (block, span.key.tid))?;
        let during = call.start_ns.saturating_sub(SLACK_NS)..call.start_ns + call.duration_ns;
        let mut blocks: Vec<_> = (self.set.blocks(Track::Device))
            .filter(|block| block.is_of_process(origin) && block.end_ns() >= call.start_ns)
            .collect();
        blocks.sort_by_key(Block::start_ns);
        self.progress.begin(blocks.len());
        blocks.into_iter().take_while(|_| self.progress.step()).find_map(|block| {
            let spans = self.cache.get(block)?;
            let is_caused = |index: &usize| {
                during.contains(&(block.member.offset_ns + cause_ns(&spans, *index)))
                    && spans.template(spans.spans[*index].template).key.tid == tid
            };
            let caused = (0..spans.spans.len()).filter(is_caused);
            caused.map(|index| Place::of(block, &spans, index)).min()
        })
    }
}
