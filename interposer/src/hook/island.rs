//! Patches function entries to jump to an island: stubs and trampolines within reach of a
//! five-byte jump. With `relocate` and `thunk`, this is all that knows the instruction set.

use super::{
    Hook,
    relocate::{self, JUMP_BYTES},
    tls,
};
use crate::sys::{self, PAGE};
use alloc::vec::Vec;
use core::{
    mem::{MaybeUninit, offset_of},
    ops::Range,
    ptr,
};
use rustix::mm::{self, Advice, MapFlags, MprotectFlags};

const EXECUTE: MprotectFlags = MprotectFlags::READ.union(MprotectFlags::EXEC);
const REACH: usize = 1 << 30;

#[derive(Clone, Copy)]
pub struct Target {
    pub address: usize,
    pub size: usize,
}

#[derive(Clone, Copy)]
pub enum Refusal {
    NoMemoryInReach,
    Forbidden,
}

#[repr(C, align(64))]
struct Cell {
    /// `test byte fs:[mute], bits; jz to_handler`: a folded call touches nothing but this line.
    stub: [u8; 11],
    trampoline: [u8; 32],
    /// `lea r11, [hook]; jmp [handler]`
    to_handler: [u8; 13],
    handler: usize,
    hook: MaybeUninit<Hook>,
}

const _: () = assert!(offset_of!(Cell, handler) == offset_of!(Cell, to_handler) + 13);

pub struct Island {
    cells: *mut Cell,
    capacity: usize,
    /// For each cell in use, the entry that is to jump to it.
    entries: Vec<usize>,
    scratch: Vec<u8>,
}

impl Island {
    pub fn near(address: usize, capacity: usize) -> Result<Island, Refusal> {
        let bytes = (capacity * size_of::<Cell>()).next_multiple_of(PAGE);
        // Below before above, to stay out of the way of a program's heap.
        let below =
            (0..REACH.ilog2() - 16).map(|step| address.saturating_sub(bytes + (0x10000 << step)));
        let anywhere = (1..1024)
            .flat_map(|step| [address.saturating_sub(step << 20), address + REACH - (step << 20)]);
        for hint in [0].into_iter().chain(below).chain(anywhere) {
            // SAFETY: without `FIXED` nothing is replaced, and what is unmapped was just mapped.
            unsafe {
                let Ok(base) = mm::mmap_anonymous(
                    (hint & !(PAGE - 1)) as _,
                    bytes,
                    sys::READ_WRITE,
                    MapFlags::PRIVATE,
                ) else {
                    continue;
                };
                if (base as usize).abs_diff(address) <= REACH {
                    return Ok(Island {
                        cells: base.cast(),
                        capacity,
                        entries: Vec::new(),
                        scratch: Vec::new(),
                    });
                }
                let _ = mm::munmap(base, bytes);
            }
        }
        Err(Refusal::NoMemoryInReach)
    }

    /// Prepares to send calls of `target` to `handler`. Returns the trampoline's address.
    pub fn add(&mut self, target: Target, handler: usize, hook: Option<Hook>) -> Option<usize> {
        let cell = self.next_cell()?;
        let original = cell.trampoline.as_ptr() as usize;
        relocate::jump(target.address, cell.stub.as_ptr() as usize)?;
        // SAFETY: targets come from the symbol table of a loaded library.
        unsafe { relocate::trampoline(target, original, &mut self.scratch)? };
        cell.trampoline.get_mut(..self.scratch.len())?.copy_from_slice(&self.scratch);
        cell.fill(handler, hook.map(|hook| Hook { original, ..hook }));
        self.entries.push(target.address);
        Some(original)
    }

    /// A hooked stand-in for the function at `original`, which stays as it is.
    pub fn wrap(original: usize, hook: Hook) -> Option<usize> {
        let mut island = Island::near(Hook::handler(), 1).ok()?;
        let cell = island.next_cell()?;
        // `jmp [rip]`, and the address.
        cell.trampoline[..14]
            .copy_from_slice(&[&[0xff, 0x25, 0, 0, 0, 0][..], &original.to_le_bytes()].concat());
        cell.fill(Hook::handler(), Some(Hook { original, ..hook }));
        island.seal().ok()?;
        Some(island.leak())
    }

