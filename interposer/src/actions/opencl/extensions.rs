//! Hooks extension functions as the program looks them up.

use crate::actions::Unknown;
use crate::critical::Guarded;
use crate::hook::{Frame, Hook, Island};
use crate::{process, sys};
use alloc::{collections::BTreeMap, vec, vec::Vec};
use core::ffi::CStr;
use gputrace_apis::{Api, Release};
use gputrace_ring::{Fact, Obstacle, Untraced};

const LIBRARY: &str = "OpenCL extensions";

/// By the driver's function and its name.
static WRAPPERS: Guarded<BTreeMap<(usize, Vec<u8>), usize>> = Guarded::new(BTreeMap::new());

/// These gained parameters while `cl_khr_command_buffer` was provisional, and drivers have either form.
fn has_two_signatures(name: &[u8]) -> bool {
    let prefixes =
        ["clCommandBarrier", "clCommandCopy", "clCommandFill", "clUpdateMutableCommands"];
    prefixes.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
}

/// Hands the program a hooked stand-in. Patching is no option: other threads may be running the
/// driver's code, and it often serves a core function too.
pub fn wrap(frame: &mut Frame, name: u8) {
    let (address, library) = (frame.rax as usize, frame.hook().library.clone());
    if address == 0 || library.contains(&address) || library.contains(&frame.return_address()) {
        return;
    }
    // SAFETY: the lookup has just found a function by this name.
    let name = unsafe { CStr::from_ptr(frame.argument(name) as _) }.to_bytes();
    let key = (address, name.to_vec());
    if let Some(wrapper) = WRAPPERS.with(|wrappers| wrappers.get(&key).copied()) {
        frame.rax = wrapper as u64;
        return;
    }
    let known = gputrace_tables::find(Api::OpenCl, name, Release::default());
    let hook = match known.filter(|_| !has_two_signatures(name)) {
        Some(function) => Hook::new(function, library),
        None => {
            report(Obstacle::UnknownFunction, name);
            Unknown::new(&LIBRARY.into(), name).map(|it| Hook::unknown(Api::OpenCl, it, library))
        }
    };
    match hook.map(|hook| Island::wrap(address, hook)) {
        Some(Some(new)) => {
            frame.rax = WRAPPERS.with(|wrappers| *wrappers.entry(key).or_insert(new)) as u64
        }
        Some(None) => report(Obstacle::PatchingForbidden, name),
        None => {}
    }
}

fn report(obstacle: Obstacle, name: &[u8]) {
    let functions = vec![sys::text(name)];
    process::tell(vec![Fact::Untraced(Untraced { library: LIBRARY.into(), obstacle, functions })]);
}
