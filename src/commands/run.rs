//! `gputrace run`: records a command and sums it up.

use super::view::live::Live;
use crate::recording::{self, Recording};
use crate::text::{self, Align, Table, count, counted, notes, say, time};
use gputrace_analyzer::{By, CallTotals, Member, TraceSet, without_parameters};
use gputrace_formats::{Ending, Obstacle, spans::Track};
use gputrace_recorder::{Finished, Launch, LaunchError};
use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

const OWN_FAILURE: u8 = 125;
const CANNOT_RUN: u8 = 126;
const NOT_FOUND: u8 = 127;
const SUMMARY_ROWS: usize = 8;
const DEVICE_ROWS: usize = 4;
const KERNEL_NAME_CHARS: usize = 70;

/// Record a command and its children, print a summary, and exit as the command did
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  gputrace run ./app --size 4096\n  gputrace run --exclude cudaGetDevice --delay 30s --duration 5s python train.py\n  mpirun -n 4 gputrace run -o job.%r.gtrace ./app"
)]
pub struct Run {
    /// The trace file; %h is the host, %r the rank and %p the pid [default: a free name after the command]
    #[arg(short, long, value_name = "FILE")]
    output: Option<OsString>,
    /// Print no summary, only what makes the trace incomplete
    #[arg(short, long)]
    quiet: bool,
    /// Wait for processes that outlive the command, instead of recording them in the background
    #[arg(long)]
    wait: bool,
    /// Watch the recording in the viewer; the program's output is printed when you leave it
    #[arg(long)]
    live: bool,
    #[arg(value_name = "CMD", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    recording: Recording,
}

impl Run {
    pub fn run(self) -> ExitCode {
        let options = self.recording.options(self.output);
        let mut live = match self.live.then(Live::prepare).transpose() {
            Ok(live) => live,
            Err(error) => return fail(OWN_FAILURE, format_args!("{error:#}")),
        };
        let launch = |library| {
            Launch {
                program: &self.command[0],
                arguments: &self.command[1..],
                library,
                options: &options,
                wait_for_all: self.wait,
            }
            .run_and(|trace| live.iter_mut().for_each(|live| live.start(trace)))
        };
        let library = recording::library();
        let launched = library.as_deref().map(launch);
        if let Some(live) = live {
            live.finish(launched.iter().flatten().next().map(|finished| finished.ending));
        }
        let finished = match launched {
            Ok(Ok(finished)) => finished,
            Ok(Err(error)) => return fail(exit_code(&error), error),
            Err(error) => return fail(OWN_FAILURE, error),
        };
        if let Some(hindrance) = finished.hindrance {
            say(format_args!("{} was not traced: it {hindrance}", self.command[0].display()));
        }
        if let Some(failure) = &finished.failure {
            say(format_args!("{} is incomplete: {failure}", finished.path.display()));
        }
        if finished.goes_on {
            say(format_args!(
                "children of the command are still running; {} grows until they end (--wait waits for them)",
                finished.path.display()
            ));
        } else if let Ok(member) = Member::open(&finished.path, Duration::ZERO) {
            let _ = sum_up(&TraceSet::new(vec![member]), &finished, self.quiet);
        }
        match finished.ending {
            Ending::Exited(code) => (code as u8).into(),
            Ending::Signalled(signal) => gputrace_recorder::die_of(signal),
        }
    }
}

fn fail(code: u8, error: impl std::fmt::Display) -> ExitCode {
    say(error);
    code.into()
}

fn exit_code(error: &LaunchError) -> u8 {
    match error {
        LaunchError::NotStarted { cause, .. } if cause.kind() == io::ErrorKind::NotFound => {
            NOT_FOUND
        }
        LaunchError::NotStarted { .. } => CANNOT_RUN,
        _ => OWN_FAILURE,
    }
}

fn sum_up(set: &TraceSet, finished: &Finished, quiet: bool) -> io::Result<()> {
    let mut overview = set.overview();
    // Every driver has private exports. One that was called has a note of its own.
    overview.untraced.retain(|part| part.obstacle != Obstacle::UnknownFunction);
    if quiet {
        notes::caveats(set, &overview).into_iter().for_each(say);
        return Ok(());
    }
    let (totals, path) = (set.call_totals(), finished.path.display());
    let sum = |of: fn(&CallTotals) -> u64| totals.iter().map(of).sum::<u64>();
    if totals.is_empty() {
        say(format_args!(
            "no GPU calls were recorded in {path}: {}",
            notes::why_no_calls(set, &overview)
        ));
    } else {
        let failed = Some(sum(|row| row.errors))
            .filter(|errors| *errors > 0)
            .map(|errors| format!(" ({} failed)", count(errors)));
        let size = text::bytes(set.members[0].trace.bytes);
        say(format_args!(
            "{}{} in {}, written to {path} ({size})",
            counted(sum(|row| row.count), "call"),
            failed.unwrap_or_default(),
            time(overview.duration_ns)
        ));
        write_top(set, &totals)?;
    }
    for row in totals.iter().filter(|row| row.unfinished > 0) {
        say(format_args!("{} to {} never returned", counted(row.unfinished, "call"), row.name));
    }
    notes::all(set, &overview).into_iter().for_each(say);
    super::check::summary::lines(set, overview.duration_ns).into_iter().for_each(say);
    if !totals.is_empty() {
        say(format_args!(
            "see more with `gputrace view {}`, or with `report` or `dump`",
            text::command_line(&[path.to_string()])
        ));
    }
    Ok(())
}

fn write_top(set: &TraceSet, totals: &[CallTotals]) -> io::Result<()> {
    let mut table = Table::new(&[
        ("total", Align::Right),
        ("calls", Align::Right),
        ("errors", Align::Right),
        ("max", Align::Right),
        ("function", Align::Left),
    ]);
    for row in totals.iter().take(SUMMARY_ROWS) {
        table.row([
            time(row.total_ns),
            count(row.count),
            count(row.errors),
            time(row.max_ns),
            row.name.to_owned(),
        ]);
    }
    // In one write, so that the ranks of a job do not interleave their lines.
    let mut lines = Vec::new();
    table.write(&mut lines)?;
    if set.blocks(Track::Device).next().is_some() {
        device_table(set).write(&mut lines)?;
    }
    io::stderr().write_all(&lines)
}

fn device_table(set: &TraceSet) -> Table {
    let [total, times, max] = ["total", "count", "max"].map(|title| (title, Align::Right));
    let mut table = Table::new(&[total, times, max, ("on the device", Align::Left)]);
    for (name, work) in set.everything().groups(Track::Device, By::Name).iter().take(DEVICE_ROWS) {
        let (name, latency) = (name.to_string(), work.latencies.distribution());
        let name = without_parameters(&name);
        let cut = name.char_indices().nth(KERNEL_NAME_CHARS);
        let name = cut.map_or(name.to_owned(), |(at, _)| format!("{}...", &name[..at]));
        table.row([time(latency.total_ns), count(work.count), time(latency.max_ns), name]);
    }
    table
}
