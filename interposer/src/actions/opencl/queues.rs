//! Each queue's commands whose times are still to be collected.
//!
//! Events are polled, not given callbacks: a driver delivers those late, on a thread of its own.

use super::LOADERS;
use super::loader::{Loader, ask};
use crate::actions::{exports::at_exit, work};
use crate::critical::Guarded;
use crate::process;
use alloc::collections::{BTreeMap, VecDeque};
use alloc::vec::Vec;
use core::sync::atomic::{AtomicBool, Ordering};
use gputrace_ring::work::{Cause, DeviceWork, Timing};
use heapless::mpmc;

const EXECUTION_STATUS: u32 = 0x11d3;
const QUEUED: u32 = 0x1280;
const START: u32 = 0x1282;
const END: u32 = 0x1283;
/// The queues are looked at after this many commands, if nothing has waited for them by then.
const BATCH: usize = 32;
/// Beyond this many, the oldest goes to the back: it may be stuck in an out-of-order queue.
const LONG_QUEUE: usize = 4096;

pub struct Pending {
    /// We hold a reference to it.
    pub event: usize,
    pub cause: Cause,
    pub ended: u64,
    pub work: DeviceWork,
}

pub struct Queue {
    pub library: usize,
    pub device: usize,
    /// Set where profiling is on only because of us: the property list that the program gave.
    pub hidden: Option<Vec<u64>>,
    pub pending: VecDeque<Pending>,
}

static QUEUES: Guarded<BTreeMap<usize, Queue>> = Guarded::new(BTreeMap::new());

/// New commands, by queue. Taking the lock for each would cost two system calls.
#[expect(deprecated, reason = "it may refuse a command that it has room for, which takes the lock")]
static INBOX: mpmc::Queue<(usize, Pending), { 2 * BATCH }> = mpmc::Queue::new();

fn with_queues<T>(work: impl FnOnce(&mut BTreeMap<usize, Queue>) -> T) -> T {
    QUEUES.with(|queues| {
        core::iter::from_fn(|| INBOX.dequeue()).take(2 * BATCH).for_each(|new| file(queues, new));
        work(queues)
    })
}

fn file(queues: &mut BTreeMap<usize, Queue>, (handle, mut pending): (usize, Pending)) {
    if let Some(queue) = queues.get_mut(&handle) {
        pending.work.device = queue.device as u64;
        queue.pending.push_back(pending);
    } else {
        process::control().awaited_opencl_work.fetch_sub(1, Ordering::Relaxed);
        work::count_lost(1);
    }
}

pub fn add(handle: usize, queue: Queue) {
    static WATCHES_EXIT: AtomicBool = AtomicBool::new(false);
    extern "C" fn on_exit(_: *mut core::ffi::c_void) {
        collect(None);
        // What has not run by now never will.
        process::control().awaited_opencl_work.store(0, Ordering::Relaxed);
    }
    with_queues(|queues| queues.insert(handle, queue));
    if !WATCHES_EXIT.swap(true, Ordering::Relaxed) {
        at_exit(on_exit);
    }
}

pub fn hidden_properties(queue: usize) -> Option<Vec<u64>> {
    with_queues(|queues| queues.get(&queue)?.hidden.clone())
}

pub fn holds(event: usize) -> bool {
    with_queues(|queues| {
        queues.values().flat_map(|queue| &queue.pending).any(|pending| pending.event == event)
    })
}

/// With `look_now`, the call may have waited for the queue.
pub fn await_event(handle: usize, pending: Pending, look_now: bool) {
    let awaited = process::control().awaited_opencl_work.fetch_add(1, Ordering::Relaxed) + 1;
    if let Err(new) = INBOX.enqueue((handle, pending)) {
        with_queues(|queues| file(queues, new));
    }
    if awaited.is_multiple_of(BATCH as u64) {
        collect(None);
    } else if look_now {
        collect(Some(handle));
    }
}

/// Records the commands that have completed, in one queue or in all.
pub fn collect(only: Option<usize>) {
    // The driver is asked outside the lock, since it may call back into the program.
    let taken: Vec<_> = with_queues(|queues| {
        let chosen = queues
            .range_mut(only.unwrap_or(0)..=only.unwrap_or(usize::MAX))
            .filter(|(_, queue)| !queue.pending.is_empty());
        chosen
            .map(|(handle, queue)| (*handle, queue.library, core::mem::take(&mut queue.pending)))
            .collect()
    });
    for (handle, library, mut pending) in taken {
        let Some(loader) = LOADERS.get(library) else {
            continue;
        };
        while pending.pop_front_if(|oldest| finish(loader, oldest)).is_some() {
            process::control().awaited_opencl_work.fetch_sub(1, Ordering::Relaxed);
        }
        if pending.len() > LONG_QUEUE {
            pending.rotate_left(1);
        }
        with_queues(|queues| {
            if let Some(queue) = queues.get_mut(&handle) {
                pending.append(&mut queue.pending);
                queue.pending = pending;
            }
        });
    }
}

/// Returns whether the command is over. One that failed has no times.
fn finish(loader: &Loader, pending: &Pending) -> bool {
    let status = ask!(number, loader.event_info(pending.event, EXECUTION_STATUS))
        .map_or(-1, |status| status as i32);
    if status > 0 {
        return false;
    }
    if status == 0 {
        match [QUEUED, START, END].map(|what| ask!(number, loader.profile(pending.event, what))) {
            [Some(queued), Some(start), Some(end)] => {
                let timing = Timing {
                    host_from: pending.cause.began,
                    host_to: pending.ended,
                    device_then: queued,
                    start,
                    end,
                };
                work::record(pending.cause, timing, pending.work);
            }
            _ => work::count_lost(1),
        }
    }
    // SAFETY: our own reference.
    unsafe { loader.release_event(pending.event) };
    true
}

pub fn forget_all() {
    while INBOX.dequeue().is_some() {}
    QUEUES.with(BTreeMap::clear);
}
