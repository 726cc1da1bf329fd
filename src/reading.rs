//! The traces that a command reads, and the options that narrow what it sees of them.

use crate::recording::api_parser;
use crate::text::typed::{duration, handle, id, moment, pattern, result};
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