    fn next_cell(&mut self) -> Option<&'static mut Cell> {
        // SAFETY: inside the mapping, whose zeros are a valid cell.
        (self.entries.len() < self.capacity)
            .then(|| unsafe { &mut *self.cells.add(self.entries.len()) })
    }

    fn seal(&self) -> Result<(), Refusal> {
        // SAFETY: our own mapping.
        unsafe { mm::mprotect(self.cells.cast(), self.capacity * size_of::<Cell>(), EXECUTE) }
            .map_err(|_| Refusal::Forbidden)
    }

    fn leak(self) -> usize {
        core::mem::ManuallyDrop::new(self).cells as usize
    }

    /// Patches all entries, which were added in order of address, and returns the bytes of the
    /// pages changed. No thread runs this code yet: its library is still being loaded.
    pub fn install(&mut self) -> Result<u64, Refusal> {
        self.seal()?;
        let entries = core::mem::take(&mut self.entries);
        let (Some(first), Some(last)) = (entries.first(), entries.last()) else {
            return Ok(0);
        };
        let mut pages: Vec<usize> = entries
            .iter()
            .flat_map(|entry| [entry / PAGE, (entry + JUMP_BYTES - 1) / PAGE])
            .collect();
        pages.dedup();
        with_writable(*first..last + JUMP_BYTES, || {
            for run in pages.chunk_by(|page, next| page + 1 == *next).filter(|run| run.len() > 2) {
                // SAFETY: this only takes ahead, in one go, the faults that the writes would.
                let _ = unsafe {
                    mm::madvise((run[0] * PAGE) as _, run.len() * PAGE, Advice::LinuxPopulateWrite)
                };
            }
            for (index, entry) in entries.iter().enumerate() {
                if let Some(jump) = relocate::jump(*entry, self.cells.wrapping_add(index) as usize)
                {
                    // SAFETY: writable now, and `add` moved the instructions that were here.
                    unsafe { ptr::write(*entry as *mut [u8; JUMP_BYTES], jump) };
                }
            }
        })?;
        Ok((pages.len() * PAGE) as u64)
    }
}

impl Drop for Island {
    fn drop(&mut self) {
        // SAFETY: an island is dropped when its library has gone, or before anything jumps to it.
        let _ = unsafe { mm::munmap(self.cells.cast(), self.capacity * size_of::<Cell>()) };
    }
}

impl Cell {
    fn fill(&mut self, handler: usize, hook: Option<Hook>) {
        let muted_by = hook.as_ref().map_or(0, |hook| hook.muted_by);
        let ([a, b, c, d], skip) = (tls::offset().to_le_bytes(), self.trampoline.len() as u8);
        self.stub = [0x64, 0xf6, 0x04, 0x25, a, b, c, d, muted_by, 0x74, skip];
        let to_hook = (offset_of!(Cell, hook) - offset_of!(Cell, to_handler)) as u8 - 7;
        self.to_handler = [0x4c, 0x8d, 0x1d, to_hook, 0, 0, 0, 0xff, 0x25, 0, 0, 0, 0];
        self.handler = handler;
        if let Some(hook) = hook {
            self.hook.write(hook);
        }
    }
}

/// The code stays executable throughout: a system that denied it afterwards would break it.
fn with_writable(code: Range<usize>, write: impl FnOnce()) -> Result<(), Refusal> {
    let start = code.start & !(PAGE - 1);
    // SAFETY: the range is code, and gets its usual rights back.
    let protect = |flags| unsafe { mm::mprotect(start as _, code.end - start, flags) };
    protect(EXECUTE | MprotectFlags::WRITE).map_err(|_| Refusal::Forbidden)?;
    write();
    let _ = protect(EXECUTE);
    Ok(())
}

/// Sends calls of one function to `handler` for good. Returns the trampoline's address.
pub fn redirect(target: Target, handler: usize) -> Option<usize> {
    let mut island = Island::near(target.address, 1).ok()?;
    let original = island.add(target, handler, None)?;
    island.install().ok()?;
    island.leak();
    Some(original)
}

/// Sends the direct calls and jumps in `code` that lead to `function` to `handler` instead.
pub fn retarget_calls(
    code: Range<usize>,
    function: usize,
    handler: usize,
) -> Result<usize, Refusal> {
    let mut island = Island::near(code.start, 1)?;
    island.next_cell().ok_or(Refusal::NoMemoryInReach)?.fill(handler, None);
    island.seal()?;
    let stub = island.leak();
    // SAFETY: a loaded segment.
    let bytes = unsafe { core::slice::from_raw_parts(code.start as *const u8, code.len()) };
    // Four bytes that spell the exact distance are no accident, so nothing needs decoding.
    let leads_there = |at: &usize| {
        bytes
            .get(at + 1..at + JUMP_BYTES)
            .zip(relocate::jump(code.start + at, function))
            .is_some_and(|(found, jump)| *found == jump[1..])
    };
    let sites: Vec<usize> = memchr::memchr2_iter(0xe8, 0xe9, bytes)
        .filter(leads_there)
        .map(|at| code.start + at)
        .collect();
    with_writable(code, || {
        for (site, [_, distance @ ..]) in
            sites.iter().filter_map(|site| Some((site, relocate::jump(*site, stub)?)))
        {
            // SAFETY: writable now, and only the distance changes.
            unsafe { ptr::write((site + 1) as *mut [u8; 4], distance) };
        }
    })?;
    Ok(sites.len())
}
