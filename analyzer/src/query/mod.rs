//! The one way to ask about some of the spans: a [`Filter`] over a [`TraceSet`].
//!
//! Chunks are ruled out by their summaries, the rest are decoded in parallel, and whoever asked
//! sees only the spans that pass. All times here are on the set's axis.

mod cover;
mod filter;
mod groups;
mod log;
mod progress;
mod tally;

pub use filter::{Filter, ResultFilter};
pub use groups::{By, Groups, Label, Stats};
pub use log::Entry;
pub use progress::Progress;
pub use tally::Tally;

pub(crate) use cover::{Covers, cause_ns};
pub(crate) use tally::Sorter;

use crate::parts::{BUDGET_BYTES, Part};
use crate::{Block, InOrder, TraceSet};
use gputrace_formats::spans::{Span, Spans, Track};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

pub struct Query<'a> {
    pub set: &'a TraceSet,
    pub filter: Filter,
    /// Lets another thread watch and cancel. A cancelled query's answers are partial.
    pub progress: Arc<Progress>,
    pub(crate) covers: Covers<'a>,
}

impl TraceSet {
    pub fn query(&self, filter: Filter) -> Query<'_> {
        Query { set: self, filter, progress: Arc::default(), covers: Covers::new() }
    }

    pub fn everything(&self) -> Query<'_> {
        self.query(Filter::default())
    }
}

impl<'a> Query<'a> {
    /// Another question about the same traces, watched and cancelled along with this one.
    pub fn with(&self, filter: Filter) -> Query<'a> {
        Query { progress: Arc::clone(&self.progress), ..self.set.query(filter) }
    }

    /// The chunks that may hold spans that pass.
    pub fn blocks(&self, track: Track) -> impl Iterator<Item = Block<'a>> {
        (self.set.blocks(track)).filter(|block| self.filter.may_pass(*block))
    }

    /// Which of a decoded chunk's spans pass; `None` if all do.
    pub fn passing(&self, block: Block<'a>, spans: &Spans) -> Option<Vec<bool>> {
        if self.filter.passes_whole(block) {
            return None;
        }
        let mut passing = self.filter.passing(block, spans);
        if !self.filter.ranges.is_empty() {
            (self.covers).keep_inside(&self.filter.ranges, block, spans, &mut passing);
        }
        Some(passing)
    }

    /// Decodes a chunk and drops the spans that do not pass, though not their templates.
    pub fn read(&self, block: Block<'a>, spans: &mut Spans) -> bool {
        self.read_part(&Part::whole(block), spans)
    }

    fn read_part(&self, part: &Part<'a>, spans: &mut Spans) -> bool {
        if !self.progress.step() || !part.read(spans) {
            return false;
        }
        if let Some(passing) = self.passing(part.block, spans) {
            spans.retain(&passing);
        }
        !spans.spans.is_empty()
    }

    /// Folds a track's chunks in parallel, in no particular order.
    pub fn fold<T: Default + Send>(
        &self,
        track: Track,
        add: impl Fn(&mut T, Block<'a>, &Spans) + Sync,
        merge: impl Fn(&mut T, T) + Sync,
    ) -> T {
        self.fold_blocks(self.blocks(track), add, merge)
    }

    pub fn fold_blocks<T: Default + Send>(
        &self,
        blocks: impl Iterator<Item = Block<'a>>,
        add: impl Fn(&mut T, Block<'a>, &Spans) + Sync,
        merge: impl Fn(&mut T, T) + Sync,
    ) -> T {
        let read_and_add = |total: &mut T, spans: &mut Spans, block| {
            if self.read(block, spans) {
                add(total, block, spans);
            }
        };
        self.share(blocks, read_and_add, merge)
    }

    /// Deals blocks out to the threads, each of which has a total and a scratch space of its own.
    fn share<T: Default + Send, Scratch: Default>(
        &self,
        blocks: impl Iterator<Item = Block<'a>>,
        add: impl Fn(&mut T, &mut Scratch, Block<'a>) + Sync,
        merge: impl Fn(&mut T, T) + Sync,
    ) -> T {
        let (blocks, next): (Vec<_>, _) = (blocks.collect(), AtomicUsize::new(0));
        self.progress.begin(blocks.len());
        let work = || {
            let (mut total, mut scratch) = (T::default(), Scratch::default());
            while let Some(block) = blocks.get(next.fetch_add(1, Ordering::Relaxed)) {
                add(&mut total, &mut scratch, *block);
            }
            total
        };
        // Not rayon's pool, in which a long search would hold up every other question.
        std::thread::scope(|scope| {
            let helpers = 1..crate::workers().min(blocks.len());
            let helpers: Vec<_> = helpers.map(|_| scope.spawn(work)).collect();
            let mut total = work();
            for helper in helpers {
                let part = helper.join();
                merge(&mut total, part.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            total
        })
    }

    /// As [`InOrder::walk`], over the spans of `blocks` that pass.
    pub fn walk<T: Send, E>(
        &self,
        blocks: impl Iterator<Item = Block<'a>>,
        prepare: impl Fn(Block<'a>, &Spans) -> T + Sync,
        visit: impl FnMut(&mut InOrder<'a, T>, Span, usize) -> Result<(), E>,
    ) -> Result<(), E> {
        let parts = Part::within_budget(blocks.collect(), BUDGET_BYTES);
        self.progress.begin(parts.len());
        let load = |part: &Part<'a>, spans: &mut Spans| {
            self.read_part(part, spans).then(|| prepare(part.block, spans))
        };
        InOrder::walk_loaded(parts, 0, load, visit)
    }
}
