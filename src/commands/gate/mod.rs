//! `gputrace gate`: passes or fails a change.

mod calibrate;
mod junit;
mod report;
mod rules;
mod runner;
mod times;
mod wording;

pub use calibrate::Calibrate;
pub use report::{Format, Report};
pub use rules::{Rules, both};

use crate::output::Output;
use crate::text::{self, say};
use anyhow::{Context, Result, ensure};
use gputrace_analyzer::compare::{Comparison, Decision, Design, Paired};
use runner::{Runner, Runs};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

/// Compare runs with a baseline, with budgets or with the old version; exit 0 pass, 1 regression, 2 cannot judge
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  gputrace gate --baseline baseline.json new.gtrace\n  gputrace gate --config budgets.toml run*.gtrace\n  gputrace gate --old ./main/app --new ./app --markdown comment.md"
)]
pub struct Gate {
    /// A trace for each run, or for each rank of each run
    #[arg(value_name = "TRACE", required_unless_present = "old", conflicts_with_all = ["old", "new", "record", "max_pairs", "time_limit"])]
    traces: Vec<PathBuf>,
    /// What `gputrace baseline` wrote
    #[arg(long, value_name = "FILE", conflicts_with = "old")]
    baseline: Option<PathBuf>,
    /// Budgets and settings [default: the project's gputrace.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Leave latencies out, as on hardware unlike the baseline's
    #[arg(long)]
    counts_only: bool,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Also write Markdown, for a pull request
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Also write JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Paired mode: the shell command that runs the old version
    #[arg(long, value_name = "CMD", requires = "new", help_heading = Runs::HEADING)]
    old: Option<String>,
    /// The one that runs the new version
    #[arg(long, value_name = "CMD", requires = "old", help_heading = Runs::HEADING)]
    new: Option<String>,
    #[command(flatten)]
    runs: Runs,
}

impl Gate {
    pub fn run(self) -> Result<ExitCode> {
        let inputs = self.traces.iter().chain(&self.baseline).chain(&self.config);
        let inputs: Vec<_> = inputs.map(PathBuf::as_path).collect();
        let mut files = vec![
            (&self.markdown, Format::Markdown),
            (&self.junit, Format::Junit),
            (&self.json, Format::Json),
        ];
        let mut refusal = None;
        files.retain(|(path, _)| {
            let check = |path: &PathBuf| {
                Output::Other.may_replace(path, &inputs).with_context(|| cannot_write(path))
            };
            path.iter().try_for_each(check).map_err(|error| refusal = Some(error)).is_ok()
        });
        // Whatever goes wrong is reported in every format, so that CI never shows a stale pass.
        let comparison = refusal.map_or_else(|| self.compare(), Err).unwrap_or_else(|error| {
            Comparison { causes: vec![format!("{error:#}")], ..Comparison::default() }
        });
        let decision = comparison.decision();
        let report = Report { comparison: &comparison, decision: Some(decision), times: None };
        for (path, format) in files {
            if let Some(path) = path {
                let mut bytes = Vec::new();
                report.write(format, &mut bytes)?;
                std::fs::write(path, bytes).with_context(|| cannot_write(path))?;
            }
        }
        let mut out = text::stdout();
        match report.write(self.format, &mut out).and_then(|()| out.flush()) {
            // `gputrace gate | head` must still fail.
            Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
                return Err(error.into());
            }
            _ => (comparison.causes.iter())
                .for_each(|cause| say(format_args!("cannot judge: {cause}"))),
        }
        Ok(match decision {
            Decision::Pass => ExitCode::SUCCESS,
            Decision::Regression => ExitCode::FAILURE,
            Decision::CannotJudge => crate::BAD_INPUT.into(),
        })
    }

    fn compare(&self) -> Result<Comparison> {
        let mut rules = Rules::load(self.config.as_deref())?;
        rules.policy.compares_latency = !self.counts_only;
        if let (Some(old), Some(new)) = (&self.old, &self.new) {
            return self.compare_in_pairs(&rules, [old, new]);
        }
        let old = self.baseline.as_deref().map(super::baseline::read).transpose()?;
        ensure!(
            old.is_some() || !rules.policy.budgets.is_empty(),
            "there is nothing to compare with; give --baseline, or write a [[gate.budget]] in gputrace.toml"
        );
        ensure!(
            self.counts_only || old.as_ref().is_none_or(|old| old.warm_up == rules.warm_up),
            "the baseline was made with another `warm-up`; make it again with this configuration"
        );
        let new = rules.profile(&self.traces)?;
        Ok(Comparison::gate(old.as_ref(), &new, Design::Apart, &rules.policy))
    }

    fn compare_in_pairs(&self, rules: &Rules, commands: [&str; 2]) -> Result<Comparison> {
        let began = Instant::now();
        let runner = Runner::warmed_up(rules, &self.runs, &commands)?;
        let mut paired = Paired::new(&rules.policy);
        loop {
            let pair = runner.round(&commands)?;
            if let Some(comparison) = paired.add(&pair[0], &pair[1]) {
                return Ok(comparison);
            }
            if paired.pairs() >= self.runs.max_pairs.into()
                || began.elapsed() >= self.runs.time_limit
            {
                return Ok(paired.comparison());
            }
        }
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
