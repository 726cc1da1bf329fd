//! `gputrace calibrate`: how often the gate would be wrong about this program on this machine.

use super::{Rules, Runner, Runs, wording};
use crate::text::{self, Align, Table, count};
use anyhow::{Result, ensure};
use gputrace_analyzer::compare::{Calibration, Method, Round};
use serde_json::json;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Instant;

/// The baseline's five runs and the later five must not overlap.
const FEWEST_ROUNDS: usize = 10;

/// Measure how often the gate fails an unchanged program, and catches a slower one
#[derive(clap::Args)]
#[command(
    after_help = "It records rounds of runs, then replays each way of gating from many starting rounds.\n\nExample:\n  gputrace calibrate --time-limit 2min --slower './app --size 1100' './app --size 1000'"
)]
pub struct Calibrate {
    /// The shell command that runs the program
    #[arg(value_name = "CMD")]
    command: String,
    /// One that is slower by as much as the gate should catch
    #[arg(long, value_name = "CMD")]
    slower: Option<String>,
    /// How many to make in each way
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u16).range(1..))]
    comparisons: u16,
    /// Record no more rounds than this
    #[arg(long, value_name = "N", default_value_t = 2000)]
    rounds: usize,
    /// Write JSON instead of a table
    #[arg(long)]
    json: bool,
    /// [default: the project's gputrace.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    runs: Runs,
}

impl Calibrate {
    pub fn run(self) -> Result<()> {
        let rules = Rules::load(self.config.as_deref())?;
        let rounds = self.record(&rules)?;
        let replay = |method, is_changed| {
            let (comparisons, max_pairs) = (self.comparisons.into(), self.runs.max_pairs.into());
            Calibration::replay(&rounds, method, is_changed, comparisons, max_pairs, &rules.policy)
        };
        let of_program = |is_changed| {
            Method::ALL.into_iter().filter_map(move |method| replay(method, is_changed))
        };
        let results: Vec<_> = [false, true].into_iter().flat_map(of_program).collect();
        let slowdown = Calibration::slowdown(&rounds, &rules.policy);
        let mut out = text::stdout();
        if self.json {
            let all = json!({"rounds": rounds.len(), "slowdown": slowdown, "results": results});
            out.write_all(&text::json_document(&all)?)?;
        } else {
            write_table(&mut out, rounds.len(), &results)?;
            match slowdown {
                Some(it) => {
                    let line = format!("{}: {}", wording::subject(&it), wording::figures(&it));
                    writeln!(out, "Over all rounds, {}", text::plain(&line))?
                }
                None if self.slower.is_some() => {
                    writeln!(out, "No latency of --slower is measurably higher.")?
                }
                None => {}
            }
        }
        Ok(out.flush()?)
    }

    fn record(&self, rules: &Rules) -> Result<Vec<Round>> {
        let began = Instant::now();
        let commands: Vec<&str> =
            [&*self.command; 2].into_iter().chain(self.slower.as_deref()).collect();
        let (runner, mut rounds) = (Runner::warmed_up(rules, &self.runs, &commands)?, Vec::new());
        while rounds.len() < self.rounds && began.elapsed() < self.runs.time_limit {
            let mut profiles = runner.round(&commands)?.into_iter();
            let unchanged = [(); 2].map(|()| profiles.next().unwrap_or_default());
            rounds.push(Round { unchanged, changed: profiles.next() });
        }
        ensure!(
            rounds.len() >= FEWEST_ROUNDS,
            "only {} of the {FEWEST_ROUNDS} rounds that it needs were run; raise --time-limit or --rounds",
            rounds.len()
        );
        Ok(rounds)
    }
}

fn write_table(out: &mut impl Write, rounds: usize, results: &[Calibration]) -> io::Result<()> {
    let figures =
        ["comparisons", "failed", "undecided", "runs each"].map(|title| (title, Align::Right));
    let mut table =
        Table::new(&[&[("program", Align::Left), ("method", Align::Left)], &figures[..]].concat());
    for result in results {
        let method = match result.method {
            Method::Paired => "paired",
            Method::FiveAgainstFive => "5 runs against a baseline of 5",
            Method::FiveAgainstOne => "1 run against a baseline of 5",
            Method::OneAgainstOne => "1 run against a baseline of 1",
            Method::PlainThreshold => "a plain 5% threshold",
        };
        let program = if result.is_changed { "slower" } else { "unchanged" };
        let figures = [
            result.comparisons,
            result.failed,
            result.undecided,
            result.runs_used / result.comparisons,
        ];
        table.row(
            [program, method]
                .map(String::from)
                .into_iter()
                .chain(figures.map(|figure| count(figure as u64))),
        );
    }
    table.write(out)?;
    writeln!(
        out,
        "\nAll are replayed on {} recorded rounds. Comparisons that need more than those share runs,\nand are then not independent.",
        count(rounds as u64)
    )
}
