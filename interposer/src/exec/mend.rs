//! Puts this library and the session into a child's environment, or takes them out.

use crate::environment::{Environment, value_of};
use crate::sys;
use alloc::ffi::CString;
use core::ffi::{CStr, c_char, c_int};
use gputrace_ring::Session;

const PRELOAD: &str = "LD_PRELOAD";

/// An environment that needs more is built in mapped memory, which a `vfork` parent keeps.
const STACK_WORDS: usize = 512;

/// What a child needs to join the recording.
pub struct Entries {
    pub library: &'static CStr,
    /// With its variable's name.
    pub session: CString,
    pub nvtx: CString,
}

pub fn libraries(environment: &Environment) -> impl Iterator<Item = &[u8]> {
    let list = environment
        .entries()
        .filter_map(|entry| value_of(entry, PRELOAD))
        .last()
        .unwrap_or_default();
    list.split(|byte| matches!(byte, b':' | b' ')).filter(|library| !library.is_empty())
}

/// Calls `run` with a copy of `environment` in which we are preloaded, or not.
#[inline(never)]
pub fn with_mended(
    environment: &Environment,
    ours: &Entries,
    preload: bool,
    run: impl FnOnce(*mut *const c_char) -> c_int,
) -> c_int {
    let own_library = ours.library.to_bytes();
    let wanted = || {
        libraries(environment)
            .filter(|library| *library != own_library)
            .chain(preload.then_some(own_library))
    };
    let list = || {
        wanted()
            .enumerate()
            .flat_map(|(index, library)| (index > 0).then_some(&b':').into_iter().chain(library))
    };
    let preload_entry = || PRELOAD.as_bytes().iter().chain(b"=").chain(list()).chain(b"\0");
    let pointer_words = environment.entries().count() + 4;
    let words = pointer_words + preload_entry().count().div_ceil(8);

    let mut on_stack = [0usize; STACK_WORDS];
    let space = if words <= STACK_WORDS {
        Some(on_stack.as_mut_ptr())
    } else {
        sys::map_zeros(words * 8).map(|pages| pages.cast())
    };
    let Some(space) = space else {
        return run(environment.as_ptr().cast_mut());
    };
    let is_replaced =
        |entry: &CStr| value_of(entry, PRELOAD).or(value_of(entry, Session::VARIABLE)).is_some();
    // SAFETY: `space` is zeroed, and long enough for the pointers, their null and the text.
    unsafe {
        let text = space.add(pointer_words).cast::<u8>();
        preload_entry().enumerate().for_each(|(index, byte)| *text.add(index) = *byte);
        let kept = environment.entries().filter(|entry| !is_replaced(entry)).map(CStr::as_ptr);
        let added = [
            list().next().map(|_| text.cast_const().cast()),
            preload.then(|| ours.session.as_ptr()),
            (preload && environment.get(Session::NVTX_VARIABLE).is_none())
                .then(|| ours.nvtx.as_ptr()),
        ];
        kept.chain(added.into_iter().flatten())
            .enumerate()
            .for_each(|(index, entry)| *space.add(index) = entry as usize);
    }
    run(space.cast())
}
