//! Memory that a traced process shared with us. Its size and contents are not to be trusted.

use gputrace_ring::{Control, Ring, SharedRing};
use rustix::fs::SealFlags;
use rustix::mm::{self, MapFlags, ProtFlags};
use std::{ffi::c_void, ops::RangeInclusive, os::fd::OwnedFd, sync::atomic::AtomicU64};

struct Mapping {
    base: *mut c_void,
    bytes: usize,
}

// SAFETY: it is only accessed through atomics.
unsafe impl Send for Mapping {}
// SAFETY: as above.
unsafe impl Sync for Mapping {}

impl Mapping {
    fn new(memory: OwnedFd, sizes: RangeInclusive<usize>) -> Option<Mapping> {
        // Memory that could shrink would fault here.
        rustix::fs::fcntl_get_seals(&memory)
            .ok()
            .filter(|seals| seals.contains(SealFlags::SHRINK))?;
        let bytes = Some(rustix::fs::fstat(&memory).ok()?.st_size as usize)
            .filter(|bytes| sizes.contains(bytes))?;
        // SAFETY: the kernel picks an unused address.
        let base = unsafe {
            mm::mmap(
                std::ptr::null_mut(),
                bytes,
                ProtFlags::READ | ProtFlags::WRITE,
                MapFlags::SHARED,
                memory,
                0,
            )
        };
        Some(Mapping { base: base.ok()?, bytes })
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: what borrowed from the mapping has gone.
        let _ = unsafe { mm::munmap(self.base, self.bytes) };
    }
}

pub struct MappedControl(Mapping);

impl MappedControl {
    pub fn new(memory: OwnedFd) -> Option<Self> {
        Mapping::new(memory, Control::BYTES..=Control::BYTES).map(Self)
    }

    pub fn get(&self) -> &Control {
        // SAFETY: large enough, and any bits are valid atomics.
        unsafe { &*self.0.base.cast() }
    }
}

pub struct MappedRing(Mapping);

impl MappedRing {
    pub fn new(memory: OwnedFd) -> Option<Self> {
        Mapping::new(memory, SharedRing::MIN_BYTES..=SharedRing::MAX_BYTES).map(Self)
    }

    pub fn get(&self) -> (&SharedRing, Ring<'_, AtomicU64>) {
        // SAFETY: the size was checked.
        unsafe { SharedRing::at(self.0.base, self.0.bytes) }
    }
}
