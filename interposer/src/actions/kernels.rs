//! What is known of each kernel handle, so that a driver is asked about it once.

use crate::critical::Guarded;
use crate::process;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::{boxed::Box, string::String, vec, vec::Vec};
use core::hash::BuildHasher;
use core::ptr;
use core::sync::atomic::{AtomicPtr, Ordering};
use gputrace_ring::{Fact, Kernel};

/// Longer names are cut, so that one fits a message.
pub const MAX_NAME_BYTES: usize = 32 << 10;
const RECENT_BITS: u32 = 12;

pub struct Known {
    handle: usize,
    pub id: u64,
    pub name: String,
    /// Where a CUDA kernel's parameters lie in its argument buffer, and their sizes.
    pub layout: Vec<(usize, usize)>,
}

struct All {
    current: BTreeMap<usize, &'static Known>,
    /// Entries are never freed, so one is used again when its handle and kernel meet again.
    ever: BTreeMap<(usize, u64), &'static Known>,
    told: BTreeSet<u64>,
}

static ALL: Guarded<All> =
    Guarded::new(All { current: BTreeMap::new(), ever: BTreeMap::new(), told: BTreeSet::new() });
static RECENT: [AtomicPtr<Known>; 1 << RECENT_BITS] =
    [const { AtomicPtr::new(ptr::null_mut()) }; 1 << RECENT_BITS];

fn recent(handle: usize) -> &'static AtomicPtr<Known> {
    &RECENT[handle.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - RECENT_BITS)]
}

pub fn find(handle: usize) -> Option<&'static Known> {
    // SAFETY: entries are never freed.
    let hit = unsafe { recent(handle).load(Ordering::Acquire).as_ref() }
        .filter(|known| known.handle == handle);
    hit.or_else(|| {
        ALL.with(|all| {
            all.current.get(&handle).copied().inspect(|known| {
                recent(handle).store(ptr::from_ref(*known).cast_mut(), Ordering::Release)
            })
        })
    })
}

pub fn remember(handle: usize, kernel: Kernel, layout: Vec<(usize, usize)>) -> &'static Known {
    let (name, id) = (kernel.name.clone(), announce(kernel));
    ALL.with(|all| {
        let known = *all
            .ever
            .entry((handle, id))
            .or_insert_with(|| Box::leak(Box::new(Known { handle, id, name, layout })));
        all.current.insert(handle, known);
        known
    })
}

/// Tells the recorder of a kernel, once, and returns its id: the same in every process.
pub fn announce(mut kernel: Kernel) -> u64 {
    kernel.id = foldhash::quality::FixedState::default().hash_one(&kernel).max(1);
    let id = kernel.id;
    if ALL.with(|all| all.told.insert(id)) {
        process::tell(vec![Fact::Kernel(kernel)]);
    }
    id
}

/// The handle may now stand for another kernel.
pub fn forget(handle: usize) {
    ALL.with(|all| {
        all.current.remove(&handle);
        recent(handle).store(ptr::null_mut(), Ordering::Release);
    });
}

pub fn forget_all() {
    ALL.with(|all| {
        core::mem::take(&mut all.current)
            .into_keys()
            .for_each(|handle| recent(handle).store(ptr::null_mut(), Ordering::Release))
    });
}
