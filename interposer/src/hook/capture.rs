//! Follows a plan to write a call's payload.
//!
//! Memory behind pointers is read after the call. By then the outputs exist, and success says
//! that the pointers were good, which saves asking the kernel about each.

use super::{Frame, lane::Record};
use crate::memory::{self, PageCache};
use gputrace_apis::payload::{Blob, MAX_BLOB_BYTES};
use gputrace_apis::plan::{Check, Count, Overlap, Plan, Read, Returns, Slot};
use gputrace_ring::record::MAX_RECORD_WORDS;

/// A failed call's count may be nonsense, and what lies past the list is not ours to record.
const MAX_BYTES_ON_FAILURE: usize = 256;
/// Kept free for the blob words and small values that follow a long list.
const RESERVED_WORDS: usize = 64;

/// The output pointer that the hook may stand in for, found once for each function.
pub fn lendable(plan: &Plan) -> Option<(Slot, Option<Slot>)> {
    match plan.status {
        Check::Written(slot) => Some((slot, None)),
        _ => plan.reads.iter().find_map(|read| match read.count {
            Count::Written { pointer, lend: true, .. } => Some((pointer, read.pointer)),
            _ => None,
        }),
    }
}

#[inline(always)]
pub fn arguments(frame: &mut Frame, record: &mut Record) {
    let hook = frame.hook();
    for word in hook.plan.words {
        record.push(frame.word(*word));
    }
    lend(frame);
    if let Some(overlap) = hook.plan.overlap
        && overlapping_index(frame, overlap).is_some()
    {
        save_overwritten(frame, overlap);
    }
}

#[inline(always)]
pub fn lend(frame: &mut Frame) {
    if let Some((slot, only_with)) = frame.hook().lendable
        && frame.get(slot) == 0
        && only_with.is_none_or(|list| frame.get(list) != 0)
    {
        frame.lent = 0;
        let lent = &raw mut frame.lent as u64;
        frame.set(slot, lent);
    }
}

#[cold]
#[inline(never)]
fn save_overwritten(frame: &mut Frame, overlap: Overlap) {
    frame.overwritten =
        PageCache::new().integer(frame.get(overlap.output) as usize, 8, false).unwrap_or(0);
}

#[inline(always)]
fn overlapping_index(frame: &Frame, overlap: Overlap) -> Option<usize> {
    let read = frame.hook().plan.reads.get(usize::from(overlap.list))?;
    let Count::Argument(count) = read.count else {
        return None;
    };
    let index = frame.get(overlap.output).wrapping_sub(frame.get(read.pointer?)) / 8;
    (index < frame.word(count)).then_some(index as usize)
}

#[inline(always)]
pub fn outcome(frame: &Frame, pages: &mut PageCache, record: &mut Record) {
    let plan = frame.hook().plan;
    let (code, succeeded) = match plan.status {
        Check::Returned => (frame.rax as u32, frame.rax as u32 == 0),
        _ => unusual_status(frame, pages),
    };
    record.push(code.into());
    match plan.result {
        Returns::Nothing => {}
        Returns::Integer { mask } => record.push(frame.rax & mask),
        Returns::Float { mask } => record.push(frame.xmm0 & mask),
        // SAFETY: the function has just filled the struct.
        Returns::Memory { bytes } => unsafe { copy(frame.rax as usize, bytes.into(), record) },
    }
    let lent = &raw const frame.lent as usize;
    for (index, read) in plan.reads.iter().enumerate() {
        let address = read.pointer.map_or(frame.rax, |slot| frame.get(slot)) as usize;
        if address == 0 || address == lent || (read.only_on_success && !succeeded) {
            record.push(Blob::UNREAD.0);
        } else if let (Count::Fixed(1), bytes @ (4 | 8)) =
            (read.count, usize::from(read.element_bytes))
            && let Some(value) = pages.integer(address, bytes, succeeded)
        {
            record.push(Blob::read(bytes, false).0);
            record.push(value);
        } else {
            let at = record.words();
            record.push(Blob::UNREAD.0);
            if let Some(blob) = list(frame, read, address, succeeded, pages, record) {
                record.set(at, blob.0);
                restore_overwritten(frame, index, at + 1, record);
            }
        }
    }
}

#[inline(always)]
fn unusual_status(frame: &Frame, pages: &mut PageCache) -> (u32, bool) {
    match frame.hook().plan.status {
        Check::Returned | Check::ReturnedSigned => (frame.rax as u32, frame.rax as i32 >= 0),
        Check::None => (0, true),
        Check::Written(slot) => {
            let succeeded = frame.rax != 0;
            let code = pages.integer(frame.get(slot) as usize, 4, succeeded).unwrap_or(0) as u32;
            (code, succeeded && code == 0)
        }
    }
}

#[inline(always)]
fn list(
    frame: &Frame,
    read: &Read,
    address: usize,
    succeeded: bool,
    pages: &mut PageCache,
    record: &mut Record,
) -> Option<Blob> {
    if read
        .withheld
        .is_some_and(|withheld| withheld.values.contains(&(frame.get(withheld.selector) as u32)))
    {
        return None;
    }
    let element = usize::from(read.element_bytes);
    let room = (MAX_RECORD_WORDS - RESERVED_WORDS).saturating_sub(record.words()) * 8;
    let most = room.min(
        if succeeded || matches!(read.count, Count::Fixed(_) | Count::Terminated { .. }) {
            MAX_BLOB_BYTES
        } else {
            MAX_BYTES_ON_FAILURE
        },
    );
    let at_most =
        |capacity: Option<_>| capacity.map_or(usize::MAX, |word| frame.word(word) as usize);
    let count = match read.count {
        Count::Fixed(count) => count.into(),
        Count::Argument(word) => frame.word(word) as usize,
        Count::Written { pointer, bytes, capacity, .. } => {
            (pages.integer(frame.get(pointer) as usize, bytes.into(), succeeded)? as usize)
                .min(at_most(capacity))
        }
        Count::Terminated { capacity } => pages.count_until_zero(
            address,
            element,
            at_most(capacity).min(most.checked_div(element)? + 1),
            succeeded,
        )?,
    };
    let wanted = count.saturating_mul(element);
    let bytes = if wanted > most { most - most.checked_rem(element)? } else { wanted };
    if bytes != 0 && !pages.covers(address, bytes, succeeded) {
        return None;
    }
    // SAFETY: just checked.
    unsafe { copy(address, bytes, record) };
    Some(Blob::read(bytes, bytes < wanted))
}

#[inline(always)]
fn restore_overwritten(frame: &Frame, read: usize, first_word: usize, record: &mut Record) {
    if let Some(overlap) = frame.hook().plan.overlap
        && usize::from(overlap.list) == read
        && let Some(index) = overlapping_index(frame, overlap)
        && index < record.words() - first_word
    {
        record.set(first_word + index, frame.overwritten);
    }
}

/// # Safety
/// The bytes are readable.
#[inline(always)]
unsafe fn copy(address: usize, bytes: usize, record: &mut Record) {
    let whole = bytes & !7;
    // SAFETY: the caller's promise.
    unsafe {
        (0..whole).step_by(8).for_each(|at| record.push(memory::load(address + at, 8)));
        if whole < bytes {
            record.push(memory::load(address + whole, bytes - whole));
        }
    }
}
