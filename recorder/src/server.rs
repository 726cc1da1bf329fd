//! The recorder process: it admits traced processes and ends when the last of them has.

use crate::daemon::{self, wait_readable};
use crate::drain::{Drain, FLUSH_INTERVAL};
use crate::inbox::Inbox;
use crate::keeper::News;
use crate::output::Output;
use crate::processes::Processes;
use crate::sink::{Item, Sink};
use crate::timebase::{Moment, Timebase, best_clock};
use crate::{FlightRecorder, Options, host, signals};
use gputrace_formats::{Event, Run};
use gputrace_ring::{Gate, Session, monotonic_ns};
use nix::sys::signal::Signal;
use rustix::process::{Resource, Rlimit};
use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::{fd::AsFd, unix::net::UnixStream};
use std::time::{Duration, Instant};

/// The recorder's last words after a whole trace. Anything else is the reason why not.
pub const ALL_WELL: &str = "\n";
const TICK: Duration = Duration::from_millis(100);
/// With no keeper to ask, this is how long a last process's child gets to announce itself.
const LINGER: Duration = Duration::from_millis(500);
const SYNC_INTERVAL: Duration = Duration::from_secs(10);

pub struct Server {
    session: Session,
    inbox: Inbox,
    origin: Moment,
    command: Vec<String>,
    flight: Option<FlightRecorder>,
}

