//! `gputrace diff`: what changed between two traces.

use super::gate::{Format, Report, Rules};
use crate::text;
use anyhow::Result;
use gputrace_analyzer::compare::{Comparison, Design};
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
        let (old, new) = (rules.profile(&[self.old])?, rules.profile(&[self.new])?);
        let mut comparison = Comparison::between(&old, &new, Design::Apart, &rules.policy);
        comparison.causes.extend(old.setting.hardware_unlike(&new.setting));
        comparison.notes.append(&mut comparison.causes);
        let mut out = text::stdout();
        Report { comparison: &comparison, decision: None }.write(self.format, &mut out)?;
        Ok(out.flush()?)
    }
}
