//! What happens before and after the real function.

use super::lane::{Lane, Open};
use super::{Frame, capture, pool, thunk, tls};
use crate::actions::{self, Action};
use crate::process;
use core::ffi::c_int;
use core::ptr;
use core::sync::atomic::Ordering;
use gputrace_apis::plan::Slot;
use gputrace_ring::record::{Header, Kind, MAX_DEPTH};

/// Returns whether `leave` is wanted. If not, the thunk drops its frame and jumps to the function.
pub extern "C" fn enter(frame: &mut Frame) -> bool {
    let (hook, address) = (frame.hook(), ptr::from_mut(frame) as usize);
    // SAFETY: a lane is used by one thread, and `is_ready` keeps its signal handlers out.
    let lane = match unsafe { tls::get().lane.get().as_mut() } {
        Some(lane) if lane.is_ready() && hook.action == Action::None => lane.claim(address),
        _ => match prepare_unusual(frame) {
            Some(lane) => lane,
            None => return unrecorded(frame),
        },
    };
    if (lane.depth != 0 && !is_recorded_child(lane, frame))
        || !(lane.producer.has_room() || lane.wait_for_room() || count_lost())
    {
        lane.release();
        return unrecorded(frame);
    }
    let depth = lane.depth % MAX_DEPTH;
    lane.open[depth] = Open {
        frame: address,
        library: hook.library.start,
        api: hook.api,
    };
    lane.depth = depth + 1;
    (frame.lane, frame.depth) = (ptr::from_mut(lane), depth);
    tls::get().mute.set(hook.mutes_children);

    // SAFETY: there is room.
    let mut record = unsafe { lane.begin() };
    record.push(frame.get(Slot::RETURN_ADDRESS));
    capture::arguments(frame, &mut record);
    if hook.action != Action::None {
        actions::before_recorded(frame);
    }
    lane.finish(
        record,
        Header(hook.header.0 | (depth as u64) << 8),
        lane.clock.read(),
    );
    lane.release();
    true
}

fn unrecorded(frame: &mut Frame) -> bool {
    frame.lane = ptr::null_mut();
    frame.hook().action.is_essential()
}

/// A thread's first call, a call from a signal handler that interrupted a hook, or an action.
#[cold]
fn prepare_unusual(frame: &mut Frame) -> Option<&'static mut Lane> {
    let hook = frame.hook();
    frame.scratch = [0; 3];
    actions::before(frame);
    let muted = process::control().gate.load(Ordering::Relaxed)
        | (tls::get().mute.get() & tls::INSIDE_RUNTIME);
    if hook.action.is_essential() && (!hook.selected || muted != 0) {
        return None;
    }
    pool::claim_lane(ptr::from_mut(frame) as usize)
        .or_else(|| count_lost().then_some(None).flatten())
}

#[cold]
fn count_lost() -> bool {
    process::count_lost_call();
    false
}

/// Whether a call made inside another is the program's business.
#[inline(never)]
fn is_recorded_child(lane: &mut Lane, frame: &Frame) -> bool {
    lane.close_abandoned(ptr::from_ref(frame) as usize);
    let Some(parent) = lane.open.get(lane.depth.wrapping_sub(1)) else {
        return true;
    };
    let (hook, caller) = (frame.hook(), frame.get(Slot::RETURN_ADDRESS) as usize);
    // Otherwise it comes from a callback or a signal handler.
    let from_library = parent.library != hook.library.start
        || hook.library.contains(&caller)
        || caller == thunk::return_address();
    if hook.folds_own_calls && parent.api == hook.api && from_library {
        return false;
    }
    lane.depth < MAX_DEPTH || count_lost()
}

pub extern "C" fn leave(frame: &mut Frame) {
    let hook = frame.hook();
    // SAFETY: `enter` chose this thread's lane, and lanes are never unmapped.
    if let Some(lane) = unsafe { frame.lane.as_mut() } {
        // After a fork, or a switch of stacks, the lane no longer knows this call.
        if lane.open[frame.depth % MAX_DEPTH].frame == ptr::from_mut(frame) as usize
            && lane.depth > frame.depth
        {
            lane.claim(ptr::from_mut(frame) as usize);
            let now = lane.clock.read();
            if lane.producer.has_room() || lane.wait_for_room() || count_lost() {
                // SAFETY: there is room.
                let mut record = unsafe { lane.begin() };
                capture::outcome(frame, &mut lane.pages, &mut record);
                let header = Header::new(
                    Kind::Exit,
                    frame.depth,
                    record.words(),
                    hook.header.subject(),
                );
                lane.finish(record, header, now);
            }
            lane.return_to(frame.depth);
            lane.release();
        }
    }
    if hook.action != Action::None {
        actions::after(frame);
    }
}

/// The thunk's personality routine, which the unwinder calls as it passes the frame.
pub extern "C" fn unwind(_version: c_int, actions: c_int) -> c_int {
    const CLEANUP_PHASE: c_int = 2;
    const CONTINUE_UNWIND: c_int = 8;
    // The unwinder's context is opaque without libgcc, but this can only be the innermost call.
    // SAFETY: as in `enter`.
    if let Some(lane) = unsafe { tls::get().lane.get().as_mut() }
        && actions & CLEANUP_PHASE != 0
        && lane.is_ready()
        && lane.depth > 0
    {
        lane.claim(&raw const actions as usize);
        lane.close_innermost();
        lane.release();
    }
    CONTINUE_UNWIND
}