impl Server {
    pub fn bind<'a>(
        options: &Options,
        command: impl Iterator<Item = &'a OsStr>,
    ) -> io::Result<Server> {
        let (mut name, mut token) = ([0; 8], [0; 16]);
        for random in [&mut name[..], &mut token[..]] {
            rustix::rand::getrandom(random, rustix::rand::GetRandomFlags::empty())?;
        }
        let origin = Moment::now(options.clock.unwrap_or_else(best_clock));
        let session = Session {
            tables: gputrace_tables::FINGERPRINT,
            socket: format!("gputrace-{:016x}", u64::from_le_bytes(name)),
            uid: rustix::process::geteuid().as_raw(),
            token,
            clock: origin.clock,
            started_ns: origin.monotonic_ns,
            filter: options.filter.clone(),
        };
        let command = command.map(|word| word.to_string_lossy().into_owned()).collect();
        Ok(Server {
            inbox: Inbox::bind(&session.socket, token)?,
            session,
            origin,
            command,
            flight: options.flight_recorder,
        })
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    /// Returns the stream on which the recorder will say its last words.
    pub fn spawn(self, output: Output, keeper: Option<UnixStream>) -> io::Result<UnixStream> {
        let (from_recorder, mut to_launcher) = UnixStream::pair()?;
        daemon::spawn(daemon::RECORDER_NAME, move || {
            let _ = rustix::process::setsid();
            let own = [output.file.as_fd(), to_launcher.as_fd()];
            daemon::close_all_but(
                &self
                    .inbox
                    .descriptors()
                    .chain(own)
                    .chain(keeper.as_ref().map(AsFd::as_fd))
                    .collect::<Vec<_>>(),
            );
            let words = self
                .record(output, keeper)
                .map_or_else(|error| error.to_string(), |()| ALL_WELL.to_owned());
            let _ = to_launcher.write_all(words.as_bytes());
        })?;
        Ok(from_recorder)
    }

    fn describe(&self) -> Run {
        Run {
            gputrace_version: env!("CARGO_PKG_VERSION").to_owned(),
            command: self.command.clone(),
            host: host::name(),
            boot_id: host::boot_id(),
            rank: host::rank(),
            environment: host::kept_environment(),
            clock: self.session.clock,
            filter: self.session.filter.clone(),
            flight_recorder_bytes: self.flight.map(|flight| flight.bytes),
            recorder_pid: std::process::id(),
        }
    }

    fn record(mut self, output: Output, mut keeper: Option<UnixStream>) -> io::Result<()> {
        // A scheduler ends a job by signalling all of it. We stay for the program's last calls.
        let signals = signals::receive(signals::FORWARDED)?;
        signals::set_ignored(Signal::SIGXFSZ, true);
        let most_files = rustix::process::getrlimit(Resource::Nofile).maximum;
        let _ = rustix::process::setrlimit(
            Resource::Nofile,
            Rlimit { current: most_files, maximum: most_files },
        );

        output.begin()?;
        let (sink, writer) = Sink::start(output.file, self.flight)?;
        sink.event(Event::Began(self.describe().into()));
        sink.event(Event::Processor(host::processor()));
        let timebase = Timebase::measure(self.origin);
        sink.event(Event::Synced(timebase.sync()));
        sink.send(Item::Flush);
        let mut all = Processes::new(sink, timebase);

        let (mut needed_at, mut flushed_at, mut synced_at) =
            (Instant::now(), Instant::now(), Instant::now());
        let (mut tree_ended, mut saving) = (false, false);
        while !writer.is_finished()
            && !tree_ended
            && (needed_at.elapsed() < LINGER
                || (!all.has_seen_any() && needed_at.elapsed() < 20 * LINGER))
        {
            let handles: Vec<_> = all
                .live
                .iter()
                .filter_map(|(image, traced)| Some((*image, traced.handle.as_ref()?.as_fd())))
                .collect();
            let watched = keeper
                .iter()
                .map(AsFd::as_fd)
                .chain(handles.iter().map(|(_, handle)| *handle))
                .chain(self.inbox.descriptors())
                .chain([signals.as_fd()]);
            let timeout = if saving { TICK / 20 } else { self.until_window_changes().min(TICK) };
            let mut ready = wait_readable(&watched.collect::<Vec<_>>(), Some(timeout)).into_iter();
            let news = keeper.as_ref().filter(|_| ready.next() == Some(true)).map(News::receive);
            let mut ended: Vec<u64> = handles
                .iter()
                .zip(ready)
                .filter(|(_, ready)| *ready)
                .map(|((image, _), _)| *image)
                .collect();
            ended.extend(
                all.live.iter().filter(|(_, traced)| traced.is_missing()).map(|(image, _)| *image),
            );

            // After the deaths were noted, so that everything the dead sent is here.
            while let Some(letter) = self.inbox.next() {
                all.admit(letter);
            }
            ended.into_iter().for_each(|image| all.end(image));
            match news {
                Some(Some(News::Ended(ending))) => all.sink.event(Event::CommandEnded(ending)),
                Some(Some(News::AllEnded)) => tree_ended = true,
                Some(None) => keeper = None,
                _ => {}
            }
            if keeper.is_some() || !all.live.is_empty() {
                needed_at = Instant::now();
            }
            all.set_gate(Gate::OutsideWindow, self.session.is_outside_window(monotonic_ns()));

            if signals::pending(&signals).count() != 0 {
                all.drains().for_each(Drain::flush);
                saving = true;
            } else if saving && all.drains().all(Drain::is_flushed) {
                all.sink.send(Item::Save);
                saving = false;
            }
            if has_passed(&mut synced_at, SYNC_INTERVAL) {
                all.sink.event(Event::Synced(timebase.sync()));
            }
            if has_passed(&mut flushed_at, FLUSH_INTERVAL) {
                all.tidy();
            }
        }
        all.finish();
        writer
            .join()
            .unwrap_or_else(|_| Err(io::Error::other("the thread that writes it panicked")))
    }

    fn until_window_changes(&self) -> Duration {
        let opens_ns = self.session.started_ns.saturating_add(self.session.filter.delay_ns);
        let edges = [
            Some(opens_ns),
            self.session.filter.duration_ns.map(|duration| opens_ns.saturating_add(duration)),
        ];
        edges
            .into_iter()
            .flatten()
            .find_map(|edge| edge.checked_sub(monotonic_ns()))
            .map_or(Duration::MAX, Duration::from_nanos)
    }
}

fn has_passed(since: &mut Instant, interval: Duration) -> bool {
    (since.elapsed() >= interval).then(|| *since = Instant::now()).is_some()
}
