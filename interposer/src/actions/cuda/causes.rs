//! Remembers which call each of CUPTI's correlation ids belongs to, until its work is reported.
//!
//! A launch only appends to a log, since a look-up would miss the caches. The log is indexed by
//! the thread that reads CUPTI's records.

use crate::sys;
use alloc::{collections::BTreeMap, vec::Vec};
use core::sync::atomic::{AtomicU64, Ordering, fence};
use gputrace_ring::work::Cause;
use spin::Once;

/// Far more than a driver lets a program queue ahead.
const ENTRIES: u64 = 1 << 16;

struct Entry {
    /// One more than its place in the log once it is whole, and zero while it is written.
    stamp: AtomicU64,
    /// The id and the thread, then the call's start, its site, and one moment on both clocks.
    words: [AtomicU64; 5],
}

static LOG: Once<Option<&'static [Entry; ENTRIES as usize]>> = Once::new();
static LOGGED: AtomicU64 = AtomicU64::new(0);

/// A reading of our clock, and of CUPTI's.
pub type Anchor = (u64, u64);

fn entry(place: u64) -> Option<&'static Entry> {
    let map = || sys::map_zeros(ENTRIES as usize * size_of::<Entry>());
    // SAFETY: zeros are valid atomics, and the mapping stays.
    let log = LOG.call_once(|| map().map(|pages| unsafe { &*pages.cast() }));
    Some(&(*log)?[(place % ENTRIES) as usize])
}

pub fn remember(id: u32, cause: Cause, (ours, theirs): Anchor) {
    let place = LOGGED.fetch_add(1, Ordering::Relaxed);
    let Some(entry) = entry(place) else { return };
    entry.stamp.store(0, Ordering::Relaxed);
    fence(Ordering::Release);
    let words = [u64::from(id) << 32 | u64::from(cause.tid), cause.began, cause.site, ours, theirs];
    entry.words.iter().zip(words).for_each(|(word, value)| word.store(value, Ordering::Relaxed));
    entry.stamp.store(place + 1, Ordering::Release);
}

/// `None` if that entry is not whole yet, or has been overwritten.
fn read(place: u64) -> Option<(u32, Cause, Anchor)> {
    let entry = entry(place).filter(|entry| entry.stamp.load(Ordering::Acquire) == place + 1)?;
    let [key, began, site, ours, theirs] =
        entry.words.each_ref().map(|word| word.load(Ordering::Relaxed));
    fence(Ordering::Acquire);
    let found = ((key >> 32) as u32, Cause { tid: key as u32, began, site }, (ours, theirs));
    (entry.stamp.load(Ordering::Relaxed) == place + 1).then_some(found)
}

pub struct Index {
    places: BTreeMap<u32, u64>,
    seen_until: u64,
    /// Places that their threads were still writing.
    unfinished: Vec<u64>,
}

impl Index {
    pub const EMPTY: Index =
        Index { places: BTreeMap::new(), seen_until: 0, unfinished: Vec::new() };

    pub fn catch_up(&mut self) {
        let logged = LOGGED.load(Ordering::Relaxed);
        let oldest = logged.saturating_sub(ENTRIES);
        if self.places.len() as u64 > ENTRIES + ENTRIES / 4 {
            self.places.retain(|_, place| *place >= oldest);
        }
        let again = core::mem::take(&mut self.unfinished).into_iter().filter(|at| *at >= oldest);
        for place in again.chain(self.seen_until.max(oldest)..logged) {
            match read(place) {
                Some((id, ..)) => _ = self.places.insert(id, place),
                None => self.unfinished.push(place),
            }
        }
        self.seen_until = logged;
    }

    pub fn find(&self, id: u32) -> Option<(Cause, Anchor)> {
        read(*self.places.get(&id)?).map(|(_, cause, anchor)| (cause, anchor))
    }
}
