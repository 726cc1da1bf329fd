//! A lock-free ring of words with one writer and one reader.
//!
//! Records never wrap: the writer starts a new lap when the largest record might not fit. A
//! position is `lap << 32 | offset`, so the writer's whole fast path is one comparison.

use alloc::vec::Vec;
use core::sync::atomic::{AtomicU64, Ordering};
use crossbeam_utils::CachePadded;

const LAP: u64 = 1 << 32;

const fn offset(position: u64) -> usize {
    position as u32 as usize
}

const fn lap_start(position: u64) -> u64 {
    position & !(LAP - 1)
}

/// An atomic word. A model checker supplies its own.
pub trait Word: Sized {
    fn load(&self, order: Ordering) -> u64;
    fn store(&self, value: u64, order: Ordering);

    fn append_all(words: &[Self], out: &mut Vec<u64>) {
        out.extend(words.iter().map(|word| word.load(Ordering::Relaxed)));
    }
}

impl Word for AtomicU64 {
    #[inline(always)]
    fn load(&self, order: Ordering) -> u64 {
        self.load(order)
    }

    #[inline(always)]
    fn store(&self, value: u64, order: Ordering) {
        self.store(value, order);
    }

    fn append_all(words: &[Self], out: &mut Vec<u64>) {
        out.reserve(words.len());
        // SAFETY: there is room in `out`, and the writer leaves published words alone. A program
        // that scribbles on them yields wrong numbers, which are checked after this copy.
        unsafe {
            let end = out.as_mut_ptr().add(out.len());
            end.copy_from_nonoverlapping(words.as_ptr().cast(), words.len());
            out.set_len(out.len() + words.len());
        }
    }
}

#[derive(Default)]
#[repr(C)]
pub struct Cursors<W> {
    written: CachePadded<W>,
    read: CachePadded<W>,
    /// The offset at which the writer left its previous lap.
    lap_end: W,
}

impl<W> Cursors<W> {
    /// `written`, `read` and `lap_end`, for tests that play a program which scribbles on them.
    pub fn all(&self) -> [&W; 3] {
        [&self.written, &self.read, &self.lap_end]
    }
}

pub struct Ring<'a, W> {
    pub cursors: &'a Cursors<W>,
    pub words: &'a [W],
}

pub struct Producer<'a, W> {
    ring: Ring<'a, W>,
    position: u64,
    /// A record may start at any position below this one.
    limit: u64,
    max_record: usize,
}

impl<'a, W: Word> Producer<'a, W> {
    /// The ring must be unused, and longer than two of the largest record.
    pub fn new(ring: Ring<'a, W>, max_record: usize) -> Self {
        assert!(ring.words.len() > 2 * max_record);
        Producer { ring, position: 0, limit: 0, max_record }
    }

    #[inline(always)]
    pub fn has_room(&self) -> bool {
        self.position < self.limit
    }

    /// Looks for room, and claims at most `stride` words before `has_room` asks for another look.
    pub fn find_room(&mut self, stride: usize) -> bool {
        // If the program scribbled on this cursor, the reader would never free room again.
        self.publish(0);
        let read = self.ring.cursors.read.load(Ordering::Acquire);
        let last_start = self.ring.words.len() - self.max_record;
        if offset(self.position) > last_start {
            if lap_start(read) != lap_start(self.position) {
                return false;
            }
            self.ring.cursors.lap_end.store(offset(self.position) as u64, Ordering::Relaxed);
            self.position = lap_start(self.position) + LAP;
        }
        let free_until = if lap_start(read) == lap_start(self.position) {
            self.ring.words.len()
        } else {
            offset(read).min(self.ring.words.len())
        };
        let limit = (free_until + 1).saturating_sub(self.max_record);
        self.limit = lap_start(self.position) + limit.min(offset(self.position) + stride) as u64;
        self.has_room()
    }

    /// Where the next record goes.
    ///
    /// # Safety
    /// `has_room` is true.
    #[inline(always)]
    pub unsafe fn space(&self) -> &'a [W] {
        let start = offset(self.position);
        // SAFETY: `limit` keeps the largest record inside the ring, whatever the cursors hold.
        unsafe { self.ring.words.get_unchecked(start..start + self.max_record) }
    }

    #[inline(always)]
    pub fn publish(&mut self, words: usize) {
        self.position += words as u64;
        self.ring.cursors.written.store(self.position, Ordering::Release);
    }

    /// Whether a quarter of the ring or more is unread.
    pub fn is_filling_up(&self) -> bool {
        let (read, words) = (self.progress(), self.ring.words.len());
        let lapped = if lap_start(read) == lap_start(self.position) { 0 } else { words };
        (offset(self.position) + lapped).wrapping_sub(offset(read)) >= words / 4
    }

    /// Changes whenever the reader makes progress.
    pub fn progress(&self) -> u64 {
        self.ring.cursors.read.load(Ordering::Relaxed)
    }
}

/// The cursors hold what no writer would have put there.
#[derive(Debug, PartialEq, Eq)]
pub struct Damaged;

pub struct Consumer<'a, W> {
    ring: Ring<'a, W>,
    position: u64,
}

impl<'a, W: Word> Consumer<'a, W> {
    pub fn new(ring: Ring<'a, W>) -> Self {
        Consumer { ring, position: 0 }
    }

    /// Moves up to `most` words to `out` and returns their number. The last record may be cut.
    pub fn take(&mut self, most: usize, out: &mut Vec<u64>) -> Result<usize, Damaged> {
        let written = self.ring.cursors.written.load(Ordering::Acquire);
        let mut end = offset(written);
        if lap_start(written) == lap_start(self.position).wrapping_add(LAP) {
            let lap_end = self.ring.cursors.lap_end.load(Ordering::Relaxed) as usize;
            if lap_end == offset(self.position) {
                self.position = lap_start(written);
            } else {
                end = lap_end;
            }
        } else if lap_start(written) != lap_start(self.position) {
            return Err(Damaged);
        }
        let words = self.ring.words.get(offset(self.position)..end).ok_or(Damaged)?;
        let words = &words[..words.len().min(most)];
        W::append_all(words, out);
        self.advance_to(self.position + words.len() as u64);
        Ok(words.len())
    }

    /// Gives up on all that is unread. The writer's position is always the start of a record.
    pub fn skip_unread(&mut self) {
        self.advance_to(self.ring.cursors.written.load(Ordering::Acquire));
    }

    fn advance_to(&mut self, position: u64) {
        self.position = position;
        self.ring.cursors.read.store(position, Ordering::Release);
    }
}
