//! A thread's ring, with the calls that it is inside of.

use super::tls;
use crate::link::{self, Failure, PATIENCE_NS};
use crate::memory::PageCache;
use crate::{process, sys};
use core::arch::asm;
use core::sync::atomic::{AtomicU64, AtomicUsize, Ordering, compiler_fence};
use gputrace_apis::Api;
use gputrace_ring::record::{Header, Kind, MAX_DEPTH, MAX_RECORD_WORDS, PREFIX_WORDS};
use gputrace_ring::{Clock, Producer, Ring, SharedRing, monotonic_ns};
use rustix::thread::futex;

/// The recorder is looked after each time this many words are written.
const STRIDE_WORDS: usize = 24 * 1024;
const READY: usize = 1;

#[derive(Clone, Copy)]
pub struct Open {
    pub frame: usize,
    pub origin: Origin,
}

/// A function's library and its API, in one word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Origin(usize);

impl Origin {
    pub fn new(library: usize, api: Api) -> Origin {
        Origin(library << 8 | api as usize)
    }

    pub fn is(self, api: Api) -> bool {
        self.0 as u8 == api as u8
    }
}

/// A forked child finds its copy zeroed, which is never ready.
#[repr(C)]
pub struct Lane {
    /// `READY`, or the frame of the hook that is writing.
    state: AtomicUsize,
    pub depth: usize,
    pub producer: Producer<'static, AtomicU64>,
    pub clock: Clock,
    pub tid: u32,
    pub open: [Open; MAX_DEPTH],
    pub pages: PageCache,
    shared: &'static SharedRing,
    /// The recorder's position when it was last given up on.
    stalled_at: Option<u64>,
    /// For signal handlers that interrupt this lane's writer.
    pub spare: *mut Lane,
}

/// A record being written. Its writers keep it within `MAX_RECORD_WORDS`.
pub struct Record {
    start: *const AtomicU64,
    words: usize,
}

impl Record {
    #[inline(always)]
    pub fn push(&mut self, word: u64) {
        self.set(self.words, word);
        self.words += 1;
    }

    #[inline(always)]
    pub fn set(&mut self, index: usize, word: u64) {
        // SAFETY: `Lane::begin` found room for the largest record.
        unsafe { (*self.start.add(index)).store(word, Ordering::Relaxed) };
    }

    /// Drops the words after the first `words`.
    #[inline(always)]
    pub fn truncate(&mut self, words: usize) {
        self.words = words;
    }

    #[inline(always)]
    pub fn words(&self) -> usize {
        self.words
    }
}

impl Lane {
    pub fn new(shared: &'static SharedRing, ring: Ring<'static, AtomicU64>) -> Lane {
        Lane {
            state: AtomicUsize::new(READY),
            depth: 0,
            tid: 0,
            clock: process::session().clock,
            producer: Producer::new(ring, MAX_RECORD_WORDS),
            open: [Open { frame: 0, origin: Origin(0) }; MAX_DEPTH],
            pages: PageCache::new(),
            shared,
            stalled_at: None,
            spare: core::ptr::null_mut(),
        }
    }

    #[inline(always)]
    pub fn is_ready(&self) -> bool {
        self.state.load(Ordering::Relaxed) == READY
    }

    pub fn is_wiped(&self) -> bool {
        self.state.load(Ordering::Relaxed) == 0
    }

    /// Whether a handler jumped out of the hook that was writing.
    pub fn is_abandoned(&self, frame: usize) -> bool {
        was_jumped_over(self.state.load(Ordering::Relaxed), frame)
    }

    #[inline(always)]
    pub fn claim(&mut self, frame: usize) -> &mut Self {
        self.state.store(frame, Ordering::Relaxed);
        compiler_fence(Ordering::SeqCst);
        self
    }

    #[inline(always)]
    pub fn release(&mut self) {
        compiler_fence(Ordering::SeqCst);
        self.state.store(READY, Ordering::Relaxed);
    }

    /// # Safety
    /// The producer has room.
    #[inline(always)]
    pub unsafe fn begin(&self) -> Record {
        // SAFETY: the caller's promise.
        Record { start: unsafe { self.producer.space().as_ptr() }, words: PREFIX_WORDS }
    }

