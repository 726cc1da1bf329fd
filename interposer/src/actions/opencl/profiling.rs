//! Turns on profiling for every queue, and keeps the program from noticing.

use super::describe;
use super::loader::{Loader, ask};
use super::queues::{self, Queue};
use crate::hook::Frame;
use crate::memory::PageCache;
use crate::process;
use alloc::{boxed::Box, collections::VecDeque, vec::Vec};

const PROFILING: u64 = 1 << 1;
const ON_DEVICE: u64 = 1 << 2;
const QUEUE_REFERENCE_COUNT: u32 = 0x1092;
const QUEUE_PROPERTIES: u32 = 0x1093;
const QUEUE_PROPERTIES_ARRAY: u32 = 0x1098;
const EVENT_QUEUE: u32 = 0x11d0;
const EVENT_REFERENCE_COUNT: u32 = 0x11d2;
const PROFILING_INFO_NOT_AVAILABLE: i32 = -7;
const INVALID_VALUE: i32 = -30;
const MAX_PROPERTIES: usize = 32;

/// The third argument of both ways to create a queue.
const PROPERTIES: u8 = 2;

/// What `adjust` leaves for `created`.
struct Change {
    argument: u64,
    given: Vec<u64>,
    passed: Vec<u64>,
}

fn needs_profiling(flags: u64) -> bool {
    process::session().filter.device && flags & (PROFILING | ON_DEVICE) == 0
}

pub fn add_flag(frame: &mut Frame) {
    let flags = frame.argument(PROPERTIES);
    if needs_profiling(flags) {
        frame.set_argument(PROPERTIES, flags | PROFILING);
        frame.scratch = Box::into_raw(Box::new(Change {
            argument: flags,
            given: Vec::new(),
            passed: Vec::new(),
        })) as u64;
    }
}

pub fn add_property(frame: &mut Frame) {
    let argument = frame.argument(PROPERTIES);
    let Some(given) = read_list(argument as usize) else {
        return;
    };
    let mut passed = given.clone();
    passed.pop();
    let flags = passed
        .chunks(2)
        .position(|pair| pair[0] == QUEUE_PROPERTIES.into())
        .map_or(passed.len(), |pair| 2 * pair)
        + 1;
    if flags > passed.len() {
        passed.extend([QUEUE_PROPERTIES.into(), 0]);
    }
    if needs_profiling(passed[flags]) {
        passed[flags] |= PROFILING;
        passed.push(0);
        let change = Box::new(Change { argument, given, passed });
        frame.set_argument(PROPERTIES, change.passed.as_ptr() as u64);
        frame.scratch = Box::into_raw(change) as u64;
    }
}

/// With its null key. A list that cannot be read is left for the driver to refuse.
fn read_list(address: usize) -> Option<Vec<u64>> {
    let mut pages = Box::new(PageCache::new());
    let words = if address == 0 {
        0
    } else {
        2 * pages
            .count_until_zero(address, 16, MAX_PROPERTIES, true)
            .filter(|pairs| *pairs < MAX_PROPERTIES)?
            + 1
    };
    (0..words).map(|index| pages.integer(address + 8 * index, 8, true)).collect()
}

pub fn created(frame: &mut Frame, loader: &Loader) {
    // SAFETY: null, or the box from above.
    let change =
        (frame.scratch != 0).then(|| unsafe { Box::from_raw(frame.scratch as *mut Change) });
    if let Some(change) = &change {
        frame.set_argument(PROPERTIES, change.argument);
    }
    let device = frame.argument(1) as usize;
    if frame.rax != 0 {
        describe::device(loader, device);
    }
    if frame.rax != 0 && process::session().filter.device {
        let queue = Queue {
            library: frame.hook().library.start,
            device,
            hidden: change.map(|change| change.given),
            pending: VecDeque::new(),
        };
        queues::add(frame.rax as usize, queue);
    }
}

pub fn asks_reference_count(frame: &Frame) -> bool {
    matches!(frame.argument(1) as u32, QUEUE_REFERENCE_COUNT | EVENT_REFERENCE_COUNT)
}

/// The arguments of a query are the object, what is asked, the room, the answer and its size.
fn answer<T>(frame: &Frame, what: u32) -> Option<*mut T> {
    (frame.rax as u32 == 0 && frame.argument(1) as u32 == what && frame.argument(3) != 0)
        .then(|| frame.argument(3) as *mut T)
}

pub fn hide_from_queue(frame: &mut Frame, loader: &Loader) {
    let (queue, what) = (frame.argument(0) as usize, frame.argument(1) as u32);
    let is_answerable = matches!(frame.rax as i32, 0 | INVALID_VALUE)
        && matches!(what, QUEUE_PROPERTIES | QUEUE_PROPERTIES_ARRAY);
    let Some(given) = is_answerable.then(|| queues::hidden_properties(queue)).flatten() else {
        return;
    };
    // SAFETY: the program's own buffers, within the room that it gave.
    unsafe {
        if let Some(flags) = answer::<u64>(frame, QUEUE_PROPERTIES) {
            flags.write_unaligned(flags.read_unaligned() & !PROFILING);
        }
        // Our list may be longer than the room, so this is answered afresh where the driver knows the query.
        if what == QUEUE_PROPERTIES_ARRAY
            && loader.queue_info(queue, what, 0, core::ptr::null_mut(), &mut 0)
        {
            let (bytes, list, size) = (
                size_of_val(&given[..]),
                frame.argument(3) as *mut u8,
                frame.argument(4) as *mut usize,
            );
            if !list.is_null() && (frame.argument(2) as usize) < bytes {
                return;
            }
            if !list.is_null() {
                list.copy_from_nonoverlapping(given.as_ptr().cast(), bytes);
            }
            if !size.is_null() {
                size.write_unaligned(bytes);
            }
            frame.rax = 0;
        }
    }
}

pub fn hide_reference(frame: &Frame) {
    if let Some(count) = answer::<u32>(frame, EVENT_REFERENCE_COUNT)
        .filter(|_| queues::holds(frame.argument(0) as usize))
    {
        // SAFETY: the driver has just written it.
        unsafe { count.write_unaligned(count.read_unaligned().saturating_sub(1)) };
    }
}

pub fn hide_times(frame: &mut Frame, loader: &Loader) {
    let queue = || ask!(number, loader.event_info(frame.argument(0) as usize, EVENT_QUEUE));
    if matches!(frame.rax as i32, 0 | INVALID_VALUE)
        && queue().and_then(|queue| queues::hidden_properties(queue as usize)).is_some()
    {
        frame.rax = PROFILING_INFO_NOT_AVAILABLE as u32 as u64;
    }
}
