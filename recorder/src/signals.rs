//! The signal state that gputrace was started with, which is the program's by right.

use nix::sys::signal::{self, SigHandler, SigSet, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};

/// What a user or a scheduler sends to a job, and gputrace passes on.
pub const FORWARDED: [Signal; 7] = [
    Signal::SIGHUP,
    Signal::SIGINT,
    Signal::SIGQUIT,
    Signal::SIGTERM,
    Signal::SIGUSR1,
    Signal::SIGUSR2,
    Signal::SIGALRM,
];

static PIPE_WAS_IGNORED: AtomicBool = AtomicBool::new(false);

/// Rust's runtime ignores SIGPIPE before `main`, so this looks earlier.
#[used]
#[unsafe(link_section = ".init_array")]
static LOOK_BEFORE_MAIN: extern "C" fn() = {
    extern "C" fn look() {
        PIPE_WAS_IGNORED.store(set_ignored(Signal::SIGPIPE, true), Ordering::Relaxed);
    }
    look
};

/// Returns whether it was ignored before.
pub fn set_ignored(which: Signal, ignored: bool) -> bool {
    // SAFETY: neither disposition runs any code.
    unsafe { signal::signal(which, if ignored { SigHandler::SigIgn } else { SigHandler::SigDfl }) }
        .is_ok_and(|old| matches!(old, SigHandler::SigIgn))
}

#[derive(Clone, Copy)]
pub struct Inherited {
    mask: SigSet,
    child_was_ignored: bool,
}

impl Inherited {
    /// From here on children can be waited for.
    pub fn take() -> io::Result<Inherited> {
        Ok(Inherited {
            mask: SigSet::thread_get_mask()?,
            child_was_ignored: set_ignored(Signal::SIGCHLD, false),
        })
    }

    pub fn restore(&self) -> io::Result<()> {
        set_ignored(Signal::SIGPIPE, PIPE_WAS_IGNORED.load(Ordering::Relaxed));
        set_ignored(Signal::SIGCHLD, self.child_was_ignored);
        Ok(self.mask.thread_set_mask()?)
    }
}

/// Blocks these signals and delivers them through a descriptor instead.
pub fn receive(signals: impl IntoIterator<Item = Signal>) -> io::Result<SignalFd> {
    let set = SigSet::from_iter(signals);
    set.thread_block()?;
    Ok(SignalFd::with_flags(&set, SfdFlags::SFD_CLOEXEC | SfdFlags::SFD_NONBLOCK)?)
}

pub fn pending(signals: &SignalFd) -> impl Iterator<Item = Signal> {
    std::iter::from_fn(|| signals.read_signal().ok()?)
        .filter_map(|info| Signal::try_from(info.ssi_signo as i32).ok())
}

/// Ends this process as the program ended, without a core dump of its own.
pub fn die_of(signal: i32) -> ! {
    let _ = rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
    let _ = SigSet::empty().thread_set_mask();
    // SAFETY: the default disposition runs no code. Not through `nix`, which lacks real-time signals.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
    std::process::exit(128 + signal)
}
