//! CUPTI's callbacks: they note which call queued each piece of work, and record it once it has run.

use super::cupti::{CUPTI, CallbackData, DRIVER_DOMAIN};
use super::{activity, causes};
use crate::actions::work;
use crate::critical::Guarded;
use crate::{hook, process, sys};
use alloc::vec::Vec;
use core::sync::atomic::{AtomicU32, Ordering};
use core::{mem, ptr};
use gputrace_ring::work::{Cause, Timing};

const BUFFER_BYTES: usize = 512 << 10;
/// A new buffer would cost the launching thread a fault for each of its pages.
const SPARE_BUFFERS: usize = 4;

type Tables = (activity::Names, causes::Index);
const NO_TABLES: Tables = (activity::Names::new(), causes::Index::EMPTY);

static TABLES: Guarded<Tables> = Guarded::new(NO_TABLES);
static SPARES: Guarded<Vec<*mut u8>> = Guarded::new(Vec::new());
static LAST_QUEUED: AtomicU32 = AtomicU32::new(0);

pub extern "C" fn on_call(_: usize, domain: u32, _: u32, data: &CallbackData) {
    if domain == DRIVER_DOMAIN && data.is_exit == 0 && !process::is_paused() {
        process::control().awaited_cuda_work.fetch_add(1, Ordering::Relaxed);
        causes::remember(data.correlation, hook::current_cause(), anchor());
        LAST_QUEUED.store(data.correlation, Ordering::Relaxed);
    }
}

fn anchor() -> causes::Anchor {
    let mut theirs = 0;
    // SAFETY: it only writes the time.
    CUPTI.get().map(|cupti| unsafe { cupti.timestamp(&mut theirs) });
    (process::session().clock.read(), theirs)
}

pub extern "C" fn give_buffer(buffer: &mut *mut u8, bytes: &mut usize, most_records: &mut usize) {
    let pages = SPARES.with(Vec::pop).or_else(|| Some(sys::map_zeros(BUFFER_BYTES)?.cast()));
    (*buffer, *bytes) = pages.map_or((ptr::null_mut(), 0), |pages| (pages, BUFFER_BYTES));
    *most_records = 0;
}

pub extern "C" fn take_buffer(context: usize, stream: u32, buffer: *mut u8, _: usize, used: usize) {
    let Some(cupti) = CUPTI.get() else { return };
    let (mut record, mut dropped, now) = (ptr::null(), 0, anchor());
    let (mut names, mut causes) = TABLES.with(|shared| mem::replace(shared, NO_TABLES));
    causes.catch_up();
    // SAFETY: CUPTI walks its own buffer.
    while unsafe { cupti.next_record(buffer, used, &mut record) } {
        // SAFETY: one of its records.
        let done = unsafe { activity::read(record, &mut names) };
        // Work without an end was still running when the process ended.
        let Some(done) = done.filter(|done| done.start != 0 && done.end != 0) else { continue };
        let unknown = (!process::session().filter.pauses()).then_some((Cause::default(), now));
        if let Some((cause, (ours, device_then))) = causes.find(done.correlation).or(unknown) {
            let (start, end) = (done.start, done.end);
            let timing = Timing { host_from: ours, host_to: ours, device_then, start, end };
            work::record(cause, timing, done.work);
        }
        if done.correlation == LAST_QUEUED.load(Ordering::Relaxed) {
            process::control().awaited_cuda_work.store(0, Ordering::Relaxed);
        }
    }
    // SAFETY: it only writes the count.
    unsafe { cupti.dropped(context, stream, &mut dropped) };
    work::count_lost(dropped as u64);
    TABLES.with(|shared| *shared = (names, causes));
    keep_or_free(buffer);
}

fn keep_or_free(buffer: *mut u8) {
    SPARES.with(|spares| match spares.len() < SPARE_BUFFERS && !buffer.is_null() {
        true => spares.push(buffer),
        // SAFETY: the buffer is ours again.
        false => _ = unsafe { rustix::mm::munmap(buffer.cast(), BUFFER_BYTES) },
    });
}
