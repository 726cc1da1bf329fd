//! Runs a command under a recording.
//!
//! The recorder is a process of its own, in its own session, so whatever kills the job (even a
//! SIGKILL to its process group) leaves someone to finish the trace.

use crate::daemon::{self, wait_readable};
use crate::keeper::{self, News};
use crate::output::{Output, OutputError};
use crate::server::Server;
use crate::signals::{self, Inherited};
use crate::{Hindrance, Options};
use gputrace_formats::Ending;
use gputrace_ring::Session;
use nix::sys::signalfd::SignalFd;
use std::ffi::{OsStr, OsString};
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

/// How long descendants may outlive the command before they are left to the recorder alone.
const STRAGGLERS: Duration = Duration::from_secs(2);

#[derive(Debug, thiserror::Error)]
pub enum LaunchError {
    #[error(transparent)]
    Output(#[from] OutputError),
    #[error("cannot run {}: {cause}", program.display())]
    NotStarted { program: OsString, cause: io::Error },
    #[error("cannot start recording: {0}")]
    System(#[from] io::Error),
}

pub struct Launch<'a> {
    pub program: &'a OsStr,
    pub arguments: &'a [OsString],
    pub library: &'a Path,
    pub options: &'a Options,
    /// Whether to wait for descendants that outlive the command, however long they take.
    pub wait_for_all: bool,
}

pub struct Finished {
    pub path: PathBuf,
    pub ending: Ending,
    pub hindrance: Option<Hindrance>,
    /// Descendants are still running, and still being recorded.
    pub goes_on: bool,
    /// Why the recorder stopped early.
    pub failure: Option<String>,
}

impl Launch<'_> {
    /// Must be called before any thread is started.
    pub fn run(&self) -> Result<Finished, LaunchError> {
        self.run_and(|_| ())
    }

    /// `started` is given the trace's path once the program is running, and may start threads.
    pub fn run_and(&self, started: impl FnOnce(&Path)) -> Result<Finished, LaunchError> {
        let inherited = Inherited::take()?;
        let signals = signals::receive(signals::FORWARDED)?;
        let hindrance = Hindrance::of(self.program);
        let words =
            [self.program].into_iter().chain(self.arguments.iter().map(OsString::as_os_str));
        let server = Server::bind(self.options, words)?;
        let output =
            Output::open(self.options.output.as_deref(), self.program, std::process::id(), true)?;

        let command = self.command(server.session(), hindrance);
        let (keeper, for_recorder) = match self.start_keeper(command, inherited) {
            Ok(started) => started,
            Err(error) => {
                output.abandon();
                return Err(error);
            }
        };
        let path = output.path.clone();
        // The program is running by now, so it is seen to its end whatever else fails.
        let _ = output.begin();
        let recorder = server.spawn(output, Some(for_recorder));
        started(&path);
        let ending = see_to_end(&keeper, &signals)?;
        let patience = (!self.wait_for_all).then_some(STRAGGLERS);
        let goes_on = !wait_readable(&[keeper.as_fd(), signals.as_fd()], patience)[0];
        let failure = match recorder {
            Ok(recorder) => last_words(recorder, &signals, goes_on),
            Err(error) => Some(error.to_string()),
        };
        inherited.restore()?;
        Ok(Finished { path, ending, hindrance, goes_on, failure })
    }

    fn command(&self, session: &Session, hindrance: Option<Hindrance>) -> Command {
        let mut command = Command::new(self.program);
        command.args(self.arguments);
        // These loaders would complain. The other kinds may still start programs that we can trace.
        if !matches!(hindrance, Some(Hindrance::ThirtyTwoBit | Hindrance::ForeignLibc)) {
            // After the user's own, which keep their precedence.
            command.env("LD_PRELOAD", appended("LD_PRELOAD", self.library.as_os_str()));
            command.env(Session::VARIABLE, session.encode());
            if std::env::var_os(Session::NVTX_VARIABLE).is_none() {
                command.env(Session::NVTX_VARIABLE, self.library);
            }
            // The library's own default for this loses to a program that defines defaults too.
            command
                .env("ASAN_OPTIONS", appended("ASAN_OPTIONS", "verify_asan_link_order=0".as_ref()));
        }
        command
    }

    fn start_keeper(
        &self,
        command: Command,
        inherited: Inherited,
    ) -> Result<(UnixStream, UnixStream), LaunchError> {
        let ((keeper, to_launcher), (for_recorder, to_recorder)) =
            (UnixStream::pair()?, UnixStream::pair()?);
        daemon::spawn(c"gtrace-keeper", || {
            keeper::keep(command, inherited, &to_launcher, &to_recorder)
        })?;
        drop((to_launcher, to_recorder));
        match News::receive(&keeper) {
            Some(News::Started) => Ok((keeper, for_recorder)),
            Some(News::NotStarted { errno }) => Err(LaunchError::NotStarted {
                program: self.program.into(),
                cause: io::Error::from_raw_os_error(errno),
            }),
            _ => Err(io::Error::other("its helper process died").into()),
        }
    }
}

fn appended(variable: &str, item: &OsStr) -> OsString {
    let before = std::env::var_os(variable).filter(|list| !list.is_empty());
    before.iter().map(OsString::as_os_str).chain([item]).collect::<Vec<_>>().join(":".as_ref())
}

fn see_to_end(mut keeper: &UnixStream, signals: &SignalFd) -> io::Result<Ending> {
    loop {
        let ready = wait_readable(&[keeper.as_fd(), signals.as_fd()], None);
        for signal in signals::pending(signals) {
            let _ = keeper.write_all(&[signal as u8]);
        }
        match ready[0].then(|| News::receive(keeper)) {
            Some(Some(News::Ended(ending))) => return Ok(ending),
            Some(None) => {
                return Err(io::Error::other(
                    "the helper process that watches the program was killed",
                ));
            }
            _ => {}
        }
    }
}

/// Waits for the recorder to finish, unless it is to go on or the user loses patience.
fn last_words(mut recorder: UnixStream, signals: &SignalFd, goes_on: bool) -> Option<String> {
    // A second Ctrl-C or SIGTERM for the program is no reason to stop waiting at once.
    let mut ended =
        wait_readable(&[recorder.as_fd()], Some(if goes_on { Duration::ZERO } else { STRAGGLERS }))
            [0];
    signals::pending(signals).for_each(drop);
    if !ended && !goes_on {
        ended = wait_readable(&[recorder.as_fd(), signals.as_fd()], None)[0];
    }
    let mut words = String::new();
    ended.then(|| recorder.read_to_string(&mut words))?.ok()?;
    match words.as_str() {
        crate::server::ALL_WELL => None,
        "" => Some("the recorder was killed".to_owned()),
        _ => Some(words),
    }
}

/// Starts a recorder for a program that is already starting, and returns the session to join.
pub fn serve_unlaunched(command: &[OsString], options: &Options) -> Result<Session, LaunchError> {
    let server = Server::bind(options, command.iter().map(OsString::as_os_str))?;
    let session = server.session().clone();
    let program_pid = std::os::unix::process::parent_id();
    // A service restarts with the same settings, and its last trace may be the one that matters.
    let output = Output::open(options.output.as_deref(), "".as_ref(), program_pid, false)?;
    server.spawn(output, None)?;
    Ok(session)
}
