//! `gputrace view`: the terminal viewer.

pub mod live;

use crate::config::Config;
use anyhow::{Context, Result, ensure};
use gputrace_analyzer::TraceSet;
use gputrace_tui::{Colours, Exit, Look, Options, Terminal};
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Explore traces in the terminal: timeline, tables, calls and findings
#[derive(clap::Args)]
#[command(
    after_help = "Press ? for the keys. A trace that is still being recorded is followed as it grows.\n\nExamples:\n  gputrace view app.gtrace\n  gputrace view job.*.gtrace\n  gputrace run --live ./app"
)]
pub struct View {
    /// One trace, or several, such as the ranks of a job
    #[arg(value_name = "TRACE", required = true, value_hint = clap::ValueHint::FilePath)]
    traces: Vec<PathBuf>,
    /// Draw without Unicode [default: as the locale says]
    #[arg(long)]
    ascii: bool,
    /// Draw without colour, as NO_COLOR does
    #[arg(long = "no-color", alias = "no-colour")]
    no_colour: bool,
    /// Suppressions for the findings [default: the project's gputrace.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

fn can_draw_on(stream: impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

fn options(config: Option<&Path>) -> Result<Options> {
    let check = Config::load(config)?.check()?.options;
    Ok(Options { look: Look::of_environment(), check, output: None })
}

impl View {
    pub fn run(self) -> Result<()> {
        let mut options = options(self.config.as_deref())?;
        options.look.unicode &= !self.ascii;
        if self.no_colour {
            options.look.colours = Colours::None;
        }
        let set = TraceSet::open_within(&self.traces, Duration::ZERO)?;
        ensure!(
            can_draw_on(io::stdout()),
            "the viewer needs a terminal (over ssh, use `ssh -t`); `gputrace report`, `dump` and `check` print the same as text"
        );
        let terminal = Terminal::open().context("cannot use the terminal")?;
        if let Exit::Signalled(signal) = gputrace_tui::run(terminal, set, options)? {
            gputrace_recorder::die_of(signal);
        }
        Ok(())
    }
}
