//! Records NVTX ranges and marks, and opens the gate inside those that the user chose.

use super::text::Label;
use crate::critical::Guarded;
use crate::{hook, process};
use alloc::{collections::BTreeMap, vec::Vec};
use core::cell::Cell;
use core::sync::atomic::{AtomicU64, Ordering};
use gputrace_ring::record::Kind;
use gputrace_ring::work::{RangeKind, pack_name};
use gputrace_ring::{Filter, Gate};

/// Deeper ranges are counted but not recorded.
const MAX_NESTED: usize = 128;
/// Ranges that a program starts and never ends are forgotten beyond this many.
const MAX_FREE: usize = 1 << 16;
const NO_RANGE: i32 = -1;

#[derive(Clone, Copy)]
struct Open {
    domain: u32,
    recorded: bool,
    opens_gate: bool,
}

/// A thread's pushed ranges. All zeros is none.
pub struct OpenRanges {
    length: Cell<usize>,
    stack: [Cell<Open>; MAX_NESTED],
}

impl OpenRanges {
    fn of(&self, domain: usize) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.length.get().min(MAX_NESTED))
            .filter(move |index| self.stack[*index].get().domain == domain as u32)
    }
}

struct Free {
    tid: u32,
    began: u64,
    name: Vec<u8>,
    recorded: bool,
    opens_gate: bool,
}

static FREE: Guarded<BTreeMap<u64, Free>> = Guarded::new(BTreeMap::new());
static NEXT_ID: AtomicU64 = AtomicU64::new(1);
static CHOSEN_OPEN: Guarded<u64> = Guarded::new(0);

/// Returns whether the range is one of those to record inside of.
fn enter(label: &Label) -> bool {
    let matches = |pattern: &str, name: &[u8]| {
        core::str::from_utf8(name).is_ok_and(|name| Filter::matches(pattern, name))
    };
    let pattern = process::session().filter.nvtx_range.as_deref();
    let is_chosen = pattern.is_some_and(|pattern| {
        matches(pattern, label.bytes()) || matches(pattern, label.message())
    });
    if is_chosen {
        count_chosen(1);
    }
    is_chosen
}

fn count_chosen(change: i64) {
    CHOSEN_OPEN.with(|open| {
        *open = open.saturating_add_signed(change);
        process::control().set(Gate::OutsideRange, *open == 0);
    });
}

fn write(kind: Kind, subject: u32, body: impl IntoIterator<Item = u64>) -> bool {
    hook::with_lane(|lane| lane.write(kind, subject, lane.clock.read(), body)) == Some(true)
}

pub extern "C" fn push<const FORM: u8>(domain: usize, message: usize) -> i32 {
    let open = &hook::tls::get().ranges;
    let (level, index) = (open.of(domain).count(), open.length.replace(open.length.get() + 1));
    if let Some(slot) = open.stack.get(index) {
        let label = Label::read::<FORM>(domain, message);
        let opens_gate = enter(&label);
        let recorded =
            !process::is_paused() && write(Kind::Push, domain as u32, pack_name(label.bytes()));
        slot.set(Open { domain: domain as u32, recorded, opens_gate });
    }
    level as i32
}

pub extern "C" fn pop(domain: usize) -> i32 {
    let open = &hook::tls::get().ranges;
    let length = open.length.get();
    if length <= MAX_NESTED {
        let Some(index) = open.of(domain).next_back() else {
            return NO_RANGE;
        };
        let range = open.stack[index].get();
        (index + 1..length).for_each(|above| open.stack[above - 1].set(open.stack[above].get()));
        if range.recorded {
            write(Kind::Pop, domain as u32, []);
        }
        if range.opens_gate {
            count_chosen(-1);
        }
    }
    open.length.set(length - 1);
    open.of(domain).count() as i32
}

pub extern "C" fn start<const FORM: u8>(domain: usize, message: usize) -> u64 {
    let (label, id) =
        (Label::read::<FORM>(domain, message), NEXT_ID.fetch_add(1, Ordering::Relaxed));
    let (opens_gate, tid) = (enter(&label), hook::with_lane(|lane| lane.tid).unwrap_or(0));
    FREE.with(|free| {
        if free.len() >= MAX_FREE {
            free.pop_first();
        }
        free.insert(
            id,
            Free {
                tid,
                name: label.bytes().into(),
                recorded: !process::is_paused(),
                opens_gate,
                began: process::session().clock.read(),
            },
        );
    });
    id
}

pub extern "C" fn end(_domain: usize, id: u64) {
    let Some(range) = FREE.with(|free| free.remove(&id)) else {
        return;
    };
    if range.recorded {
        write(
            Kind::Range,
            RangeKind::Free as u32,
            [range.tid.into(), range.began].into_iter().chain(pack_name(&range.name)),
        );
    }
    if range.opens_gate {
        count_chosen(-1);
    }
}

pub extern "C" fn mark<const FORM: u8>(domain: usize, message: usize) {
    if !process::is_paused() {
        let label = Label::read::<FORM>(domain, message);
        hook::with_lane(|lane| {
            let now = lane.clock.read();
            lane.write(
                Kind::Range,
                RangeKind::Mark as u32,
                now,
                [lane.tid.into(), now].into_iter().chain(pack_name(label.bytes())),
            )
        });
    }
}
