//! A ring's place in the memory that its two processes map.

use crate::{Cursors, Ring, record::MAX_RECORD_WORDS};
use core::{
    ffi::c_void,
    sync::atomic::{AtomicU32, AtomicU64},
};

/// The first page of the mapping. The ring's words follow it.
#[repr(C, align(4096))]
pub struct SharedRing {
    cursors: Cursors<AtomicU64>,
    /// A futex: 0, `ASLEEP` or `NAPPING`. Whoever clears it wakes the reader.
    pub reader_asleep: AtomicU32,
    /// A futex, 1 while the writer waits for room.
    pub writer_asleep: AtomicU32,
}

impl SharedRing {
    pub const ASLEEP: u32 = 1;
    /// The reader is about to wake by itself, which saves the writer a system call.
    pub const NAPPING: u32 = 2;
    pub const MIN_BYTES: usize = size_of::<Self>() + 4 * MAX_RECORD_WORDS * 8;
    pub const MAX_BYTES: usize = 64 << 20;

    /// # Safety
    /// `base` starts a mapping of `bytes` bytes, at least `MIN_BYTES`, that outlives `'a`.
    pub unsafe fn at<'a>(base: *mut c_void, bytes: usize) -> (&'a Self, Ring<'a, AtomicU64>) {
        let words = (bytes - size_of::<Self>()) / 8;
        // SAFETY: the caller's promise; any bits are valid atomics.
        unsafe {
            let shared = &*base.cast::<Self>();
            let words = core::slice::from_raw_parts(base.cast::<Self>().add(1).cast(), words);
            (shared, Ring { cursors: &shared.cursors, words })
        }
    }
}
