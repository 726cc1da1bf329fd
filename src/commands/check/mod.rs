//! `gputrace check`: the misuse that traces show.

mod json;
mod sarif;
pub mod summary;
mod text;

use crate::config::Config;
use crate::config::check::{FailOn, rule_named};
use crate::text::{json_document, notes, stdout, with_progress};
use anyhow::{Result, bail};
use gputrace_analyzer::TraceSet;
use gputrace_analyzer::rules::{Checked, Rule, Suppression};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

/// Find misuse of CUDA, NPP and OpenCL, at its source line
#[derive(clap::Args)]
#[command(
    after_help = "Exits 1 if a finding reaches --fail-on. `gputrace explain` lists the rules.\n\nExamples:\n  gputrace check app.gtrace\n  gputrace check --fail-on warning --ignore leak job.*.gtrace\n  gputrace check --format sarif app.gtrace > findings.sarif"
)]
pub struct Check {
    #[arg(value_name = "TRACE", required = true)]
    traces: Vec<PathBuf>,
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Text)]
    format: Format,
    /// The lowest severity that makes the exit status 1 [default: error]
    #[arg(long, value_enum, ignore_case = true, value_name = "LEVEL")]
    fail_on: Option<FailOn>,
    /// Hide a rule's findings
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = rule_named)]
    ignore: Vec<&'static Rule>,
    /// Settings and suppressions [default: the project's gputrace.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
}

impl Check {
    pub fn run(self) -> Result<ExitCode> {
        let mut settings = Config::load(self.config.as_deref())?.check()?;
        settings.options.suppressions.extend(self.ignore.into_iter().map(Suppression::of));
        let set = TraceSet::open(&self.traces)?;
        let checked = with_progress(&settings.options.progress, || set.check(&settings.options));
        refuse_unreadable(&set, &checked)?;
        let overview = set.overview();
        let caveats = notes::caveats(&set, &overview);
        let output = match self.format {
            Format::Text => text::all(&set, &checked, &overview, &caveats).into_bytes(),
            Format::Json => json_document(&json::all(&set, &checked, &overview))?,
            Format::Sarif => json_document(&sarif::log(&checked, &caveats))?,
        };
        let mut out = stdout();
        // `check | head` must not pass for want of a reader.
        match out.write_all(&output).and_then(|()| out.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => return Err(error.into()),
            _ => {}
        }
        let fail_on = self.fail_on.unwrap_or(settings.fail_on);
        let fails = checked.findings.iter().any(|finding| fail_on.is_reached_by(finding.severity));
        Ok(u8::from(fails).into())
    }
}

/// Having no findings in what could not be read is no pass.
fn refuse_unreadable(set: &TraceSet, checked: &Checked) -> Result<()> {
    for (member, calls) in set.members.iter().zip(&checked.calls_by_member) {
        if *calls == 0 && !member.is_growing {
            let problem = member.problems().first().map(ToString::to_string);
            let is_unfinished = member.trace.finished_at_ns.is_none();
            if let Some(reason) = problem.or(is_unfinished.then(|| "its end is missing".into())) {
                bail!(
                    "cannot check {}: none of its calls can be read: {reason}",
                    member.path.display()
                );
            }
        }
    }
    Ok(())
}
