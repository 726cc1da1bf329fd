//! The program's parent. It adopts orphans, so it knows when the whole tree has ended, and it
//! shares the launcher's process group, so it knows which signals the program got by itself.

use crate::daemon::{close_all_but, wait_readable};
use crate::signals::{self, Inherited};
use gputrace_formats::Ending;
use nix::sys::signal::{Signal, kill};
use nix::unistd::{self, Pid};
use rustix::process::{WaitOptions, wait};
use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::{net::UnixStream, process::CommandExt};
use std::process::Command;
use std::time::{Duration, Instant};

/// A signal that reaches both the launcher and the keeper within this time was sent to all.
const SAME_SIGNAL: Duration = Duration::from_millis(30);

/// What the keeper tells the launcher and the recorder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum News {
    Started,
    NotStarted {
        errno: i32,
    },
    Ended(Ending),
    /// Every descendant has ended too.
    AllEnded,
}

impl News {
    fn send(self, mut to: &UnixStream) {
        let (tag, value) = match self {
            News::Started => (0, 0),
            News::NotStarted { errno } => (1, errno),
            News::Ended(Ending::Exited(code)) => (2, code),
            News::Ended(Ending::Signalled(signal)) => (3, signal),
            News::AllEnded => (4, 0),
        };
        let _ = to.write_all(&[tag, value as u8]);
    }

    /// `None` once the keeper has gone.
    pub fn receive(mut from: &UnixStream) -> Option<News> {
        let mut bytes = [0; 2];
        from.read_exact(&mut bytes).ok()?;
        let value = bytes[1].into();
        [
            News::Started,
            News::NotStarted { errno: value },
            News::Ended(Ending::Exited(value)),
            News::Ended(Ending::Signalled(value)),
            News::AllEnded,
        ]
        .get(usize::from(bytes[0]))
        .copied()
    }
}

pub fn keep(
    mut command: Command,
    inherited: Inherited,
    launcher: &UnixStream,
    recorder: &UnixStream,
) {
    let mut start = || {
        let watched = signals::FORWARDED.into_iter().chain([
            Signal::SIGCHLD,
            Signal::SIGTSTP,
            Signal::SIGTTIN,
            Signal::SIGTTOU,
        ]);
        let signals = signals::receive(watched)?;
        let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
        // SAFETY: the closure only changes signal dispositions and the mask.
        let child = unsafe { command.pre_exec(move || inherited.restore()) }.spawn()?;
        io::Result::Ok((signals, Pid::from_raw(child.id() as i32)))
    };
    let (signals, program) = match start() {
        Ok(started) => started,
        Err(error) => {
            return News::NotStarted { errno: error.raw_os_error().unwrap_or(libc::EINVAL) }
                .send(launcher);
        }
    };
    News::Started.send(launcher);
    close_all_but(&[launcher.as_fd(), recorder.as_fd(), signals.as_fd()]);

    let mut keeper = Keeper {
        program: Some(program),
        launcher_pid: Some(unistd::getppid()),
        seen: HashMap::new(),
        asked: Vec::new(),
    };
    loop {
        let watched = [signals.as_fd(), launcher.as_fd()];
        let watched = &watched[..1 + usize::from(keeper.launcher_pid.is_some())];
        let ready = wait_readable(watched, (!keeper.asked.is_empty()).then_some(SAME_SIGNAL / 4));
        keeper.seen.extend(signals::pending(&signals).map(|signal| (signal, Instant::now())));
        if ready.get(1) == Some(&true) {
            keeper.hear(launcher);
        }
        keeper.forward();
        if !keeper.reap(|news| [recorder, launcher].into_iter().for_each(|to| news.send(to))) {
            return;
        }
    }
}

struct Keeper {
    program: Option<Pid>,
    launcher_pid: Option<Pid>,
    /// When each signal last reached this process.
    seen: HashMap<Signal, Instant>,
    /// Signals that reached the launcher.
    asked: Vec<(Signal, Instant)>,
}

impl Keeper {
    fn hear(&mut self, mut launcher: &UnixStream) {
        let mut number = [0];
        match launcher.read(&mut number) {
            Ok(1) => self.asked.extend(
                Signal::try_from(i32::from(number[0])).map(|signal| (signal, Instant::now())),
            ),
            _ => self.launcher_pid = None,
        }
    }

    fn reached_group(&self, signal: Signal, when: Instant) -> bool {
        self.seen.get(&signal).is_some_and(|seen| when.duration_since(*seen) < 10 * SAME_SIGNAL)
    }

    fn forward(&mut self) {
        while let Some((signal, when)) =
            self.asked.first().copied().filter(|(_, when)| when.elapsed() >= SAME_SIGNAL)
        {
            self.asked.remove(0);
            if let Some(program) = self.program
                && !(self.reached_group(signal, when)
                    && unistd::getpgid(Some(program)) == Ok(unistd::getpgrp()))
            {
                let _ = kill(program, signal);
            }
        }
    }

    /// Returns whether any descendant is left.
    fn reap(&mut self, tell: impl Fn(News)) -> bool {
        loop {
            let (pid, status) = match wait(WaitOptions::NOHANG | WaitOptions::UNTRACED) {
                Ok(Some(changed)) => changed,
                Ok(None) => return true,
                Err(_) => {
                    tell(News::AllEnded);
                    return false;
                }
            };
            if self.program != Some(Pid::from_raw(pid.as_raw_pid())) {
                continue;
            }
            if let Some(ending) = status
                .exit_status()
                .map(Ending::Exited)
                .or(status.terminating_signal().map(Ending::Signalled))
            {
                self.program = None;
                tell(News::Ended(ending));
            } else if let (Some(libc::SIGTSTP), Some(launcher)) =
                (status.stopping_signal(), self.launcher_pid)
                && !self.reached_group(Signal::SIGTSTP, Instant::now())
            {
                // The program suspended itself, and the shell watches only the launcher.
                let _ = kill(launcher, Signal::SIGTSTP);
            }
        }
    }
}
