//! Takes the terminal, runs the viewer on it, and gives it back whatever happens.

use crate::input::Input;
use crate::viewer::{Options, Viewer};
use gputrace_analyzer::TraceSet;
use ratatui::backend::{Backend, ClearType, TerminaBackend};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::termios::{self, OptionalActions, Termios};
use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGSTOP, SIGTERM, SIGTSTP, SIGWINCH};
use signal_hook::iterator::backend::SignalDelivery;
use signal_hook::iterator::exfiltrator::SignalOnly;
use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};
use std::time::{Duration, Instant};
use termina::PlatformTerminal;

/// The other screen, no cursor, no wrapping, and reports of clicks and drags.
const ENTER: &[u8] = b"\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?1002h\x1b[?1006h";
const LEAVE: &[u8] = b"\x1b[0m\x1b[?1006l\x1b[?1002l\x1b[?7h\x1b[?25h\x1b[?1049l";
/// A terminal that knows these shows a frame all at once.
const BEGIN_FRAME: &[u8] = b"\x1b[?2026h";
const END_FRAME: &[u8] = b"\x1b[?2026l";
const CAUGHT: [i32; 7] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGCONT, SIGWINCH];
const PATIENCE: Duration = Duration::from_millis(5);
const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };

/// How to give the terminal back, while it is taken. A panic on any thread does so.
static TAKEN: Mutex<Option<(File, Termios, Stopper)>> = Mutex::new(None);

fn taken() -> MutexGuard<'static, Option<(File, Termios, Stopper)>> {
    TAKEN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn give_back() -> Option<Stopper> {
    let (mut screen, modes, stopper) = taken().take()?;
    let _ = screen.write_all(LEAVE);
    // Flushing drops any mouse report that the shell would otherwise be typed.
    let _ = termios::tcsetattr(&screen, OptionalActions::Flush, &modes);
    Some(stopper)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Quit,
    /// Ctrl-C, for which the terminal sent no signal.
    Interrupted,
    Signalled(i32),
}

/// Ends a viewer from another thread.
#[derive(Clone)]
pub struct Stopper(Arc<(AtomicBool, UnixStream)>);

impl Stopper {
    pub fn stop(&self) {
        self.0.0.store(true, Ordering::Release);
        self.wake();
    }

    fn wake(&self) {
        let _ = (&self.0.1).write(&[0]);
    }
}

pub struct Terminal {
    backend: TerminaBackend<PlatformTerminal>,
    keyboard: File,
    screen: File,
    shown: Buffer,
    wakes: UnixStream,
    pub stopper: Stopper,
    signals: SignalDelivery<UnixStream, SignalOnly>,
}

/// The stream if it is a terminal, and otherwise the process's own terminal.
fn terminal_for(stream: impl AsFd + IsTerminal) -> io::Result<File> {
    match stream.is_terminal() {
        true => Ok(stream.as_fd().try_clone_to_owned()?.into()),
        false => File::options().read(true).write(true).open("/dev/tty"),
    }
}

impl Terminal {
    /// Changes nothing on the screen yet.
    pub fn open() -> io::Result<Terminal> {
        let ((wakes, waker), (heard, told)) = (UnixStream::pair()?, UnixStream::pair()?);
        [&wakes, &waker].into_iter().try_for_each(|end| end.set_nonblocking(true))?;
        Ok(Terminal {
            backend: TerminaBackend::new(PlatformTerminal::new()?),
            keyboard: terminal_for(io::stdin())?,
            screen: terminal_for(io::stdout())?,
            shown: Buffer::default(),
            wakes,
            stopper: Stopper(Arc::new((AtomicBool::new(false), waker))),
            signals: SignalDelivery::with_pipe(heard, told, SignalOnly, CAUGHT)?,
        })
    }

