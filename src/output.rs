//! Keeps a command's output from replacing a trace, a baseline or the configuration.

use crate::config::read_text;
use anyhow::{Result, bail};

use std::os::unix::fs::MetadataExt;
use std::path::Path;

pub const BASELINE_KEY: &str = "gputrace_baseline";
/// A larger file is not read to see whether it is a baseline.
const LARGEST_BASELINE: u64 = 64 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    /// Replaces only another baseline.
    Baseline,
    Other,
}

impl Output {
    /// `-o job.*.gtrace` must not cost the first trace. `inputs` are the command's other files.
    pub fn may_replace(self, path: &Path, inputs: &[&Path]) -> Result<()> {
        let existing = path.metadata().ok().filter(|file| file.is_file() && file.len() > 0);
        if gputrace_formats::is_trace(path) {
            bail!("that is a trace, or the name of one; choose another name");
        }
        let Some(file) = existing else {
            return Ok(());
        };
        let is_baseline = file.len() <= LARGEST_BASELINE
            && read_text(path).is_ok_and(|text| text.contains(&format!("\"{BASELINE_KEY}\"")));
        let is_input = (inputs.iter().filter_map(|input| input.metadata().ok()))
            .any(|input| (input.dev(), input.ino()) == (file.dev(), file.ino()));
        let what = match self {
            Output::Baseline if is_baseline => return Ok(()),
            Output::Baseline => "not a baseline",
            _ if is_baseline => "a baseline",
            _ if path.extension().is_some_and(|ending| ending == "toml") => "a configuration",
            _ if is_input => "an input of this command",
            _ => return Ok(()),
        };
        bail!("it exists and is {what}; choose another name")
    }
}
