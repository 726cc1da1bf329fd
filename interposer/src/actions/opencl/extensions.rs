//! Hooks extension functions as the program looks them up.

use crate::critical::Guarded;
use crate::hook::{Frame, Hook, Island};
use crate::{process, sys};
use alloc::{collections::BTreeMap, vec};
use core::ffi::CStr;
use gputrace_apis::{Api, FunctionId, Release};
use gputrace_ring::{Fact, Obstacle, Untraced};

static WRAPPERS: Guarded<BTreeMap<(usize, FunctionId), usize>> = Guarded::new(BTreeMap::new());

/// Hands the program a hooked stand-in. Patching is no option: other threads may be running the
/// driver's code, and it often serves a core function too.
pub fn wrap(frame: &mut Frame, name: u8) {
    let (address, library) = (frame.rax as usize, frame.hook().library.clone());
    if address == 0 || library.contains(&address) || library.contains(&frame.return_address()) {
        return;
    }
    // SAFETY: the lookup has just found a function by this name.
    let name = unsafe { CStr::from_ptr(frame.argument(name) as _) }.to_bytes();
    let wrapper = match gputrace_tables::find(Api::OpenCl, name, Release::default()) {
        Some(function) => {
            let Some(hook) = Hook::new(function, library) else {
                return;
            };
            WRAPPERS.with(|wrappers| {
                let wrapper = wrappers
                    .get(&(address, function))
                    .copied()
                    .or_else(|| Island::wrap(address, hook));
                wrappers.insert((address, function), wrapper.ok_or(Obstacle::PatchingForbidden)?);
                wrapper.ok_or(Obstacle::PatchingForbidden)
            })
        }
        None => Err(Obstacle::UnknownFunction),
    };
    match wrapper {
        Ok(wrapper) => frame.rax = wrapper as u64,
        Err(obstacle) => process::tell(vec![Fact::Untraced(Untraced {
            library: "OpenCL extensions".into(),
            obstacle,
            functions: vec![sys::text(name)],
        })]),
    }
}
