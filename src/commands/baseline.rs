//! `gputrace baseline`, and the file that it writes.

use super::gate::Rules;
use crate::config::read_text;
use crate::output::{BASELINE_KEY, Output};
use crate::text::{counted, say};
use anyhow::{Context, Result, ensure};
use gputrace_analyzer::compare::Profile;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::fs::Permissions;
use std::io::Write;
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

#[derive(Serialize, Deserialize)]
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
        let mut text = String::new();
        lay_out(
            &serde_json::to_value(Contents { gputrace_baseline: VERSION, profile })?,
            0,
            &mut text,
        );
        replace(&self.output, &(text + "\n")).with_context(cannot_write)?;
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
fn replace(path: &Path, text: &str) -> std::io::Result<()> {
    if path.symlink_metadata().is_ok_and(|file| !file.is_file()) {
        return std::fs::write(path, text);
    }
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut file =
        tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    file.write_all(text.as_bytes())?;
    Ok(file.persist(path).map(drop)?)
}

/// A line for each list of numbers and each call site, so that a change is a short diff.
fn lay_out(value: &Value, depth: usize, out: &mut String) {
    let (brackets, items): (_, Vec<_>) = match value {
        Value::Object(map) if !map.is_empty() && !map.contains_key("at") => {
            let item =
                |(key, value): (&String, _)| (format!("{}: ", Value::from(key.as_str())), value);
            (['{', '}'], map.iter().map(item).collect())
        }
        Value::Array(list) if list.iter().any(Value::is_object) => {
            (['[', ']'], list.iter().map(|item| (String::new(), item)).collect())
        }
        _ => return out.push_str(&value.to_string()),
    };
    out.push(brackets[0]);
    for (index, (key, item)) in items.iter().enumerate() {
        out.extend([if index == 0 { "\n" } else { ",\n" }, &"  ".repeat(depth + 1), key]);
        lay_out(item, depth + 1, out);
    }
    out.extend(["\n", &"  ".repeat(depth)]);
    out.push(brackets[1]);
}

pub fn read(path: &Path) -> Result<Profile> {
    let (text, name) = (read_text(path)?, path.display());
    let remedy = "make one with `gputrace baseline -o FILE TRACE...`";
    ensure!(text.contains(BASELINE_KEY), "{name} is not a baseline; {remedy}");
    let damaged = |cause: &dyn std::fmt::Display| {
        anyhow::anyhow!("the baseline {name} is damaged ({cause}); {remedy}")
    };
    let json: Value = serde_json::from_str(&text).map_err(|cause| damaged(&cause))?;
    let version = &json[BASELINE_KEY];
    ensure!(
        *version == VERSION,
        "{name} has format version {version} and this gputrace reads {VERSION}; upgrade gputrace, or {remedy}"
    );
    let Contents { profile, .. } = serde_json::from_value(json).map_err(|cause| damaged(&cause))?;
    ensure!(profile.is_consistent(), damaged(&"its lists do not have a number for each run"));
    Ok(profile)
}
