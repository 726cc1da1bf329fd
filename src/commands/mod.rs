//! The subcommands, a file each.

mod baseline;
mod check;
mod diff;
mod doctor;
mod dump;
mod explain;
mod export;
mod gate;
mod manual;
mod report;
mod run;
mod save;
mod serve;
mod view;

use anyhow::Result;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    Run(run::Run),
    Report(report::Report),
    View(view::View),
    Dump(dump::Dump),
    Diff(diff::Diff),
    Baseline(baseline::Baseline),
    Gate(gate::Gate),
    Calibrate(gate::Calibrate),
    Check(check::Check),
    Explain(explain::Explain),
    Export(export::Export),
    Save(save::Save),
    /// Say what can be traced on this machine
    Doctor,
    /// Print the path of the preloaded library, to record without `run`
    #[command(
        after_help = "Example:\n  GPUTRACE_OUTPUT=app.gtrace LD_PRELOAD=$(gputrace lib) ./app"
    )]
    Lib,
    Completions(manual::Completions),
    Man(manual::Man),
    #[command(name = "__serve", hide = true)]
    Serve(serve::Serve),
    #[command(name = "__probe", hide = true)]
    Probe,
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Command::Run(run) => return Ok(run.run()),
            Command::Check(check) => return check.run(),
            Command::Explain(explain) => explain.run()?,
            Command::Doctor => return doctor::run(),
            Command::Report(report) => report.run()?,
            Command::View(view) => view.run()?,
            Command::Dump(dump) => dump.run()?,
            Command::Diff(diff) => diff.run()?,
            Command::Baseline(baseline) => baseline.run()?,
            Command::Gate(gate) => return gate.run(),
            Command::Calibrate(calibrate) => calibrate.run()?,
            Command::Export(export) => export.run()?,
            Command::Completions(completions) => completions.run()?,
            Command::Man(man) => man.run()?,
            Command::Save(save) => save.run()?,
            Command::Lib => std::io::stdout().write_all(
                &[crate::recording::library()?.as_os_str().as_bytes(), b"\n"].concat(),
            )?,
            Command::Serve(serve) => serve.run()?,
            Command::Probe => gputrace_recorder::probe(),
        }
        Ok(ExitCode::SUCCESS)
    }
}
