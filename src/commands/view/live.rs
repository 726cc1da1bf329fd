//! `gputrace run --live`: the viewer on a running program, which is kept off the terminal.
//!
//! The program writes to a terminal of its own, so that it flushes its lines as it otherwise
//! would. They are held in a file while the viewer is open, and then printed.

use super::{can_draw_on, options};
use crate::text::say;
use anyhow::{Context, Result, ensure};
use gputrace_analyzer::TraceSet;
use gputrace_formats::Ending;
use gputrace_tui::{Exit, Options, Stopper, Terminal};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::Signal;
use rustix::pty::{self, OpenptFlags};
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};
use rustix::termios::{self, OptionalActions};
use std::fs::File;
use std::io::{self, IsTerminal, PipeReader, PipeWriter, Read, Seek, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// How long the recorder may take to begin the file.
const FIRST_WRITE: Duration = Duration::from_secs(10);
/// More than a terminal holds, so that what was written before the program ended is all read.
const LAST_READS: usize = 64;

static PROGRAM_HAS_ENDED: AtomicBool = AtomicBool::new(false);

type Redirect = fn(&OwnedFd) -> rustix::io::Result<()>;

/// Where the program's output goes.
struct Sink {
    /// `None` once the terminal is free.
    held: Option<File>,
    terminal: File,
}

impl Sink {
    fn of(shared: &Mutex<Sink>) -> MutexGuard<'_, Sink> {
        shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take(&mut self, bytes: &[u8]) {
        // With a full disk, a spoilt screen is better than lost output.
        if self.held.as_mut().is_none_or(|held| held.write_all(bytes).is_err()) {
            let _ = self.terminal.write_all(bytes);
        }
    }

    fn release(&mut self) {
        if let Some(mut held) = self.held.take() {
            let _ = held.rewind().and_then(|()| io::copy(&mut held, &mut self.terminal));
        }
    }
}

/// Until it is started or dropped, the standard streams are the ones that the program is to have.
pub struct Live {
    diverted: Vec<(Redirect, OwnedFd)>,
    ready: Option<(Options, File, Sink, (PipeReader, PipeWriter))>,
    running: Option<Running>,
}

struct Running {
    stopper: Option<Stopper>,
    viewer: JoinHandle<()>,
    pump: JoinHandle<()>,
    /// Dropping it ends the pump.
    pumping: PipeWriter,
}

impl Live {
    /// Starts no thread.
    pub fn prepare() -> Result<Live> {
        let (stdin, stdout, stderr) = (io::stdin(), io::stdout(), io::stderr());
        let screen = [stdout.as_fd(), stderr.as_fd()].into_iter().find(|it| can_draw_on(*it));
        ensure!(
            screen.is_some() && (stdin.is_terminal() || File::open("/dev/tty").is_ok()),
            "--live needs a terminal; record without it, and `gputrace view` the trace from one meanwhile"
        );
        let (mut options, screen) = (options(None)?, screen.unwrap_or(stdout.as_fd()));
        let (outside, inside) =
            open_terminal(screen).context("cannot open a terminal for the program")?;
        let held = tempfile::tempfile().context("cannot keep the program's output")?;
        options.output = Some(held.try_clone()?);
        let sink = Sink { held: Some(held), terminal: screen.try_clone_to_owned()?.into() };
        let ready = Some((options, outside, sink, io::pipe()?));
        let mut live = Live { diverted: Vec::new(), ready, running: None };
        let nothing = File::open("/dev/null")?.into();
        let streams: [(BorrowedFd, Redirect, &OwnedFd); 3] = [
            (stdin.as_fd(), |to| dup2_stdin(to), &nothing),
            (stdout.as_fd(), |to| dup2_stdout(to), &inside),
            (stderr.as_fd(), |to| dup2_stderr(to), &inside),
        ];
        for (stream, redirect, to) in streams.into_iter().filter(|(it, ..)| it.is_terminal()) {
            live.diverted.push((redirect, stream.try_clone_to_owned()?));
            redirect(to)?;
        }
        Ok(live)
    }

    fn restore(&mut self) {
        self.diverted.drain(..).for_each(|(redirect, original)| _ = redirect(&original));
    }

    /// The program has been started, and `trace` is being written.
    pub fn start(&mut self, trace: &Path) {
        self.restore();
        let Some((options, outside, sink, (ended, pumping))) = self.ready.take() else {
            return;
        };
        let (sink, trace) = (Arc::new(Mutex::new(sink)), trace.to_owned());
        let (terminal, own_sink) = (Terminal::open(), Arc::clone(&sink));
        let stopper = terminal.as_ref().ok().map(|terminal| terminal.stopper.clone());
        let pump = thread::spawn(move || pump(outside, &ended, &own_sink));
        let viewer = thread::spawn(move || watch(terminal, trace, options, &sink));
        self.running = Some(Running { stopper, viewer, pump, pumping });
    }

    /// Waits until the user has left the viewer, unless the job was told to end.
    pub fn finish(mut self, ending: Option<Ending>) {
        let Some(Running { stopper, viewer, pump, pumping }) = self.running.take() else {
            return;
        };
        PROGRAM_HAS_ENDED.store(true, Ordering::Relaxed);
        let requests = [Signal::HUP, Signal::INT, Signal::QUIT, Signal::TERM];
        let requests = requests.map(|signal| Ending::Signalled(signal.as_raw()));
        if ending.is_none_or(|ending| requests.contains(&ending)) {
            stopper.inspect(Stopper::stop);
        }
        let _ = viewer.join();
        drop(pumping);
        let _ = pump.join();
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        self.restore();
    }
}

/// Its two ends. It is as large as the user's, and passes bytes on unchanged.
fn open_terminal(like: BorrowedFd) -> io::Result<(File, OwnedFd)> {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let outside = pty::openpt(flags)?;
    pty::unlockpt(&outside)?;
    let inside = pty::ioctl_tiocgptpeer(&outside, flags)?;
    let mut modes = termios::tcgetattr(&inside)?;
    modes.make_raw();
    termios::tcsetattr(&inside, OptionalActions::Now, &modes)?;
    termios::tcsetwinsize(&inside, termios::tcgetwinsize(like)?)?;
    Ok((outside.into(), inside))
}

fn pump(mut output: File, ended: &PipeReader, sink: &Mutex<Sink>) {
    let (mut bytes, mut reads_left) = ([0; 4096], LAST_READS);
    while reads_left > 0 {
        let mut polled = [PollFd::new(&output, PollFlags::IN), PollFd::new(ended, PollFlags::IN)];
        let _ = poll(&mut polled, None);
        let [has_output, has_ended] = polled.map(|source| !source.revents().is_empty());
        reads_left -= usize::from(has_ended);
        match has_output.then(|| output.read(&mut bytes)) {
            Some(Ok(count @ 1..)) => Sink::of(sink).take(&bytes[..count]),
            // Every writer has gone.
            Some(_) => return,
            None => {}
        }
    }
}

fn watch(terminal: io::Result<Terminal>, trace: PathBuf, options: Options, sink: &Mutex<Sink>) {
    let show = || -> Result<Exit> {
        let set = first_sight(trace)?;
        Ok(gputrace_tui::run(terminal?, set, options)?)
    };
    let exit = std::panic::catch_unwind(std::panic::AssertUnwindSafe(show));
    Sink::of(sink).release();
    match exit {
        // To the whole job, as the terminal would have sent it.
        Ok(Ok(Exit::Interrupted)) if !PROGRAM_HAS_ENDED.load(Ordering::Relaxed) => {
            _ = rustix::process::kill_current_process_group(Signal::INT)
        }
        Ok(Err(error)) => say(format_args!("the viewer has closed: {error:#}")),
        _ => {}
    }
}

/// The file is empty at first.
fn first_sight(trace: PathBuf) -> Result<TraceSet> {
    let (paths, began) = ([trace], std::time::Instant::now());
    loop {
        match TraceSet::open_within(&paths, Duration::ZERO) {
            Err(gputrace_analyzer::SetError::Open { .. }) if began.elapsed() < FIRST_WRITE => {
                thread::sleep(Duration::from_millis(20))
            }
            opened => return Ok(opened?),
        }
    }
}
