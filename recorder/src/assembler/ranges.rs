//! Pairs a thread's NVTX pushes and pops.

use super::{Output, chunks::Chunks};
use gputrace_formats::spans::{Key, Outcome};
use gputrace_ring::Damaged;
use gputrace_ring::work::RangeKind;

/// Above what the hook keeps open.
const MAX_OPEN: usize = 255;

struct Open {
    domain: u32,
    start_ns: u64,
    name: Vec<u64>,
}

#[derive(Default)]
pub struct OpenRanges(Vec<Open>);

pub fn key(kind: RangeKind, tid: u32, depth: usize, outcome: Outcome, name: &[u64]) -> Key {
    Key {
        subject: kind as u32,
        depth: depth as u8,
        outcome,
        tid,
        argument_words: name.len() as u16,
        attachment_words: 0,
    }
}

impl OpenRanges {
    pub fn push(&mut self, domain: u32, start_ns: u64, name: &[u64]) -> Result<(), Damaged> {
        (self.0.len() < MAX_OPEN)
            .then(|| self.0.push(Open { domain, start_ns, name: name.to_vec() }))
            .ok_or(Damaged)
    }

    pub fn depth(&self) -> usize {
        self.0.len()
    }

    /// A forked child may pop what its parent pushed.
    pub fn pop(
        &mut self,
        chunks: &mut Chunks<impl FnMut(Output)>,
        tid: u32,
        domain: u32,
        now_ns: u64,
    ) {
        if let Some(depth) = self.0.iter().rposition(|open| open.domain == domain) {
            self.close(chunks, tid, depth, Outcome::Returned, now_ns);
        }
    }

    /// What was never popped lasts until `last_ns`.
    pub fn give_up(&mut self, chunks: &mut Chunks<impl FnMut(Output)>, tid: u32, last_ns: u64) {
        (0..self.0.len())
            .rev()
            .for_each(|depth| self.close(chunks, tid, depth, Outcome::Unfinished, last_ns));
    }

    fn close(
        &mut self,
        chunks: &mut Chunks<impl FnMut(Output)>,
        tid: u32,
        depth: usize,
        outcome: Outcome,
        end_ns: u64,
    ) {
        let Open { start_ns, name, .. } = self.0.remove(depth);
        chunks.push_other(
            key(RangeKind::Nested, tid, depth, outcome, &name),
            0,
            &name,
            (start_ns, end_ns),
            None,
        );
    }
}
