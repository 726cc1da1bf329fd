//! OpenCL's extension functions and platform versions.

use crate::critical::Guarded;
use crate::hook::{Frame, Hook, Island, tls};
use crate::{process, sys};
use alloc::{collections::BTreeMap, string::String, vec, vec::Vec};
use core::ffi::{CStr, c_void};
use core::ptr;
use gputrace_apis::{Api, FunctionId, Release, plan::Slot};
use gputrace_ring::{Fact, Obstacle, Untraced};

const PLATFORM_VERSION: u32 = 0x0901;
const PLATFORM_NAME: u32 = 0x0902;

type GetPlatformIds = unsafe extern "C" fn(u32, *mut usize, *mut u32) -> i32;
type GetInfo = unsafe extern "C" fn(usize, u32, usize, *mut c_void, *mut usize) -> i32;

/// The loaders whose platforms are not described yet, with the two functions that do it.
static UNDESCRIBED: Guarded<BTreeMap<usize, (usize, usize)>> = Guarded::new(BTreeMap::new());
static WRAPPERS: Guarded<BTreeMap<(usize, FunctionId), usize>> = Guarded::new(BTreeMap::new());

pub fn loader_loaded<'a>(library: usize, functions: impl Iterator<Item = (&'a [u8], usize)>) {
    let functions: BTreeMap<_, _> = functions.collect();
    if let (Some(list), Some(info)) = (
        functions.get(&b"clGetPlatformIDs"[..]),
        functions.get(&b"clGetPlatformInfo"[..]),
    ) {
        UNDESCRIBED.with(|loaders| loaders.insert(library, (*list, *info)));
    }
}

pub fn describe_platforms(frame: &Frame) {
    // The loader's own calls come while it is still initialising.
    if frame
        .hook()
        .library
        .contains(&(frame.get(Slot::RETURN_ADDRESS) as usize))
    {
        return;
    }
    let Some((list, info)) =
        UNDESCRIBED.with(|loaders| loaders.remove(&frame.hook().library.start))
    else {
        return;
    };
    // SAFETY: the loader's own functions, called as the specification says.
    let facts = tls::unrecorded(|| unsafe {
        let (list, info) = (
            core::mem::transmute::<usize, GetPlatformIds>(list),
            core::mem::transmute::<usize, GetInfo>(info),
        );
        let (mut platforms, mut count) = (vec![0; 64], 0);
        list(platforms.len() as u32, platforms.as_mut_ptr(), &mut count);
        let text = |platform: usize, what: u32| -> String {
            let mut bytes = vec![0u8; 1024];
            info(
                platform,
                what,
                bytes.len() - 1,
                bytes.as_mut_ptr().cast(),
                ptr::null_mut(),
            );
            sys::text(CStr::from_ptr(bytes.as_ptr().cast()).to_bytes())
        };
        let platforms = platforms.into_iter().take(count as usize);
        platforms
            .map(|platform| Fact::Platform {
                name: text(platform, PLATFORM_NAME),
                version: text(platform, PLATFORM_VERSION),
            })
            .collect::<Vec<_>>()
    });
    process::tell(facts);
}

/// Hands the program a hooked stand-in. Patching is no option: other threads may be running the
/// driver's code, and it often serves a core function too.
pub fn wrap_extension(frame: &mut Frame, name_register: u8) {
    let (address, library) = (frame.rax as usize, frame.hook().library.clone());
    if address == 0
        || library.contains(&address)
        || library.contains(&(frame.get(Slot::RETURN_ADDRESS) as usize))
    {
        return;
    }
    // SAFETY: the lookup has just found a function by this name.
    let name = unsafe { CStr::from_ptr(frame.get(Slot::integer(name_register)) as _) }.to_bytes();
    let wrapper = match gputrace_tables::find(Api::OpenCl, name, Release::default()) {
        Some(function) => {
            let Some(hook) = Hook::new(function, library) else {
                return;
            };
            WRAPPERS
                .with(|wrappers| {
                    let wrapper = wrappers
                        .get(&(address, function))
                        .copied()
                        .or_else(|| Island::wrap(address, hook))?;
                    wrappers.insert((address, function), wrapper);
                    Some(wrapper)
                })
                .ok_or(Obstacle::PatchingForbidden)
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
