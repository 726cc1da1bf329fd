//! Reading the program's memory without faulting, and without a signal handler.

use crate::sys::{self, PAGE};

/// Asks the kernel. An invalid `how` makes the call fail either way, but only after it has
/// read the set, so the error tells the two apart. No sandbox filters this call.
pub fn is_readable(address: usize) -> bool {
    let page = address & !(PAGE - 1);
    // SAFETY: the call changes nothing.
    page != 0
        && unsafe { sys::call(libc::SYS_rt_sigprocmask, [usize::MAX, page, 0, 8]) }
            == -(libc::EINVAL as isize)
}

/// Pages that were readable when last asked about. All zeros is an empty cache.
pub struct PageCache([usize; 256]);

impl PageCache {
    pub const fn new() -> Self {
        PageCache([0; 256])
    }

    /// A page may have been unmapped since it was cached. So the cache is only `trusted` for the
    /// pointers of a call that has just succeeded: the real function has used them.
    #[inline(always)]
    pub fn covers(&mut self, address: usize, bytes: usize, trusted: bool) -> bool {
        (trusted && self.holds(address, bytes)) || self.ask_kernel(address, bytes, trusted)
    }

    /// Whether the bytes lie within one cached page.
    #[inline(always)]
    pub fn holds(&self, address: usize, bytes: usize) -> bool {
        let last_byte = address | (PAGE - 1);
        self.0[address / PAGE % self.0.len()] == last_byte && bytes <= last_byte - address + 1
    }

    #[cold]
    fn ask_kernel(&mut self, address: usize, bytes: usize, trusted: bool) -> bool {
        let Some(end) = address.checked_add(bytes) else {
            return false;
        };
        (address / PAGE..end.div_ceil(PAGE)).all(|page| {
            let last_byte = page * PAGE + (PAGE - 1);
            let entry = &mut self.0[page % 256];
            if !trusted || *entry != last_byte {
                *entry = if is_readable(last_byte) { last_byte } else { 0 };
            }
            *entry != 0
        })
    }

    /// An integer of at most eight bytes.
    #[inline(always)]
    pub fn integer(&mut self, address: usize, bytes: usize, trusted: bool) -> Option<u64> {
        // SAFETY: just checked.
        self.covers(address, bytes, trusted).then(|| unsafe { load(address, bytes) })
    }

    /// The number of elements ahead of the first that starts with zeros, up to `most`.
    pub fn count_until_zero(
        &mut self,
        address: usize,
        stride: usize,
        most: usize,
        trusted: bool,
    ) -> Option<usize> {
        let mut checked_until = address;
        for index in 0..most {
            let (element, key) = (address + index * stride, stride.min(8));
            if element.checked_add(key)? > checked_until {
                self.covers(element, key, trusted).then_some(())?;
                checked_until = (element + key).next_multiple_of(PAGE);
            }
            // SAFETY: checked up to `checked_until`.
            if unsafe { load(element, key) } == 0 {
                return Some(index);
            }
        }
        Some(most)
    }
}

/// Loads up to eight bytes and not one more. It avoids `memcpy`, which a sanitizer intercepts.
///
/// # Safety
/// The bytes are readable.
#[inline(always)]
pub unsafe fn load(address: usize, bytes: usize) -> u64 {
    // SAFETY: the caller's promise.
    unsafe {
        if bytes == 4 {
            (address as *const u32).read_unaligned().into()
        } else if bytes == 8 {
            (address as *const u64).read_unaligned()
        } else {
            (0..bytes).fold(0, |word, at| {
                word | u64::from(((address + at) as *const u8).read_volatile()) << (8 * at)
            })
        }
    }
}
