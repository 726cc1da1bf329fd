//! Keeps the recording going through an `exec`, even where a launcher replaces the environment.
//!
//! This runs in `vfork` and `posix_spawn` children: no lock, no heap, little stack.

mod mend;
mod program;

use crate::environment::{Environment, value_of};
use crate::{discover, hook, link, memory, process};
use alloc::{ffi::CString, format};
use core::ffi::{CStr, c_char, c_int};
use core::mem::transmute;
use core::sync::atomic::Ordering;
use gputrace_ring::Session;
use mend::Entries;
use program::accepts_preload;
use rustix::fd::BorrowedFd;
use rustix::fs::{self, Access, AtFlags};
use rustix::path::DecInt;
use spin::Once;

type Arguments = *const *const c_char;
type Variables = *mut *const c_char;
type Execve = unsafe extern "C" fn(*const c_char, Arguments, Variables) -> c_int;
type Execveat = unsafe extern "C" fn(c_int, *const c_char, Arguments, Variables, c_int) -> c_int;
type Fexecve = unsafe extern "C" fn(c_int, Arguments, Variables) -> c_int;

static OURS: Once<Entries> = Once::new();
// The trampolines, which behave as the functions did.
static EXECVE: Once<usize> = Once::new();
static EXECVEAT: Once<usize> = Once::new();
static FEXECVE: Once<usize> = Once::new();

/// Patches libc's own functions, which `execvp`, `system` and `posix_spawn` all end in.
pub fn watch() {
    let session = format!("{}={}", Session::VARIABLE, process::session().encode());
    let (Some(library), Ok(session)) = (discover::own_path(), CString::new(session)) else {
        return;
    };
    let nvtx = CString::new([Session::NVTX_VARIABLE.as_bytes(), b"=", library.to_bytes()].concat())
        .unwrap_or_default();
    OURS.call_once(|| Entries { library, session, nvtx });
    for (name, handler, original) in [
        (c"execve", execve as Execve as usize, &EXECVE),
        (c"execveat", execveat as Execveat as usize, &EXECVEAT),
        (c"fexecve", fexecve as Fexecve as usize, &FEXECVE),
    ] {
        let target = discover::libc_function(name);
        if let Some(trampoline) = target.and_then(|target| hook::redirect(target, handler)) {
            original.call_once(|| trampoline);
        }
    }
}

unsafe extern "C" fn execve(
    path: *const c_char,
    arguments: Arguments,
    variables: Variables,
) -> c_int {
    // SAFETY: the program's own arguments, with an environment as valid as its own.
    unsafe {
        let original = transmute::<usize, Execve>(*EXECVE.wait());
        follow(libc::AT_FDCWD, path, variables, &|variables| original(path, arguments, variables))
    }
}

unsafe extern "C" fn execveat(
    folder: c_int,
    path: *const c_char,
    arguments: Arguments,
    variables: Variables,
    flags: c_int,
) -> c_int {
    // SAFETY: as in `execve`.
    unsafe {
        let original = transmute::<usize, Execveat>(*EXECVEAT.wait());
        follow(folder, path, variables, &|variables| {
            original(folder, path, arguments, variables, flags)
        })
    }
}

unsafe extern "C" fn fexecve(file: c_int, arguments: Arguments, variables: Variables) -> c_int {
    // SAFETY: as in `execve`.
    unsafe {
        let original = transmute::<usize, Fexecve>(*FEXECVE.wait());
        let run = |variables| original(file, arguments, variables);
        // Unlike the others, it refuses a null environment.
        if variables.is_null() {
            run(variables)
        } else {
            follow(file, c"".as_ptr(), variables, &run)
        }
    }
}

/// Calls `run` with the environment that the program at `path` in `folder` should get.
///
/// # Safety
/// The contract of `execveat`.
unsafe fn follow(
    folder: c_int,
    path: *const c_char,
    variables: Variables,
    run: &dyn Fn(Variables) -> c_int,
) -> c_int {
    if (folder < 0 && folder != libc::AT_FDCWD)
        || !memory::is_readable(path as usize)
        || !(variables.is_null() || memory::is_readable(variables as usize))
    {
        return run(variables);
    }
    let mut space = [0; 32];
    // SAFETY: the caller's promise. A descriptor that is closed only makes calls fail.
    let (folder, path, environment) = unsafe {
        let path = Some(CStr::from_ptr(path)).filter(|path| !path.is_empty());
        let path = path.unwrap_or_else(|| path_of_descriptor(folder, &mut space));
        (BorrowedFd::borrow_raw(folder), path, Environment::new(variables))
    };
    let ours = OURS.wait();
    let given_session = environment.get(Session::VARIABLE);
    // Another value is a recording of the child's own, or a wish not to be traced.
    if given_session.is_some_and(|_| given_session != value_of(&ours.session, Session::VARIABLE))
        || fs::accessat(folder, path, Access::EXEC_OK, AtFlags::empty()).is_err()
    {
        return run(variables);
    }
    let traceable = accepts_preload(folder, path)
        && fs::access(ours.library, Access::READ_OK).is_ok()
        && !link::is_recorder_gone(process::session());
    let preloaded = mend::libraries(&environment).any(|library| library == ours.library.to_bytes());
    let untraced_children = &process::control().untraced_children;
    untraced_children.fetch_add(u64::from(!traceable), Ordering::Relaxed);
    let failure = if traceable == preloaded && (given_session.is_some() || !traceable) {
        run(variables)
    } else {
        mend::with_mended(&environment, ours, traceable, run)
    };
    untraced_children.fetch_sub(u64::from(!traceable), Ordering::Relaxed);
    failure
}

fn path_of_descriptor(descriptor: c_int, zeros: &mut [u8; 32]) -> &CStr {
    let number = DecInt::new(descriptor);
    let text = b"/proc/self/fd/".iter().chain(number.as_bytes());
    zeros.iter_mut().zip(text).for_each(|(to, from)| *to = *from);
    CStr::from_bytes_until_nul(zeros).unwrap_or_default()
}
