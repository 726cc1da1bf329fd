//! Decoded chunks, of which the least recently used make room.

use crate::Block;
use gputrace_formats::spans::{Span, Spans};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub struct ChunkCache<'a> {
    max_bytes: usize,
    held: Mutex<Held<'a>>,
}

#[derive(Default)]
struct Held<'a> {
    chunks: VecDeque<(Block<'a>, Arc<Spans>)>,
    bytes: usize,
}

/// Bounds the search, where chunks are small.
const MAX_CHUNKS: usize = 1024;

/// Where to find one span again.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub block: Block<'a>,
    /// On the set's axis.
    pub start_ns: u64,
    pub duration_ns: u64,
}

impl<'a> ChunkCache<'a> {
    pub fn new(max_bytes: usize) -> Self {
        ChunkCache { max_bytes, held: Mutex::default() }
    }

    fn held(&self) -> MutexGuard<'_, Held<'a>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Never decodes.
    pub fn peek(&self, block: Block<'a>) -> Option<Arc<Spans>> {
        let chunks = &mut self.held().chunks;
        let place = chunks.iter().rposition(|(held, _)| *held == block)?;
        let entry = chunks.remove(place)?;
        Some(Arc::clone(&chunks.push_back_mut(entry).1))
    }

    /// `None` if the chunk is damaged.
    pub fn get(&self, block: Block<'a>) -> Option<Arc<Spans>> {
        if let Some(spans) = self.peek(block) {
            return Some(spans);
        }
        let mut spans = Spans::default();
        block.read(&mut spans).then(|| spans.shrink())?;
        let (spans, mut held) = (Arc::new(spans), self.held());
        held.bytes += spans.bytes();
        while (held.bytes > self.max_bytes || held.chunks.len() >= MAX_CHUNKS)
            && let Some((_, oldest)) = held.chunks.pop_front()
        {
            held.bytes -= oldest.bytes();
        }
        held.chunks.push_back((block, Arc::clone(&spans)));
        Some(spans)
    }

    /// The chunk that holds the span, and its index there.
    pub fn find(&self, moment: Moment<'a>) -> Option<(Arc<Spans>, usize)> {
        let (spans, offset_ns) = (self.get(moment.block)?, moment.block.member.offset_ns);
        let is_it = |span: &Span| {
            offset_ns + span.start_ns == moment.start_ns && span.duration_ns == moment.duration_ns
        };
        let index = spans.spans.iter().position(is_it)?;
        Some((spans, index))
    }
}
