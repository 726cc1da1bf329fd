//! Keeps the recording going through `execve`, even where a launcher replaces the environment.
//!
//! This runs in `vfork` and `posix_spawn` children: no lock, no heap, little stack.

use crate::environment::{Environment, value_of};
use crate::{discover, hook, link, memory, process, sys};
use alloc::{ffi::CString, format};
use core::ffi::{CStr, c_char, c_int};
use core::sync::atomic::Ordering;
use gputrace_ring::Session;
use rustix::fs::{self, Access, Mode, OFlags};
use spin::Once;

const PRELOAD: &str = "LD_PRELOAD";

/// An environment that needs more is built in mapped memory, which a `vfork` parent keeps.
const STACK_WORDS: usize = 512;

type Execve =
    unsafe extern "C" fn(*const c_char, *const *const c_char, *const *const c_char) -> c_int;

struct Watch {
    original: Execve,
    library: &'static CStr,
    session_entry: CString,
}

static WATCH: Once<Watch> = Once::new();

/// Patches libc's own function, which `execvp`, `system` and `posix_spawn` all end in.
pub fn watch() {
    let Some(target) = discover::libc_function(c"execve") else {
        return;
    };
    let Some(library) = discover::own_path() else {
        return;
    };
    let Ok(session_entry) = CString::new(format!(
        "{}={}",
        Session::VARIABLE,
        process::session().encode()
    )) else {
        return;
    };
    if let Some(original) = hook::redirect(target, execve as *const () as usize) {
        // SAFETY: the trampoline behaves as the function did.
        WATCH.call_once(|| Watch {
            original: unsafe { core::mem::transmute::<usize, Execve>(original) },
            library,
            session_entry,
        });
    }
}

unsafe extern "C" fn execve(
    path: *const c_char,
    arguments: *const *const c_char,
    variables: *mut *const c_char,
) -> c_int {
    let watch = WATCH.wait();
    // SAFETY: the program's own arguments, with an environment as valid as its own.
    let run =
        |variables: *mut *const c_char| unsafe { (watch.original)(path, arguments, variables) };
    if !memory::is_readable(path as usize)
        || !(variables.is_null() || memory::is_readable(variables as usize))
    {
        return run(variables);
    }
    // SAFETY: the contract of `execve`.
    let (path, environment) = unsafe { (CStr::from_ptr(path), Environment::new(variables)) };
    let own_session = value_of(&watch.session_entry, Session::VARIABLE);
    let given_session = environment.get(Session::VARIABLE);
    // Another value is a recording of the child's own, or a wish not to be traced.
    if given_session.is_some_and(|_| given_session != own_session)
        || fs::access(path, Access::EXEC_OK).is_err()
    {
        return run(variables);
    }
    let traceable = is_traceable(path, watch.library);
    let preloaded = libraries(&environment).any(|library| library == watch.library.to_bytes());
    let untraced_children = &process::control().untraced_children;
    untraced_children.fetch_add(u64::from(!traceable), Ordering::Relaxed);
    let failure = if traceable == preloaded && (given_session.is_some() || !traceable) {
        run(variables)
    } else {
        with_mended(&environment, watch, traceable, run)
    };
    untraced_children.fetch_sub(u64::from(!traceable), Ordering::Relaxed);
    failure
}

/// Where it is not, the loader would complain on the child's stderr, or no recorder would answer.
fn is_traceable(program: &CStr, library: &CStr) -> bool {
    let mut start = [0; 5];
    if let Ok(file) = fs::open(
        program,
        OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NONBLOCK,
        Mode::empty(),
    ) {
        let _ = rustix::io::pread(file, &mut start[..], 0);
    }
    start != *b"\x7fELF\x01"
        && fs::access(library, Access::READ_OK).is_ok()
        && !link::is_recorder_gone(process::session())
}

fn libraries(environment: &Environment) -> impl Iterator<Item = &[u8]> {
    let list = environment
        .entries()
        .filter_map(|entry| value_of(entry, PRELOAD))
        .last()
        .unwrap_or_default();
    list.split(|byte| matches!(byte, b':' | b' '))
        .filter(|library| !library.is_empty())
}

/// Calls `run` with a copy of `environment` in which we are preloaded, or not.
#[inline(never)]
fn with_mended(
    environment: &Environment,
    watch: &Watch,
    preload: bool,
    run: impl FnOnce(*mut *const c_char) -> c_int,
) -> c_int {
    let ours = watch.library.to_bytes();
    let wanted = || {
        libraries(environment)
            .filter(|library| *library != ours)
            .chain(preload.then_some(ours))
    };
    let list = || {
        wanted()
            .enumerate()
            .flat_map(|(index, library)| (index > 0).then_some(&b':').into_iter().chain(library))
    };
    let preload_entry = || {
        PRELOAD
            .as_bytes()
            .iter()
            .chain(b"=")
            .chain(list())
            .chain(b"\0")
    };
    let pointer_words = environment.entries().count() + 3;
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
    let is_replaced = |entry: &CStr| {
        value_of(entry, PRELOAD)
            .or(value_of(entry, Session::VARIABLE))
            .is_some()
    };
    // SAFETY: `space` is zeroed, and long enough for the pointers, their null and the text.
    unsafe {
        let text = space.add(pointer_words).cast::<u8>();
        preload_entry()
            .enumerate()
            .for_each(|(index, byte)| *text.add(index) = *byte);
        let kept = environment
            .entries()
            .filter(|entry| !is_replaced(entry))
            .map(CStr::as_ptr);
        let added = [
            list().next().map(|_| text.cast_const().cast()),
            preload.then(|| watch.session_entry.as_ptr()),
        ];
        kept.chain(added.into_iter().flatten())
            .enumerate()
            .for_each(|(index, entry)| *space.add(index) = entry as usize);
    }
    run(space.cast())
}