    #[inline(always)]
    pub fn finish(&mut self, mut record: Record, header: Header, time: u64) {
        record.set(0, header.0);
        record.set(1, time);
        // The recorder's core had this line last. Between a real program's calls the processor's
        // own prefetcher loses track of the ring, and a store that misses holds up all later ones.
        // SAFETY: a prefetch cannot fault.
        unsafe {
            asm!("prefetchw [{} + 512]", in(reg) record.start, options(nostack, readonly, preserves_flags))
        };
        self.producer.publish(record.words);
    }

    /// Writes a record off the hot path. What does not fit the largest record is left out.
    pub fn write(
        &mut self,
        kind: Kind,
        subject: u32,
        time: u64,
        body: impl IntoIterator<Item = u64>,
    ) -> bool {
        if !self.producer.has_room() && !self.wait_for_room() {
            return false;
        }
        // SAFETY: there is room.
        let mut record = unsafe { self.begin() };
        body.into_iter().take(MAX_RECORD_WORDS - PREFIX_WORDS).for_each(|word| record.push(word));
        let header = Header::new(kind, self.depth, record.words, subject);
        self.finish(record, header, time);
        true
    }

    #[inline(always)]
    pub fn return_to(&mut self, depth: usize) {
        self.depth = depth;
        let inside_runtime = depth != 0 && self.folds_driver_calls();
        tls::get().mute.set(if inside_runtime { tls::INSIDE_RUNTIME } else { 0 });
    }

    #[cold]
    fn folds_driver_calls(&self) -> bool {
        self.open[(self.depth - 1) % MAX_DEPTH].origin.is(Api::Cudart)
            && !process::session().filter.nested
    }

    pub fn close_innermost(&mut self) {
        self.return_to(self.depth - 1);
        self.write(Kind::Unwind, 0, self.clock.read(), []);
    }

    /// Closes the calls that a `longjmp` has left, seen from a new hook at `frame`.
    pub fn close_abandoned(&mut self, frame: usize) {
        while self.depth > 0 && was_jumped_over(self.open[self.depth - 1].frame, frame) {
            self.close_innermost();
        }
    }

    /// Wakes the recorder, and waits if the ring is full. False if the record must be dropped.
    #[cold]
    pub fn wait_for_room(&mut self) -> bool {
        let is_napping = self.shared.reader_asleep.load(Ordering::Relaxed) == SharedRing::NAPPING;
        if !is_napping || self.producer.is_filling_up() {
            self.wake_recorder();
        }
        if self.producer.find_room(STRIDE_WORDS) {
            return true;
        }
        if self.stalled_at == Some(self.producer.progress()) {
            return false;
        }
        let (began, began_ns) = (self.clock.read(), monotonic_ns());
        loop {
            self.shared.writer_asleep.swap(1, Ordering::SeqCst);
            if self.producer.find_room(STRIDE_WORDS) {
                self.shared.writer_asleep.store(0, Ordering::Relaxed);
                self.write(Kind::Wait, 0, self.clock.read(), [began]);
                return self.producer.has_room() || self.wait_for_room();
            }
            let timeout = futex::Timespec { tv_sec: 0, tv_nsec: 50_000_000 };
            let woken =
                futex::wait(&self.shared.writer_asleep, futex::Flags::empty(), 1, Some(&timeout))
                    != Err(rustix::io::Errno::TIMEDOUT);
            if !woken && link::is_recorder_gone(process::session()) {
                return process::note_failure(Err(Failure::RecorderGone)).unwrap_or(false);
            }
            if monotonic_ns() - began_ns > PATIENCE_NS {
                self.stalled_at = Some(self.producer.progress());
                return false;
            }
            self.wake_recorder();
        }
    }

    fn wake_recorder(&self) {
        if self.shared.reader_asleep.swap(0, Ordering::SeqCst) != 0 {
            let _ = futex::wake(&self.shared.reader_asleep, futex::Flags::empty(), 1);
        }
    }
}

/// The stack grows down, so a live frame is above every frame that is made while it lives,
/// unless the new one is on another stack.
fn was_jumped_over(old_frame: usize, new_frame: usize) -> bool {
    const SAME_STACK_BYTES: usize = 64 * 1024;
    new_frame.wrapping_sub(old_frame) < SAME_STACK_BYTES && !sys::on_signal_stack()
}
