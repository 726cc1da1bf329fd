//! A thread for each ring. It naps while its writer is busy and otherwise sleeps until woken, so an
//! idle program costs nothing and a busy one gets as many readers as it has writers.

use crate::Timebase;
use crate::assembler::Assembler;
use crate::mapping::MappedRing;
use crate::sink::{Item, Sink};
use gputrace_formats::ProcessId;
use gputrace_ring::{Consumer, Damaged, SharedRing};
use rustix::thread::futex;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering, fence};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// What a killed recorder can lose, and how far a reader of the growing file lags.
pub const FLUSH_INTERVAL: Duration = Duration::from_secs(1);
/// Small enough to stay in the first-level cache between the copy and the parse.
const PIECE_WORDS: usize = 2048;
/// With less than this to read, the writer is not outrunning us and its next wake-up will do.
const WORTHWHILE_WORDS: usize = PIECE_WORDS;

const NAP: Duration = Duration::from_millis(4);
/// After this many naps with nothing worthwhile to read, the writer counts as idle.
const IDLE_NAPS: u32 = 4;

struct Shared {
    ring: MappedRing,
    flush: AtomicBool,
    writer_ended: AtomicBool,
}

pub struct Drain {
    shared: Arc<Shared>,
    thread: JoinHandle<()>,
}

impl Drain {
    pub fn start(
        ring: MappedRing,
        process: ProcessId,
        timebase: Timebase,
        sink: Sink,
    ) -> std::io::Result<Drain> {
        let shared = Arc::new(Shared { ring, flush: false.into(), writer_ended: false.into() });
        let for_thread = Arc::clone(&shared);
        let thread = thread::Builder::new()
            .stack_size(256 << 10)
            .spawn(move || drain(&for_thread, process, timebase, &sink))?;
        Ok(Drain { shared, thread })
    }

    pub fn flush(&self) {
        self.shared.flush.store(true, Ordering::SeqCst);
        wake(&self.shared.ring.get().0.reader_asleep);
    }

    pub fn is_flushed(&self) -> bool {
        !self.shared.flush.load(Ordering::SeqCst)
    }

    /// The thread ends once it has read what is left.
    pub fn end(self) -> JoinHandle<()> {
        self.shared.writer_ended.store(true, Ordering::SeqCst);
        wake(&self.shared.ring.get().0.reader_asleep);
        self.thread
    }
}

fn wake(sleeper: &AtomicU32) {
    if sleeper.swap(0, Ordering::SeqCst) != 0 {
        let _ = futex::wake(sleeper, futex::Flags::empty(), 1);
    }
}

fn drain(shared: &Shared, process: ProcessId, timebase: Timebase, sink: &Sink) {
    let (page, ring) = shared.ring.get();
    let pieces_in_ring = ring.words.len() / PIECE_WORDS + 2;
    let mut consumer = Consumer::new(ring);
    let mut assembler = Assembler::new(process, timebase, |output| sink.send(Item::from(output)));
    let (mut words, mut flushed_at, mut naps_left) = (Vec::new(), Instant::now(), 0u32);
    loop {
        // Read before the ring is, so that what they ask for covers all that was written by then.
        let (ended, flush) =
            (shared.writer_ended.load(Ordering::SeqCst), shared.flush.load(Ordering::SeqCst));
        let mut short_pieces = 0;
        for _ in 0..pieces_in_ring {
            let taken = consumer.take(PIECE_WORDS, &mut words).and_then(|taken| {
                wake_writer(page);
                let used = assembler.feed(&words)?;
                words.drain(..used);
                Ok(taken)
            });
            let taken = taken.unwrap_or_else(|Damaged| {
                consumer.skip_unread();
                words.clear();
                assembler.note_damage();
                0
            });
            // One short piece may only be the end of a lap.
            match taken < WORTHWHILE_WORDS {
                true => short_pieces += 1,
                false => naps_left = IDLE_NAPS,
            }
            if short_pieces == 2 {
                break;
            }
        }
        if ended {
            if !words.is_empty() {
                assembler.note_damage();
            }
            return assembler.finish();
        }
        if flush || flushed_at.elapsed() >= FLUSH_INTERVAL {
            assembler.flush();
            flushed_at = Instant::now();
            shared.flush.fetch_and(!flush, Ordering::SeqCst);
        }
        if short_pieces == 2 {
            sleep(shared, page, naps_left > 0);
            naps_left = naps_left.saturating_sub(1);
        }
    }
}

fn wake_writer(page: &SharedRing) {
    fence(Ordering::SeqCst);
    if page.writer_asleep.load(Ordering::Relaxed) != 0 {
        wake(&page.writer_asleep);
    }
}

fn sleep(shared: &Shared, page: &SharedRing, is_nap: bool) {
    let (state, longest) = match is_nap {
        true => (SharedRing::NAPPING, NAP),
        false => (SharedRing::ASLEEP, FLUSH_INTERVAL / 2),
    };
    page.reader_asleep.swap(state, Ordering::SeqCst);
    let wanted = shared.writer_ended.load(Ordering::SeqCst) || shared.flush.load(Ordering::SeqCst);
    if wanted || page.writer_asleep.load(Ordering::SeqCst) != 0 {
        return thread::yield_now();
    }
    let timeout = futex::Timespec::try_from(longest).ok();
    let _ = futex::wait(&page.reader_asleep, futex::Flags::empty(), state, timeout.as_ref());
}
