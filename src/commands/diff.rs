//! `gputrace diff`: what changed between two traces.

use super::gate::{Format, Report, Rules, both};
use crate::text;
use anyhow::{Result, ensure};
use gputrace_analyzer::TraceSet;
use gputrace_analyzer::compare::{Comparison, Design, Kind, Profile, Times};
use std::io::Write;
use std::path::PathBuf;

/// Show what changed between two traces
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  gputrace diff before.gtrace after.gtrace\n\nIt exits 0 whatever changed; `gputrace gate` is the one that fails."
)]
pub struct Diff {
    #[arg(value_name = "A")]
    old: PathBuf,
    #[arg(value_name = "B")]
    new: PathBuf,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// [default: the project's gputrace.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Diff {
    pub fn run(self) -> Result<()> {
        let rules = Rules::load(self.config.as_deref())?;
        let (old, new) = both(|| read(self.old, &rules), || read(self.new, &rules));
        let ((old_run, old), (new_run, new)) = (old?, new?);
        let mut comparison = Comparison::between(&old, &new, Design::Apart, &rules.policy);
        comparison.causes.extend(old.setting.hardware_unlike(&new.setting));
        let times = Times::between([&old_run, &new_run]);
        let report = Report { comparison: &comparison, decision: None, times: Some(&times) };
        let mut out = text::stdout();
        report.write(self.format, &mut out)?;
        Ok(out.flush()?)
    }
}

/// Refuses a trace with parts missing, since whatever it lacks would pass for an improvement.
fn read(path: PathBuf, rules: &Rules) -> Result<(TraceSet, Profile)> {
    let run = TraceSet::open(&[path])?;
    let profile = rules.profile_of(&run);
    let is_whole =
        run.overview().gaps.is_empty() && profile.of_kind(Kind::Function).next().is_some();
    ensure!(is_whole, "cannot compare: {}", profile.flaws.join("; "));
    Ok((run, profile))
}
