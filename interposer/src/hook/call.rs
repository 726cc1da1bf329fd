//! What happens before and after the real function, for any call.

use super::lane::{Lane, Open, Record};
use super::{Frame, MAX_CALLERS, capture, context, pool, thunk, tls, unwind};
use crate::actions::{self, Action};
use crate::process;
use core::ffi::c_int;
use core::ptr;
use gputrace_apis::Api;
use gputrace_ring::record::{Header, Kind, MAX_DEPTH};
use gputrace_ring::{Clock, attachment::Tag};

/// Returns whether `leave` is wanted. If not, the thunk drops its frame and jumps to the function.
#[inline(never)]
pub extern "C" fn enter(frame: &mut Frame) -> bool {
    let hook = frame.hook();
    let from_runtime =
        hook.folds_runtime_callers && actions::is_runtime_code(frame.return_address());
    if from_runtime && hook.action == Action::None {
        return false;
    }
    (frame.lane, frame.scratch) = (ptr::null_mut(), 0);
    actions::before(frame);
    let is_folded =
        from_runtime || (hook.api == Api::Cuda && tls::get().mute.get() & tls::INSIDE_RUNTIME != 0);
    if hook.selected && !is_folded && !process::is_paused() {
        match pool::claim_lane(ptr::from_mut(frame) as usize) {
            Some(lane) if hook.callers == 0 => {
                record_entry(lane, frame);
                lane.release();
            }
            Some(lane) => {
                record_entry_with_callers(lane, frame);
                lane.release();
            }
            None => process::count_lost_call(),
        }
    }
    if matches!(hook.action, Action::None | Action::Unknown(_)) {
        return !frame.lane.is_null();
    }
    if frame.lane.is_null() && hook.api == Api::OpenCl {
        frame.began = process::session().clock.read();
    }
    actions::adjust(frame);
    true
}

#[inline(never)]
fn record_entry_with_callers(lane: &mut Lane, frame: &mut Frame) {
    let mut callers = [0; MAX_CALLERS];
    let count =
        unwind::callers(frame, &mut lane.pages, &mut callers[..frame.hook().callers.into()]);
    if record_entry(lane, frame) && count > 0 {
        context::attach(lane, frame.depth, Tag::Callers, |_, push| {
            callers[..count].iter().copied().for_each(push)
        });
    }
}

fn record_entry(lane: &mut Lane, frame: &mut Frame) -> bool {
    if (lane.depth != 0 && !is_recorded_child(lane, frame))
        || !(lane.producer.has_room() || lane.wait_for_room() || count_lost())
    {
        return false;
    }
    let (site, ..) = frame.callers_registers();
    // SAFETY: there is room.
    unsafe {
        open(lane, frame, site, lane.depth % MAX_DEPTH, frame.hook().clock, capture::arguments)
    };
    true
}

/// Writes the `Enter` record.
///
/// # Safety
/// The lane is claimed and has room.
#[inline(always)]
pub(super) unsafe fn open(
    lane: &mut Lane,
    frame: &mut Frame,
    site: usize,
    depth: usize,
    clock: Clock,
    arguments: impl FnOnce(&mut Frame, &mut Record),
) {
    let hook = frame.hook();
    lane.open[depth] = Open { frame: ptr::from_mut(frame) as usize, origin: hook.origin };
    lane.depth = depth + 1;
    (frame.lane, frame.depth) = (ptr::from_mut(lane), depth);
    tls::get().mute.set(hook.mutes_children);

    // SAFETY: the caller's promise.
    let mut record = unsafe { lane.begin() };
    record.push(site as u64);
    arguments(frame, &mut record);
    frame.began = clock.read();
    lane.finish(record, Header(hook.header.0 | (depth as u64) << 8), frame.began);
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
    let (hook, caller) = (frame.hook(), frame.return_address());
    // Otherwise it comes from a callback or a signal handler.
    let from_library = parent.origin != hook.origin
        || hook.library.contains(&caller)
        || caller == thunk::return_address();
    if hook.folds_own_calls && parent.origin.is(hook.api) && from_library {
        return false;
    }
    lane.depth < MAX_DEPTH || count_lost()
}

/// `counter` is the reading at which the function returned.
#[inline(never)]
pub extern "C" fn leave(frame: &mut Frame, counter: u64) {
    let hook = frame.hook();
    let now = if hook.clock == Clock::Counter { counter } else { hook.clock.read() };
    if hook.action != Action::None {
        act_after(frame, now);
    }
    let address = ptr::from_mut(frame) as usize;
    // SAFETY: `enter` chose this thread's lane, and lanes are never unmapped.
    let Some(lane) = (unsafe { frame.lane.as_mut() }) else {
        return;
    };
    // After a fork, or a switch of stacks, the lane no longer knows this call.
    if lane.open[frame.depth % MAX_DEPTH].frame != address || lane.depth <= frame.depth {
        return;
    }
    lane.claim(address);
    if lane.producer.has_room() || lane.wait_for_room() || count_lost() {
        // SAFETY: there is room.
        let mut record = unsafe { lane.begin() };
        capture::outcome(frame, &mut lane.pages, &mut record);
        let header = Header::new(Kind::Exit, frame.depth, record.words(), hook.header.subject());
        lane.finish(record, header, now);
    }
    lane.return_to(frame.depth);
    lane.release();
}

#[cold]
#[inline(never)]
fn act_after(frame: &mut Frame, now: u64) {
    actions::after(frame, now);
}

/// The thunk's personality routine, which the unwinder calls as it passes the frame.
pub extern "C" fn personality(_version: c_int, actions: c_int) -> c_int {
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
