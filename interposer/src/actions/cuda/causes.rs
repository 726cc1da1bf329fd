//! Remembers which call each of CUPTI's correlation ids belongs to, until its work is reported.

use crate::sys;
use core::sync::atomic::{AtomicU64, Ordering, fence};
use gputrace_ring::work::Cause;
use spin::Once;

/// Far more than a driver lets a program queue ahead.
const SET_BITS: u32 = 14;
const WAYS: usize = 4;

/// The id and the thread, then the call's start, its site, and one moment on both clocks.
type Entry = [AtomicU64; 5];
type Table = [[Entry; WAYS]; 1 << SET_BITS];

static TABLE: Once<Option<&'static Table>> = Once::new();

/// A reading of our clock, and of CUPTI's.
pub type Anchor = (u64, u64);

fn set_of(id: u32) -> Option<&'static [Entry; WAYS]> {
    // SAFETY: zeros are valid atomics, and the mapping stays.
    let table = TABLE
        .call_once(|| sys::map_zeros(size_of::<Table>()).map(|pages| unsafe { &*pages.cast() }));
    Some(&(*table)?[(id.wrapping_mul(0x9e37_79b9) >> (32 - SET_BITS)) as usize])
}

pub fn remember(id: u32, cause: Cause, (ours, theirs): Anchor) {
    let Some(oldest) =
        set_of(id).and_then(|set| set.iter().min_by_key(|entry| entry[3].load(Ordering::Relaxed)))
    else {
        return;
    };
    oldest[0].store(0, Ordering::Relaxed);
    fence(Ordering::Release);
    oldest[1..]
        .iter()
        .zip([cause.began, cause.site, ours, theirs])
        .for_each(|(word, value)| word.store(value, Ordering::Relaxed));
    oldest[0].store(u64::from(id) << 32 | u64::from(cause.tid), Ordering::Release);
}

pub fn find(id: u32) -> Option<(Cause, Anchor)> {
    set_of(id)?.iter().find_map(|entry| {
        let key = Some(entry[0].load(Ordering::Acquire))
            .filter(|key| *key != 0 && key >> 32 == id.into())?;
        let [_, began, site, ours, theirs] =
            entry.each_ref().map(|word| word.load(Ordering::Relaxed));
        fence(Ordering::Acquire);
        (entry[0].load(Ordering::Relaxed) == key)
            .then_some((Cause { tid: key as u32, began, site }, (ours, theirs)))
    })
}
