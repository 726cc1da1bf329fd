//! For actions: the thread's lane, and the call that the thread is in.

use super::lane::{Lane, Record};
use super::{Frame, pool, tls};
use crate::memory::PageCache;
use gputrace_apis::Api;
use gputrace_ring::attachment::Tag;
use gputrace_ring::record::{Header, Kind, MAX_RECORD_WORDS};
use gputrace_ring::work::Cause;

/// `work` must not call a library. `None` if the thread can get no lane.
pub fn with_lane<T>(work: impl FnOnce(&mut Lane) -> T) -> Option<T> {
    let on_stack = 0u64;
    let lane = pool::claim_lane(&raw const on_stack as usize)?;
    let result = work(lane);
    lane.release();
    Some(result)
}

pub fn is_in_call() -> bool {
    // SAFETY: this thread's lane.
    unsafe { tls::get().lane.get().as_ref() }.is_some_and(|lane| lane.depth > 0)
}

/// The depth of the open call that stands for a launch made at `depth`: the runtime call around
/// it, if there is one.
fn launcher(lane: &Lane, depth: usize) -> usize {
    depth - lane.open[..depth].iter().rev().take_while(|open| open.origin.is(Api::Cudart)).count()
}

/// Adds a section to the recorded call that stands for the launch in `frame`, if any does.
pub fn attach_to_launcher(
    frame: &Frame,
    tag: Tag,
    fill: impl FnOnce(&mut PageCache, &mut dyn FnMut(u64)),
) {
    if tls::get().lane.get().is_null() {
        return;
    }
    with_lane(|lane| {
        let depth = launcher(
            lane,
            if frame.lane.is_null() { lane.depth } else { frame.depth.min(lane.depth) },
        );
        if depth < lane.depth {
            attach(lane, depth, tag, fill);
        }
    });
}

pub(super) fn attach(
    lane: &mut Lane,
    depth: usize,
    tag: Tag,
    fill: impl FnOnce(&mut PageCache, &mut dyn FnMut(u64)),
) {
    if lane.producer.has_room() || lane.wait_for_room() {
        // SAFETY: there is room.
        let mut record: Record = unsafe { lane.begin() };
        fill(&mut lane.pages, &mut |word| {
            if record.words() < MAX_RECORD_WORDS {
                record.push(word)
            }
        });
        let header = Header::new(Kind::Attach, depth, record.words(), tag as u32);
        lane.finish(record, header, 0);
    }
}

/// The call that is queueing device work now. Where that is unrecorded, this moment stands in.
pub fn current_cause() -> Cause {
    with_lane(|lane| {
        let innermost = lane.depth
            - usize::from(lane.depth > 0 && lane.open[lane.depth - 1].origin.is(Api::Cuda));
        match lane.open[..lane.depth].get(launcher(lane, innermost)) {
            // SAFETY: an open call's frame is on this thread's stack.
            Some(open) => unsafe { &*(open.frame as *const Frame) }.cause_on(lane.tid),
            None => Cause { tid: lane.tid, began: lane.clock.read(), site: 0 },
        }
    })
    .unwrap_or_default()
}

impl Frame {
    pub fn cause(&self) -> Cause {
        // SAFETY: this thread's lane.
        let tid = unsafe { self.lane.as_ref() }.map(|lane| lane.tid);
        self.cause_on(tid.unwrap_or_else(|| rustix::thread::gettid().as_raw_pid() as u32))
    }

    fn cause_on(&self, tid: u32) -> Cause {
        Cause { tid, began: self.began, site: self.return_address() as u64 }
    }
}
