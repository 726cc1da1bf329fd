//! The traces that a command reads, and the options that narrow what it sees of them.

use crate::config::Quantity;
use crate::recording::api_parser;
use anyhow::{Result, ensure};
use gputrace_analyzer::{Filter, ResultFilter, TraceSet};
use gputrace_apis::Api;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Reading {
    /// One trace, or several, such as the ranks of a job
    #[arg(value_name = "TRACE", required = true, value_hint = clap::ValueHint::FilePath)]
    traces: Vec<PathBuf>,
    #[command(flatten)]
    narrowing: Narrowing,
}

#[derive(clap::Args)]
#[command(next_help_heading = "What to read")]
struct Narrowing {
    /// Only from this moment of the run, such as 1.5s or 200ms
    #[arg(long, value_name = "TIME", value_parser = moment)]
    from: Option<u64>,
    /// Only until this moment
    #[arg(long, value_name = "TIME", value_parser = moment)]
    to: Option<u64>,
    /// Only these ranks
    #[arg(long, value_delimiter = ',', value_parser = id)]
    rank: Vec<u32>,
    /// Only these processes
    #[arg(long, value_delimiter = ',', value_parser = id)]
    pid: Vec<u32>,
    /// Only these threads, and the device work that they queued
    #[arg(long, value_delimiter = ',', value_parser = id)]
    tid: Vec<u32>,
    /// Only these APIs
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = api_parser())]
    api: Vec<Api>,
    /// Only functions, kernels and ranges that match, such as 'cudaMemcpy*'; may be repeated
    #[arg(long, value_name = "PATTERN", value_parser = pattern)]
    name: Vec<String>,
    /// Only these streams or queues, as `dump` shows them
    #[arg(long, value_delimiter = ',', value_parser = handle)]
    stream: Vec<u64>,
    /// Only inside the NVTX ranges that match; may be repeated
    #[arg(long, value_name = "PATTERN", value_parser = pattern)]
    range: Vec<String>,
    /// Only calls that ended so: ok, failed, unfinished, a status code, or a pattern for its name
    #[arg(long, allow_negative_numbers = true, value_parser = result)]
    result: Option<ResultFilter>,
    /// Only what took at least this long, such as 100us
    #[arg(long, value_name = "TIME", value_parser = duration)]
    min_duration: Option<u64>,
    /// Only what took at most this long
    #[arg(long, value_name = "TIME", value_parser = duration)]
    max_duration: Option<u64>,
}

impl Reading {
    pub fn open(self) -> Result<(TraceSet, Filter)> {
        let options = self.narrowing;
        let window = options.from.unwrap_or(0)..options.to.unwrap_or(u64::MAX);
        let min_ns = options.min_duration.unwrap_or(0);
        ensure!(
            !window.is_empty(),
            "--to must be later than --from; both count from the start of the run"
        );
        ensure!(
            options.max_duration.is_none_or(|max_ns| min_ns <= max_ns),
            "--min-duration must not exceed --max-duration"
        );
        let filter = Filter {
            window: options.from.or(options.to).map(|_| window),
            ranks: options.rank,
            pids: options.pid,
            tids: options.tid,
            apis: options.api,
            names: options.name,
            streams: options.stream,
            ranges: options.range,
            result: options.result,
            min_ns,
            max_ns: options.max_duration,
        };
        Ok((TraceSet::open(&self.traces)?, filter))
    }
}

fn duration(text: &str) -> Result<u64, String> {
    text.parse::<Quantity>()?.duration_ns()
}

/// A bare number is in seconds, as `dump` prints them.
fn moment(text: &str) -> Result<u64, String> {
    match text.parse::<Quantity>()?.unit() {
        "" => duration(&format!("{text}s")),
        _ => duration(text),
    }
}

fn id(text: &str) -> Result<u32> {
    Ok(text.trim().parse()?)
}

fn handle(text: &str) -> Result<u64, &'static str> {
    let text = text.trim().to_lowercase();
    let number = match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16),
        None if text == "null" => Ok(0),
        None => text.parse(),
    };
    number.or(Err("give a number, such as 7 or 0x55d0c8"))
}

fn pattern(text: &str) -> Result<String, &'static str> {
    match text.trim() {
        "" => Err("give a name, in which * stands for any characters"),
        pattern => Ok(pattern.into()),
    }
}

fn result(text: &str) -> Result<ResultFilter, &'static str> {
    let text = pattern(text)?;
    Ok(match text.to_lowercase().as_str() {
        "ok" | "success" => ResultFilter::Succeeded,
        "failed" | "error" => ResultFilter::Failed,
        "unfinished" => ResultFilter::Unfinished,
        other => other.parse().map_or(ResultFilter::Named(text), ResultFilter::Code),
    })
}
