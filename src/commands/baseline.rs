//! `gputrace baseline`, and the file that it writes.

use super::gate::Rules;
use crate::config::read_text;
use crate::output::{BASELINE_KEY, Output};
use crate::text::{counted, plain_json, say};
use anyhow::{Context, Result, ensure};
use gputrace_analyzer::compare::Profile;
use serde::{Deserialize, Serialize};
use serde_json::{Serializer, Value, ser::Formatter};
use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

const VERSION: u32 = 1;
const RECOMMENDED_RUNS: usize = 5;

/// Sum up runs in a small file to commit, for `gate` to compare with
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  for run in 1 2 3 4 5; do gputrace run -q -o run$run.gtrace ./app; done\n  gputrace baseline -o baseline.json run*.gtrace"
)]
pub struct Baseline {
    /// A trace for each run, or for each rank of each run
    #[arg(value_name = "TRACE", required = true)]
    traces: Vec<PathBuf>,
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// [default: the project's gputrace.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Head {
    #[serde(default)]
    gputrace_baseline: Value,
}

#[derive(Serialize)]
struct Contents {
    gputrace_baseline: u32,
    #[serde(flatten)]
    profile: Profile,
}

impl Baseline {
    pub fn run(self) -> Result<()> {
        let cannot_write = || format!("cannot write {}", self.output.display());
        Output::Baseline.may_replace(&self.output, &[]).with_context(cannot_write)?;
        let profile = Rules::load(self.config.as_deref())?.profile(&self.traces)?;
        ensure!(profile.flaws.is_empty(), "no baseline was written: {}", profile.flaws.join("; "));
        let (runs, lost) = (profile.runs, profile.lost_to_warm_up());
        let mut text = Vec::new();
        let contents = Contents { gputrace_baseline: VERSION, profile };
        contents.serialize(&mut Serializer::with_formatter(&mut text, Layout::default()))?;
        text.push(b'\n');
        replace(&self.output, &plain_json(text)).with_context(cannot_write)?;
        say(format_args!("wrote {} from {}", self.output.display(), counted(runs as u64, "run")));
        if let Some(cause) = lost {
            say(format_args!("`gate` will not be able to judge with it: {cause}"));
        } else if runs < RECOMMENDED_RUNS {
            say(format_args!(
                "with {RECOMMENDED_RUNS} runs or more the gate finds smaller slowdowns, and learns which counts vary"
            ));
        }
        Ok(())
    }
}

/// A failure leaves the old baseline as it was.
fn replace(path: &Path, text: &[u8]) -> io::Result<()> {
    if path.symlink_metadata().is_ok_and(|file| !file.is_file()) {
        return std::fs::write(path, text);
    }
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut file =
        tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    file.write_all(text)?;
    Ok(file.persist(path).map(drop)?)
}

/// A line for each list of numbers and each call site, so that a change is a short diff.
#[derive(Default)]
struct Layout {
    /// For each open object or list, whether it has taken a new line.
    is_broken: Vec<bool>,
    lists: usize,
}

impl Layout {
    fn new_line(&mut self, out: &mut (impl Write + ?Sized)) -> io::Result<()> {
        self.is_broken.last_mut().into_iter().for_each(|is_broken| *is_broken = true);
        write!(out, "\n{:1$}", "", 2 * self.is_broken.len())
    }

    fn open(&mut self, out: &mut (impl Write + ?Sized), bracket: &[u8]) -> io::Result<()> {
        self.is_broken.push(false);
        out.write_all(bracket)
    }

    fn close(&mut self, out: &mut (impl Write + ?Sized), bracket: &[u8]) -> io::Result<()> {
        if self.is_broken.pop() == Some(true) {
            self.new_line(out)?;
        }
        out.write_all(bracket)
    }
}

impl Formatter for Layout {
    fn begin_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.lists += 1;
        self.open(out, b"[")
    }

    fn end_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.lists -= 1;
        self.close(out, b"]")
    }

    fn begin_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        if self.lists > 0 {
            self.new_line(out)?;
        }
        self.open(out, b"{")
    }

    fn end_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b"}")
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        out.write_all(if first { b"" } else { b"," })?;
        if self.lists == 0 { self.new_line(out) } else { Ok(()) }
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(if self.lists == 0 { b": " } else { b":" })
    }
}

pub fn read(path: &Path) -> Result<Profile> {
    let (text, name) = (read_text(path)?, path.display());
    let remedy = "make one with `gputrace baseline -o FILE TRACE...`";
    ensure!(text.contains(BASELINE_KEY), "{name} is not a baseline; {remedy}");
    let damaged = |cause: &dyn std::fmt::Display| {
        anyhow::anyhow!("the baseline {name} is damaged ({cause}); {remedy}")
    };
    let Head { gputrace_baseline: version } =
        serde_json::from_str(&text).map_err(|cause| damaged(&cause))?;
    ensure!(
        version == VERSION,
        "{name} has format version {version} and this gputrace reads {VERSION}; upgrade gputrace, or {remedy}"
    );
    let profile: Profile = serde_json::from_str(&text).map_err(|cause| damaged(&cause))?;
    ensure!(profile.is_consistent(), damaged(&"its lists do not have a number for each run"));
    Ok(profile)
}
