//! Lanes for threads: made on a first call, and handed on when a thread ends.

use super::{lane::Lane, tls};
use crate::critical::{self, Guarded};
use crate::{process, sys};
use alloc::vec::Vec;
use core::ffi::c_void;
use core::ptr;
use gputrace_ring::SharedRing;
use gputrace_ring::record::Kind;
use rustix::mm::{self, Advice};
use spin::Once;

/// Most programs call from one or two threads, whose rings ride out the recorder's longer pauses.
const LARGE_RINGS: usize = 2;
const LARGE_RING_BYTES: usize = 4 << 20;
/// With its lane, under a megabyte.
const RING_BYTES: usize = 960 << 10;
/// How many times signal handlers may interrupt hooks, one inside the other.
const MAX_SPARES: usize = 4;

struct Pool {
    all: Vec<*mut Lane>,
    idle: Vec<*mut Lane>,
}

static POOL: Guarded<Pool> = Guarded::new(Pool { all: Vec::new(), idle: Vec::new() });
static THREAD_END: Once<libc::pthread_key_t> = Once::new();

pub fn prepare() {
    let mut key = 0;
    // SAFETY: the destructor stays loaded. An early key is one that needs no allocation to set.
    if unsafe { libc::pthread_key_create(&mut key, Some(give_back)) } == 0 {
        THREAD_END.call_once(|| key);
    }
}

/// A lane of this thread that no interrupted hook is writing to, claimed for `frame`.
#[inline(always)]
pub fn claim_lane(frame: usize) -> Option<&'static mut Lane> {
    // SAFETY: a lane is used by one thread, and `is_ready` keeps its signal handlers out.
    match unsafe { tls::get().lane.get().as_mut() } {
        Some(lane) if lane.is_ready() => Some(lane.claim(frame)),
        _ => claim_another_lane(frame),
    }
}

#[cold]
fn claim_another_lane(frame: usize) -> Option<&'static mut Lane> {
    let mut link = tls::get().lane.as_ptr();
    for _ in 0..=MAX_SPARES {
        // SAFETY: `link` is the thread's lane pointer or a `spare`; lanes are never unmapped.
        let lane = unsafe {
            if link.read().as_ref().is_none_or(Lane::is_wiped) {
                // With signals blocked, so that a handler cannot slip its own lane in between.
                critical::section(|| {
                    process::notice_fork();
                    if link.read().as_ref().is_none_or(Lane::is_wiped) {
                        link.write(take_lane()?);
                    }
                    Some(())
                })?;
            }
            &mut *link.read()
        };
        if lane.is_ready() || lane.is_abandoned(frame) {
            return Some(lane.claim(frame));
        }
        link = &raw mut lane.spare;
    }
    None
}

fn take_lane() -> Option<*mut Lane> {
    let lane = POOL.with(|pool| pool.idle.pop()).or_else(new_lane)?;
    // SAFETY: no other thread has this lane.
    let owned = unsafe { &mut *lane };
    (owned.depth, owned.spare) = (0, ptr::null_mut());
    owned.tid = rustix::thread::gettid().as_raw_pid() as u32;
    if !owned.write(Kind::Thread, owned.tid, owned.clock.read(), []) {
        POOL.with(|pool| pool.idle.push(lane));
        return None;
    }
    if let Some(key) = THREAD_END.get() {
        // SAFETY: the key is ours; any non-null value asks for the destructor.
        unsafe { libc::pthread_setspecific(*key, lane.cast()) };
    }
    Some(lane)
}

fn new_lane() -> Option<*mut Lane> {
    let preferred =
        if POOL.with(|pool| pool.all.len()) < LARGE_RINGS { LARGE_RING_BYTES } else { RING_BYTES };
    let (base, bytes) = [preferred, SharedRing::MIN_BYTES]
        .into_iter()
        .find_map(|bytes| Some((process::share_ring(bytes)?, bytes)))?;
    let lane = sys::map_zeros(size_of::<Lane>())?.cast::<Lane>();
    // SAFETY: both mappings are new and stay for good.
    unsafe {
        // No child may write to its parent's ring, even one that was forked without handlers.
        let _ = mm::madvise(base, bytes, Advice::LinuxDontFork);
        let _ = mm::madvise(lane.cast(), size_of::<Lane>(), Advice::LinuxWipeOnFork);
        let (shared, ring) = SharedRing::at(base, bytes);
        lane.write(Lane::new(shared, ring));
    }
    POOL.with(|pool| pool.all.push(lane));
    Some(lane)
}

/// A call from a later destructor takes a lane again, and glibc then calls this again.
extern "C" fn give_back(_: *mut c_void) {
    POOL.with(|pool| {
        let mut next = tls::get().lane.replace(ptr::null_mut());
        // SAFETY: the thread's own lanes.
        while let Some(lane) = unsafe { next.as_mut() }.filter(|lane| !lane.is_wiped()) {
            lane.release();
            next = lane.spare;
            pool.idle.push(lane);
        }
    });
}

/// In a forked child. Kernels before 4.14 and some sandboxes do not wipe the lanes themselves.
pub fn forget_lanes() {
    POOL.with(|pool| {
        pool.idle.clear();
        // SAFETY: this is the child's only thread.
        pool.all.drain(..).for_each(|lane| unsafe { lane.write_bytes(0, 1) });
    });
    tls::get().mute.set(0);
}
