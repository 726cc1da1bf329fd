//! How far a long question has got, and the way to call it off.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

#[derive(Debug, Default)]
pub struct Progress {
    done: AtomicUsize,
    total: AtomicUsize,
    cancelled: AtomicBool,
}

impl Progress {
    /// Chunks read, and chunks to read, in the present pass over the traces.
    pub fn position(&self) -> (usize, usize) {
        let total = self.total.load(Relaxed);
        (self.done.load(Relaxed).min(total), total)
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }

    pub(crate) fn begin(&self, chunks: usize) {
        self.done.store(0, Relaxed);
        self.total.store(chunks, Relaxed);
    }

    /// Counts a chunk, and says whether it is still wanted.
    pub(crate) fn step(&self) -> bool {
        self.done.fetch_add(1, Relaxed);
        !self.is_cancelled()
    }
}
