//! Runs commands under `gputrace run`, round after round.

use super::Rules;
use crate::recording::Recording;
use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use gputrace_analyzer::compare::{Paired, Profile};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::process::{Command, Stdio};
use std::time::Duration;
use tempfile::TempDir;

/// Of the output of a command that failed.
const SHOWN_BYTES: u64 = 4000;

#[derive(clap::Args)]
#[command(next_help_heading = Runs::HEADING)]
pub struct Runs {
    /// Options for `gputrace run`, such as '--device'
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    record: Option<String>,
    /// Give up after this many pairs of runs
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u16).range(Paired::FIRST_LOOK as i64..))]
    pub max_pairs: u16,
    /// Start no more runs after this long
    #[arg(long, value_name = "TIME", default_value = "10min", value_parser = crate::recording::duration)]
    pub time_limit: Duration,
}

impl Runs {
    pub const HEADING: &str = "Running the commands";

    /// Checked here, or a mistake in them would look like a failure of the program.
    fn record_options(&self) -> Result<Vec<String>> {
        let options = shlex::split(self.record.as_deref().unwrap_or(""))
            .context("--record has an unclosed quote")?;
        let parser = clap::Command::new("run").no_binary_name(true).disable_help_flag(true);
        Recording::augment_args(parser).try_get_matches_from(&options).map_err(|error| {
            let text = error.to_string();
            let lines = text.lines().map(str::trim).take_while(|line| !line.starts_with("Usage:"));
            let message = lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("; ");
            anyhow!("--record: {}", message.trim_start_matches("error: "))
        })?;
        Ok(options)
    }
}

pub struct Runner<'a> {
    rules: &'a Rules,
    options: Vec<String>,
    folder: TempDir,
}

impl<'a> Runner<'a> {
    /// A first run fills the caches of files and of compiled kernels, and is not counted.
    pub fn warmed_up(rules: &'a Rules, runs: &Runs, commands: &[&str]) -> Result<Runner<'a>> {
        let runner = Runner {
            rules,
            options: runs.record_options()?,
            folder: TempDir::with_prefix("gputrace-gate-")
                .context("cannot make a temporary folder")?,
        };
        runner.round(commands)?;
        Ok(runner)
    }

    /// Runs each once, in a random order, so that nothing periodic can favour one of them.
    pub fn round(&self, commands: &[&str]) -> Result<Vec<Profile>> {
        let mut order: Vec<_> = (0..commands.len()).collect();
        fastrand::shuffle(&mut order);
        let mut profiles = vec![Profile::default(); commands.len()];
        for index in order {
            profiles[index] = self.run(commands[index])?;
        }
        Ok(profiles)
    }

    fn run(&self, command: &str) -> Result<Profile> {
        let trace = self.folder.path().join("run.gtrace");
        let output = tempfile::tempfile()?;
        let status = Command::new(std::env::current_exe()?)
            .args(["run", "--quiet", "--wait", "-o"])
            .arg(&trace)
            .args(&self.options)
            .args(["--", "sh", "-c", command])
            .stdin(Stdio::null())
            .stdout(output.try_clone()?)
            .stderr(output.try_clone()?)
            .status()?;
        if !status.success() {
            show_end(output)?;
        }
        ensure!(status.success(), "`{command}` failed ({status})");
        let profile = self.rules.profile(std::slice::from_ref(&trace))?;
        let flaws = profile
            .flaws
            .join("; ")
            .replace(&*trace.to_string_lossy(), &format!("the trace of `{command}`"));
        ensure!(flaws.is_empty(), flaws);
        Ok(profile)
    }
}

fn show_end(mut output: File) -> std::io::Result<()> {
    output.seek(SeekFrom::Start(output.metadata()?.len().saturating_sub(SHOWN_BYTES)))?;
    let mut bytes = Vec::new();
    output.read_to_end(&mut bytes)?;
    (String::from_utf8_lossy(&bytes).lines())
        .for_each(|line| crate::text::say(format_args!("| {line}")));
    Ok(())
}
