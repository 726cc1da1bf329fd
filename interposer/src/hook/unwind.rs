//! Walks the stack by `.eh_frame`, remembering each address's rule so that a frame costs a few
//! nanoseconds. libgcc's unwinder takes a hundred times as long, and locks.

use super::Frame;
use crate::critical::Guarded;
use crate::discover;
use crate::memory::PageCache;
use alloc::boxed::Box;
use core::sync::atomic::{AtomicU64, Ordering};
use gimli::{
    BaseAddresses, CfaRule, EhFrame, EhFrameHdr, LittleEndian, Register, RegisterRule,
    UnwindContext, UnwindSection, UnwindTableRow, X86_64,
};

const SET_BITS: u32 = 11;
const RULE_BITS: u32 = 28;
const WAYS: usize = 4;

/// Each entry is the rest of an address above a [`Rule`].
#[repr(align(32))]
struct Set([AtomicU64; WAYS]);

static RULES: [Set; 1 << SET_BITS] =
    [const { Set([const { AtomicU64::new(0) }; WAYS]) }; 1 << SET_BITS];
static CONTEXT: Guarded<Option<Box<UnwindContext<usize, Storage>>>> = Guarded::new(None);

/// Far smaller than gimli's own, for the sake of small stacks.
struct Storage;

impl gimli::UnwindContextStorage<usize> for Storage {
    type Rules = [(Register, RegisterRule<usize>); 20];
    type Stack = [UnwindTableRow<usize, Self>; 3];
}

/// From the low bits: whether the frame is found from `rbp` (1), how many words below its top
/// `rbp` is saved (8), and how many words above the register its top is (19). Zero ends the walk.
#[derive(Clone, Copy)]
struct Rule(u64);

/// Fills `callers` with the return addresses beyond the call's own, and returns how many.
pub fn callers(frame: &Frame, pages: &mut PageCache, callers: &mut [u64]) -> usize {
    let (mut address, mut sp, mut bp) = frame.callers_registers();
    let mut step = || {
        let Rule(rule @ 1..) = rule_at(address.checked_sub(1)?) else {
            return None;
        };
        let top = if rule & 1 != 0 { bp } else { sp }
            .checked_add(8 * (rule >> 9) as usize)
            .filter(|top| *top > sp)?;
        if let below @ 1.. = (rule >> 1) as u8 {
            bp = pages.integer(top - 8 * usize::from(below), 8, true)? as usize;
        }
        (address, sp) = (pages.integer(top - 8, 8, true)? as usize, top);
        Some(address as u64).filter(|address| *address != 0)
    };
    callers.iter_mut().map_while(|caller| step().map(|address| *caller = address)).count()
}

#[inline]
fn rule_at(address: usize) -> Rule {
    // A template's instances are aligned alike, so the low bits alone would crowd a few sets.
    let tag = address as u64 >> SET_BITS;
    let spread = tag.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SET_BITS);
    let Set(set) = &RULES[(address ^ spread as usize) % RULES.len()];
    let mut entries = set.iter().map(|entry| entry.load(Ordering::Relaxed));
    match entries.find(|entry| entry >> RULE_BITS == tag) {
        Some(entry) => Rule(entry & ((1 << RULE_BITS) - 1)),
        None => learn(address, set, tag),
    }
}

#[cold]
#[inline(never)]
fn learn(address: usize, set: &[AtomicU64; WAYS], tag: u64) -> Rule {
    CONTEXT.with(|context| {
        let context = context.get_or_insert_with(|| Box::new(UnwindContext::new_in()));
        let rule = look_up(address, context).unwrap_or(Rule(0));
        // The oldest entry drops off the end.
        set.iter().fold(tag << RULE_BITS | rule.0, |new, way| way.swap(new, Ordering::Relaxed));
        rule
    })
}

fn look_up(address: usize, context: &mut UnwindContext<usize, Storage>) -> Option<Rule> {
    let (index, mapped) = discover::frame_index(address)?;
    let rest_from = |start: usize| {
        let bytes = mapped.contains(&start).then(|| mapped.end - start)?;
        // SAFETY: the module is on the stack, so loaded; only what the index names is read.
        Some(unsafe { core::slice::from_raw_parts(start as *const u8, bytes) })
    };
    let bases = BaseAddresses::default().set_eh_frame_hdr(index as u64);
    let header = EhFrameHdr::new(rest_from(index)?, LittleEndian).parse(&bases, 8).ok()?;
    let frames = header.eh_frame_ptr().direct().ok()?;
    let section = EhFrame::new(rest_from(frames as usize)?, LittleEndian);
    let row = header
        .table()?
        .unwind_info_for_address(
            &section,
            &bases.set_eh_frame(frames),
            context,
            address as u64,
            EhFrame::cie_from_offset,
        )
        .ok()?;

    let CfaRule::RegisterAndOffset {
        register: register @ (X86_64::RSP | X86_64::RBP),
        offset: top @ 8..0x40_0000,
    } = *row.cfa()
    else {
        return None;
    };
    (row.register(X86_64::RA) == Some(RegisterRule::Offset(-8))).then_some(())?;
    let saved_below = match row.register(X86_64::RBP) {
        Some(RegisterRule::Offset(offset)) => u8::try_from(-offset / 8).ok()?,
        _ => 0,
    };
    Some(Rule(
        u64::from(register == X86_64::RBP) | u64::from(saved_below) << 1 | (top as u64 / 8) << 9,
    ))
}

/// Other code may come to lie at these addresses.
pub fn forget_rules() {
    RULES
        .iter()
        .flat_map(|set| &set.0)
        .filter(|entry| entry.load(Ordering::Relaxed) != 0)
        .for_each(|entry| entry.store(0, Ordering::Relaxed));
}
