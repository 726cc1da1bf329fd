//! The short way for the calls that programs make millions of: outermost, with arguments in
//! registers and at most two small outputs. Anything else goes on to [`super::call`].
//!
//! Between a real program's calls the caches go cold, so what counts here is how few lines of
//! code and data a call touches.

use super::{Frame, call, capture, tls};
use crate::memory;
use core::ptr;
use gputrace_apis::payload::Blob;
use gputrace_apis::plan::{Check, Count, Plan, Read, Returns, Slot};
use gputrace_ring::Clock;
use gputrace_ring::record::{Header, Kind};

const REGISTERS: usize = 6;
const OUTPUTS: usize = 2;

/// A plan small enough to sit in its hook.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Quick {
    enters: bool,
    lends: bool,
    leaves: bool,
    /// Each pointer and the size of its value; a size of zero ends the list.
    outputs: [(Slot, u8); OUTPUTS],
    masks: [u64; REGISTERS],
}

impl Quick {
    pub const NEVER: Quick = Quick {
        enters: false,
        lends: false,
        leaves: false,
        outputs: [(Slot(0), 0); OUTPUTS],
        masks: [0; REGISTERS],
    };

    pub fn of(plan: &Plan) -> Quick {
        let output =
            |read: &Read| match (read.pointer, read.count, read.element_bytes, read.withheld) {
                (Some(pointer), Count::Fixed(1), bytes @ (4 | 8), None) => {
                    Some((pointer, bytes as u8))
                }
                _ => None,
            };
        let in_order = (0..).zip(plan.words).all(|(index, word)| word.slot == Slot::integer(index));
        Quick {
            enters: in_order && plan.words.len() <= REGISTERS && plan.overlap.is_none(),
            lends: capture::lendable(plan).is_some(),
            leaves: (plan.status, plan.result) == (Check::Returned, Returns::Nothing)
                && plan.reads.len() <= OUTPUTS
                && plan.reads.iter().all(|read| output(read).is_some()),
            outputs: core::array::from_fn(|index| {
                plan.reads.get(index).and_then(output).unwrap_or((Slot(0), 0))
            }),
            masks: core::array::from_fn(|index| plan.words.get(index).map_or(0, |word| word.mask)),
        }
    }
}

pub extern "C" fn enter(frame: &mut Frame) -> bool {
    let hook = frame.hook();
    // SAFETY: a lane is used by one thread, and `is_ready` keeps its signal handlers out.
    let Some(lane) = (unsafe { tls::get().lane.get().as_mut() })
        .filter(|lane| hook.quick.enters && lane.is_ready())
    else {
        return call::enter(frame);
    };
    lane.claim(ptr::from_mut(frame) as usize);
    if lane.depth != 0 || !lane.producer.has_room() {
        lane.release();
        return call::enter(frame);
    }
    let site = frame.return_address();
    // SAFETY: there is room.
    unsafe {
        call::open(lane, frame, site, 0, Clock::Counter, |frame, record| {
            // Writing a few words too many is cheaper than a loop.
            let mut copy = |register: u8| {
                record.push(
                    frame.get(Slot::integer(register)) & hook.quick.masks[usize::from(register)],
                )
            };
            (0..3).for_each(&mut copy);
            if hook.quick.masks[2] != 0 {
                (3..REGISTERS as u8).for_each(copy);
            }
            record.truncate(hook.header.words());
            if hook.quick.lends {
                capture::lend(frame);
            }
        });
    }
    lane.release();
    true
}

pub extern "C" fn leave(frame: &mut Frame) {
    let now = Clock::Counter.read();
    if try_leave(frame, now).is_none() {
        call::leave(frame, now);
    }
}

#[inline(always)]
fn try_leave(frame: &mut Frame, now: u64) -> Option<()> {
    let (hook, address) = (frame.hook(), ptr::from_mut(frame) as usize);
    // SAFETY: `enter` chose this thread's lane, and lanes are never unmapped.
    let lane = unsafe { frame.lane.as_mut() }.filter(|lane| {
        hook.quick.leaves
            && frame.rax as u32 == 0
            && lane.depth == 1
            && lane.open[0].frame == address
    })?;
    lane.claim(address).producer.has_room().then_some(())?;
    // SAFETY: there is room. Nothing is published unless all of it fits this way.
    let mut record = unsafe { lane.begin() };
    record.push(0);
    for (pointer, bytes) in hook.quick.outputs.into_iter().take_while(|(_, bytes)| *bytes != 0) {
        let (value, bytes) = (frame.get(pointer) as usize, if bytes == 4 { 4 } else { 8 });
        lane.pages.holds(value, bytes).then_some(())?;
        record.push(Blob::read(bytes, false).0);
        // SAFETY: its page is known, and the call has just used it.
        record.push(unsafe { memory::load(value, bytes) });
    }
    let header = Header::new(Kind::Exit, 0, record.words(), hook.header.subject());
    lane.finish(record, header, now);
    lane.return_to(0);
    lane.release();
    Some(())
}