    pub fn enter(&mut self) -> io::Result<()> {
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            let report = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |panic| {
                let stopper = give_back();
                report(panic);
                stopper.inspect(Stopper::stop);
            }));
        });
        // In the background this stops until the shell has put its own modes away.
        termios::tcdrain(&self.screen)?;
        let mut modes = termios::tcgetattr(&self.screen)?;
        let original = (self.screen.try_clone()?, modes.clone(), self.stopper.clone());
        taken().get_or_insert(original);
        modes.make_raw();
        termios::tcsetattr(&self.screen, OptionalActions::Now, &modes)?;
        self.shown = Buffer::default();
        self.screen.write_all(ENTER)
    }

    fn show(&mut self, viewer: &mut Viewer, since: Instant) -> io::Result<()> {
        let size = self.backend.size().unwrap_or((80, 24).into());
        let mut frame = Buffer::empty(Rect::new(0, 0, size.width, size.height));
        viewer.draw(&mut frame, since, PATIENCE);
        let is_resized = self.shown.area != frame.area;
        if is_resized {
            self.shown = Buffer::empty(frame.area);
        }
        let (changes, still_taken) = (self.shown.diff(&frame), taken());
        // After a panic the frame would be drawn over its message.
        if still_taken.is_none() {
            return Err(io::Error::other("the viewer failed; please report the message above"));
        }
        if !changes.is_empty() {
            self.backend.write_all(BEGIN_FRAME)?;
            if is_resized {
                self.backend.clear_region(ClearType::All)?;
            }
            self.backend.draw(changes.into_iter())?;
            self.backend.write_all(END_FRAME)?;
            Backend::flush(&mut self.backend)?;
        }
        self.shown = frame;
        Ok(())
    }

    /// Sleeps until something happens. Returns what was typed, or `None` if the terminal is gone.
    fn wait(&mut self, ticks: bool) -> io::Result<Option<Vec<u8>>> {
        let sources = [self.keyboard.as_fd(), self.wakes.as_fd(), self.signals.get_read().as_fd()];
        let mut polled = sources.map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN));
        match rustix::event::poll(&mut polled, ticks.then_some(&TICK)) {
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        let (has_input, mut bytes) = (!polled[0].revents().is_empty(), [0; 4096]);
        while self.wakes.read(&mut bytes).is_ok_and(|count| count > 0) {}
        Ok(match has_input.then(|| self.keyboard.read(&mut bytes)) {
            None => Some(Vec::new()),
            Some(Ok(0) | Err(_)) => None,
            Some(Ok(count)) => Some(bytes[..count].into()),
        })
    }

    fn suspend(&mut self) -> io::Result<()> {
        give_back();
        signal_hook::low_level::raise(SIGSTOP)?;
        self.enter()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        give_back();
        // Handlers cannot be removed, and without this would go on swallowing their signals.
        for signal in CAUGHT {
            let always = Arc::new(AtomicBool::new(true));
            let _ = signal_hook::flag::register_conditional_default(signal, always);
        }
    }
}

pub fn run(mut terminal: Terminal, set: TraceSet, options: Options) -> io::Result<Exit> {
    let (stopper, mut parser) = (terminal.stopper.clone(), termina::Parser::default());
    crate::system::return_large_buffers();
    terminal.enter()?;
    let (mut viewer, mut since) =
        (Viewer::new(set, options, move || stopper.wake()), Instant::now());
    loop {
        terminal.show(&mut viewer, since)?;
        if terminal.stopper.0.0.load(Ordering::Acquire) {
            return Ok(Exit::Quit);
        }
        let Some(typed) = terminal.wait(viewer.needs_ticks())? else {
            return Ok(Exit::Signalled(SIGHUP));
        };
        since = Instant::now();
        for signal in terminal.signals.pending() {
            match signal {
                SIGWINCH => terminal.shown = Buffer::default(),
                SIGCONT => terminal.enter()?,
                SIGTSTP => terminal.suspend()?,
                fatal => return Ok(Exit::Signalled(fatal)),
            }
        }
        parser.parse(&typed, false);
        let inputs = std::iter::from_fn(|| parser.pop()).flat_map(Input::of);
        for (index, input) in inputs.enumerate() {
            // Keys that come at once mean what they would one by one, so each sees its screen.
            if index > 0 && !matches!(input, Input::Drag(_)) {
                viewer.draw(&mut Buffer::empty(terminal.shown.area), since, PATIENCE);
            }
            match input {
                Input::Control('c') => return Ok(Exit::Interrupted),
                Input::Control('l') => terminal.shown = Buffer::default(),
                // To the whole job, as the terminal would have sent it.
                Input::Control('z') => {
                    rustix::process::kill_current_process_group(rustix::process::Signal::TSTP)?
                }
                _ if !viewer.handle(input) => return Ok(Exit::Quit),
                _ => {}
            }
        }
    }
}
