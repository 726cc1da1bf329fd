//! Starts a recorder for a program that was given `LD_PRELOAD` and an output name by hand.

use crate::environment::{Environment, value_of};
use crate::{discover, sys};
use alloc::{boxed::Box, ffi::CString, vec::Vec};
use core::ffi::{CStr, c_char};
use core::ptr;
use gputrace_ring::Session;
use rustix::fd::{AsRawFd, OwnedFd};
use rustix::pipe::{PipeFlags, pipe_with};
use rustix::process::{Pid, WaitOptions, waitpid};

/// On success the session takes the output variable's place, so children join this recording.
pub fn start_recorder(environment: &Environment, arguments: *const *const c_char) {
    if environment.get(Session::OUTPUT_VARIABLE).is_none_or(<[u8]>::is_empty) {
        return;
    }
    // SAFETY: `argv` has the shape of `envp`, and is only read.
    let arguments = unsafe { Environment::new(arguments.cast_mut()) };
    match ask_for_session(environment, &arguments) {
        Some(entry) => {
            environment.replace(Session::OUTPUT_VARIABLE, Box::leak(entry.into_boxed_c_str()))
        }
        None => sys::warn(
            "this process is not traced: its recorder did not start (is `gputrace` on PATH?)",
        ),
    }
}

fn ask_for_session(environment: &Environment, arguments: &Environment) -> Option<CString> {
    let (answers, output) = pipe_with(PipeFlags::CLOEXEC).ok()?;
    let words = [c"gputrace", c"__serve", c"--"].into_iter().chain(arguments.entries());
    let variables = environment.entries().filter(|entry| value_of(entry, "LD_PRELOAD").is_none());
    let child = spawn(&candidates(environment), &pointers(words), &pointers(variables), output)?;

    let mut entry = [Session::VARIABLE.as_bytes(), b"="].concat();
    let mut piece = [0; 512];
    while let Ok(read @ 1..) = rustix::io::read(&answers, &mut piece[..]) {
        entry.extend(&piece[..read]);
    }
    let _ = waitpid(Some(child), WaitOptions::empty());
    Session::decode(entry.get(Session::VARIABLE.len() + 1..)?)?;
    CString::new(entry).ok()
}

/// The link that `gputrace lib` leaves beside this library, then `PATH`.
fn candidates(environment: &Environment) -> Vec<CString> {
    let library = discover::own_path().unwrap_or_default().to_bytes();
    let beside = memchr::memrchr(b'/', library).map(|slash| &library[..slash]);
    let on_path = environment.get("PATH").unwrap_or_default().split(|byte| *byte == b':');
    let folders = beside.into_iter().chain(on_path).filter(|folder| !folder.is_empty());
    folders.filter_map(|folder| CString::new([folder, b"/gputrace"].concat()).ok()).collect()
}

fn pointers<'a>(strings: impl Iterator<Item = &'a CStr>) -> Vec<*const c_char> {
    strings.map(CStr::as_ptr).chain([ptr::null()]).collect()
}

/// Runs the first of `programs` that starts, with `output` as its stdout.
fn spawn(
    programs: &[CString],
    arguments: &[*const c_char],
    variables: &[*const c_char],
    output: OwnedFd,
) -> Option<Pid> {
    // SAFETY: there is one thread so far, and the child only makes system calls.
    unsafe {
        let child = sys::call(libc::SYS_fork, []);
        if child != 0 {
            return Pid::from_raw(child.max(0) as i32);
        }
        sys::swap_signal_mask(0);
        sys::call(libc::SYS_dup2, [output.as_raw_fd() as usize, 1]);
        sys::call(libc::SYS_fcntl, [1, libc::F_SETFD as usize, 0]);
        for program in programs {
            sys::call(
                libc::SYS_execve,
                [
                    program.as_ptr() as usize,
                    arguments.as_ptr() as usize,
                    variables.as_ptr() as usize,
                ],
            );
        }
        sys::call(libc::SYS_exit_group, [127]);
    }
    None
}
