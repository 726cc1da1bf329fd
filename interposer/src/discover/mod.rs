//! Learns of libraries from the dynamic loader, and hooks the GPU functions in them.

mod install;
mod loaded;
mod release;
mod symbols;

use crate::critical::Guarded;
use crate::hook::{self, Island, Target};
use crate::{actions, process, sys};
use alloc::{collections::BTreeMap, string::String, vec, vec::Vec};
use core::{ffi::CStr, ops::Range};
use gputrace_ring::{Fact, Obstacle, Untraced};
use loaded::Loaded;

/// By the address of each object's dynamic section. Dropping an entry frees its hooks.
static KNOWN: Guarded<BTreeMap<usize, Known>> = Guarded::new(BTreeMap::new());

/// What other threads may need of an object. Only the loader's thread can walk its list.
struct Known {
    code: Range<usize>,
    mapped: Range<usize>,
    /// The address of `.eh_frame_hdr`.
    frame_index: Option<usize>,
    soname: Vec<u8>,
    path: String,
    _hooks: Vec<Island>,
}

impl Known {
    fn new(object: &Loaded, facts: &mut Vec<Fact>) -> Known {
        facts.extend(object.describe().map(Fact::Module));
        let frames =
            object.segments().iter().find(|segment| segment.p_type == libc::PT_GNU_EH_FRAME);
        Known {
            code: object.code().unwrap_or_default(),
            mapped: object.span(libc::PF_R).unwrap_or_default(),
            frame_index: frames.map(|segment| object.bias() + segment.p_vaddr as usize),
            soname: object.soname().to_vec(),
            path: sys::text(object.path().to_bytes()),
            _hooks: install::hook_all(object, facts),
        }
    }
}

/// The loader calls `r_brk` whenever its list changes. We redirect those calls and leave the
/// function alone, because a debugger keeps a breakpoint there.
pub fn start() {
    scan();
    let notify = loaded::notify_address();
    let loader_code =
        loaded::all().find_map(|object| object.code().filter(|code| code.contains(&notify)));
    let sites =
        loader_code.map(|code| hook::retarget_calls(code, notify, on_change as *const () as usize));
    let obstacle = match sites {
        Some(Ok(1..)) => return,
        Some(Err(refusal)) if install::obstacle(refusal) == Obstacle::PatchingForbidden => {
            Obstacle::PatchingForbidden
        }
        _ => Obstacle::LoaderUnwatched,
    };
    let library = sys::text(sys::read_link(c"/proc/self/exe").unwrap_or_default().to_bytes());
    process::tell(vec![Fact::Untraced(Untraced { library, obstacle, functions: Vec::new() })]);
}

extern "C" fn on_change() {
    if loaded::is_consistent() {
        scan();
    }
    // SAFETY: the function that the loader meant to call.
    unsafe { core::mem::transmute::<usize, extern "C" fn()>(loaded::notify_address())() }
}

/// New libraries are mapped by now, and their constructors have not run.
fn scan() {
    KNOWN.with(|known| {
        let (mut before, mut facts) = (core::mem::take(known), Vec::new());
        for object in loaded::all() {
            known.entry(object.key()).or_insert_with(|| {
                before.remove(&object.key()).unwrap_or_else(|| Known::new(&object, &mut facts))
            });
        }
        for gone in before.values() {
            actions::library_unloaded(&gone.code);
            hook::forget_rules();
        }
        process::tell(facts);
    });
}

/// The `.eh_frame_hdr` of the object that holds `address`, and all of that object's memory.
pub fn frame_index(address: usize) -> Option<(usize, Range<usize>)> {
    KNOWN.with(|known| {
        known
            .values()
            .find(|object| object.code.contains(&address))
            .and_then(|object| Some((object.frame_index?, object.mapped.clone())))
    })
}

/// The loaded libraries whose soname starts so.
pub fn paths_of(soname: &[u8]) -> Vec<String> {
    KNOWN.with(|known| {
        known
            .values()
            .filter(|object| object.soname.starts_with(soname))
            .map(|object| object.path.clone())
            .collect()
    })
}

fn holding(address: usize) -> Option<Loaded> {
    loaded::all().find(|object| object.code().is_some_and(|code| code.contains(&address)))
}

/// This library, as `LD_PRELOAD` names it.
pub fn own_path() -> Option<&'static CStr> {
    holding(start as *const () as usize).map(|object| object.name())
}

/// The function itself, whatever other libraries interpose on its name.
pub fn libc_function(name: &CStr) -> Option<Target> {
    loaded::all().find(|object| object.soname() == b"libc.so.6")?.export(name.to_bytes())
}
