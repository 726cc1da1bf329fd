//! Helper processes: forked from the launcher, and holding nothing of the program's.

use gputrace_formats::Run;
use nix::unistd::{ForkResult, fork};
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::{Pid, Signal};
use std::ffi::CStr;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::time::Duration;
use std::{fs, io};

/// Runs `work` in a child process. The caller has no other threads.
pub fn spawn(name: &CStr, work: impl FnOnce()) -> io::Result<()> {
    // SAFETY: with one thread, the child may do anything.
    if let ForkResult::Child = unsafe { fork() }? {
        // So that `pkill gputrace` means the launcher.
        let _ = rustix::thread::set_name(name);
        let panicked = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).is_err();
        // SAFETY: leaving without the destructors of the parent's values is the point.
        unsafe { libc::_exit(panicked.into()) }
    }
    Ok(())
}

/// Closes all descriptors but `kept`: a pipe's reader waits for everyone who holds it.
pub fn close_all_but(kept: &[BorrowedFd]) {
    let open: Vec<i32> = fs::read_dir("/proc/self/fd")
        .into_iter()
        .flatten()
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .collect();
    for descriptor in open
        .into_iter()
        .filter(|open| *open > 2 && !kept.iter().any(|kept| kept.as_raw_fd() == *open))
    {
        // SAFETY: their owners are in frames that this process never returns to.
        unsafe { libc::close(descriptor) };
    }
    if let Ok(null) = fs::File::options().read(true).write(true).open("/dev/null") {
        let _ = (
            rustix::stdio::dup2_stdin(&null),
            rustix::stdio::dup2_stdout(&null),
            rustix::stdio::dup2_stderr(&null),
        );
    }
}

/// Waits until one of the descriptors can be read or has ended, and says which.
pub fn wait_readable(descriptors: &[BorrowedFd], timeout: Option<Duration>) -> Vec<bool> {
    let mut polled: Vec<_> =
        descriptors.iter().map(|descriptor| PollFd::new(descriptor, PollFlags::IN)).collect();
    let _ = rustix::event::poll(
        &mut polled,
        timeout.and_then(|timeout| Timespec::try_from(timeout).ok()).as_ref(),
    );
    polled.iter().map(|one| !one.revents().is_empty()).collect()
}

pub const RECORDER_NAME: &CStr = c"gtrace-recorder";

/// Asks the running flight recorder of `run` to save what it holds.
pub fn request_save(run: &Run) -> io::Result<()> {
    let name = fs::read(format!("/proc/{}/comm", run.recorder_pid)).unwrap_or_default();
    match Pid::from_raw(i32::try_from(run.recorder_pid).unwrap_or(0)) {
        Some(pid)
            if run.boot_id == crate::host::boot_id()
                && name.trim_ascii_end() == RECORDER_NAME.to_bytes() =>
        {
            Ok(rustix::process::kill_process(pid, Signal::USR1)?)
        }
        _ => Err(io::Error::other("its recorder is not running on this machine")),
    }
}
