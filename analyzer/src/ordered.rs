//! Walks spans in order of their start, holding only the chunks that overlap the present.

use crate::Block;
use crate::parts::{BUDGET_BYTES, Part};
use gputrace_formats::spans::{Span, Spans};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::mpsc::sync_channel;

const MAX_LOADERS: usize = 8;
/// Decoded chunks that wait for the walk. Many threads' chunks start together, and are due at once.
pub(crate) const CHUNKS_AHEAD: usize = 16;

/// A decoded chunk, with whatever its reader worked out once for its templates.
pub struct InOrder<'a, T> {
    pub block: Block<'a>,
    pub spans: Spans,
    pub prepared: T,
    start_ns: u64,
    /// Indexes of the spans by start; empty where they are in that order already.
    order: Vec<u32>,
    next: usize,
}

impl<'a, T: Send> InOrder<'a, T> {
    /// Calls `visit` with each span of `blocks` and its index in its chunk, until it fails. A call
    /// comes before those nested in it. `prepare` runs on other threads.
    pub fn walk<E>(
        blocks: impl Iterator<Item = Block<'a>>,
        prepare: impl Fn(Block<'a>, &Spans) -> T + Sync,
        visit: impl FnMut(&mut InOrder<'a, T>, Span, usize) -> Result<(), E>,
    ) -> Result<(), E> {
        let load = |part: &Part<'a>, spans: &mut Spans| {
            part.read(spans).then(|| prepare(part.block, spans))
        };
        Self::walk_loaded(Part::within_budget(blocks.collect(), BUDGET_BYTES), 0, load, visit)
    }

    /// As [`InOrder::walk`], where `load` decodes a chunk too, and may drop some of its spans.
    /// It loads about `ahead` chunks before they are due, and at least one on each thread.
    pub(crate) fn walk_loaded<E>(
        mut parts: Vec<Part<'a>>,
        ahead: usize,
        load: impl Fn(&Part<'a>, &mut Spans) -> Option<T> + Sync,
        mut visit: impl FnMut(&mut InOrder<'a, T>, Span, usize) -> Result<(), E>,
    ) -> Result<(), E> {
        parts.sort_by_key(Part::start_ns);
        let (parts, load, loaders) =
            (&parts, &load, crate::workers().min(MAX_LOADERS).min(parts.len()));
        std::thread::scope(|scope| {
            let start_loader = |first| {
                let (sender, decoded) = sync_channel((ahead / loaders).saturating_sub(1));
                let mut own = parts.iter().skip(first).step_by(loaders);
                scope.spawn(move || {
                    own.try_for_each(|part| sender.send(Self::load(part, load)).ok())
                });
                decoded
            };
            let decoded: Vec<_> = (0..loaders).map(start_loader).collect();
            let in_turn = decoded.iter().cycle().map_while(|loader| loader.recv().ok());
            let mut waiting = in_turn.flatten().peekable();
            let (mut open, mut free) = (Vec::new(), Vec::new());
            let mut queue = BinaryHeap::<Reverse<((u64, u8), usize)>>::new();
            loop {
                let is_due = |loaded: &Self| {
                    queue
                        .peek()
                        .is_none_or(|Reverse(((start_ns, _), _))| loaded.start_ns <= *start_ns)
                };
                if let Some(loaded) = waiting.next_if(is_due) {
                    let slot = free.pop().unwrap_or(open.len());
                    open.resize_with(open.len().max(slot + 1), || None);
                    queue.extend(loaded.peek().map(|(key, _)| Reverse((key, slot))));
                    open[slot] = Some(loaded);
                    continue;
                }
                let Some(Reverse((_, slot))) = queue.pop() else {
                    return Ok(());
                };
                let Some(mut current) = open[slot].take() else {
                    continue;
                };
                let rivals = queue
                    .peek()
                    .map(|Reverse((key, _))| *key)
                    .into_iter()
                    .chain(waiting.peek().map(|loaded| (loaded.start_ns, 0)));
                let until = rivals.min().unwrap_or((u64::MAX, u8::MAX));
                while let Some((_, index)) = current.peek().filter(|(key, _)| *key <= until) {
                    current.next += 1;
                    let span = current.spans.spans[index];
                    visit(&mut current, span, index)?;
                }
                match current.peek() {
                    Some((key, _)) => {
                        queue.push(Reverse((key, slot)));
                        open[slot] = Some(current);
                    }
                    None => free.push(slot),
                }
            }
        })
    }

    fn load(part: &Part<'a>, load: impl Fn(&Part<'a>, &mut Spans) -> Option<T>) -> Option<Self> {
        let mut spans = Spans::default();
        let prepared = load(part, &mut spans)?;
        spans.shrink();
        let key = |span: &Span| (span.start_ns, span.depth);
        let mut order = Vec::new();
        if !spans.spans.is_sorted_by_key(key) {
            order.extend(0..spans.spans.len() as u32);
            order.sort_by_key(|index| key(&spans.spans[*index as usize]));
        }
        Some(InOrder {
            block: part.block,
            start_ns: part.start_ns(),
            prepared,
            spans,
            order,
            next: 0,
        })
    }

    #[inline]
    fn peek(&self) -> Option<((u64, u8), usize)> {
        let index = self.order.get(self.next).map_or(self.next, |index| *index as usize);
        self.spans
            .spans
            .get(index)
            .map(|span| ((self.block.member.offset_ns + span.start_ns, span.depth), index))
    }
}
