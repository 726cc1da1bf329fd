//! The options of a recording, and the library that it preloads.

use anyhow::{Result, bail};
use bytesize::ByteSize;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use gputrace_apis::{Api, FunctionId};
use gputrace_recorder::{FlightRecorder, Options, PreloadError};
use gputrace_ring::{Clock, Filter};
use std::{ffi::OsString, path::PathBuf, time::Duration};

pub fn library() -> Result<PathBuf, PreloadError> {
    const BYTES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libgputrace.so"));
    gputrace_recorder::unpack_library(
        BYTES,
        concat!(env!("CARGO_PKG_VERSION"), "-", env!("LIBRARY_CHECKSUM")),
    )
}

#[derive(clap::Args, Debug)]
#[command(next_help_heading = "What to record")]
pub struct Recording {
    /// Also when each kernel, copy and fill ran on the device
    #[arg(long)]
    device: bool,
    /// Whole native stacks for functions that match: --backtrace='cudaMalloc*' [default: all]
    #[arg(long, value_name = "PATTERN", value_delimiter = ',', value_parser = function_pattern)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "*")]
    backtrace: Vec<String>,
    /// Only these APIs
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = api_parser())]
    api: Vec<Api>,
    /// Only functions that match, such as 'cudaMemcpy*'
    #[arg(long, value_name = "PATTERN", value_delimiter = ',', value_parser = function_pattern)]
    include: Vec<String>,
    /// Leave functions that match unhooked, at no cost
    #[arg(long, value_name = "PATTERN", value_delimiter = ',', value_parser = function_pattern)]
    exclude: Vec<String>,
    /// Also the driver calls that runtime calls make, and each library's calls to itself
    #[arg(long)]
    nested: bool,
    /// Start recording after this long, such as 30s
    #[arg(long, value_name = "TIME", value_parser = duration)]
    delay: Option<Duration>,
    /// Stop recording after this long; the program goes on
    #[arg(long, value_name = "TIME", value_parser = duration)]
    duration: Option<Duration>,
    /// Only between cudaProfilerStart and cudaProfilerStop
    #[arg(long)]
    profiler_range: bool,
    /// Only while an NVTX range whose name matches is open
    #[arg(long, value_name = "PATTERN", conflicts_with = "profiler_range")]
    nvtx_range: Option<String>,
    /// Keep only the last SIZE of calls, such as 64MB; save them at the end or on `gputrace save`
    #[arg(long, value_name = "SIZE", value_parser = size)]
    flight_recorder: Option<u64>,
    /// Also save the flight recorder when a call takes longer than this
    #[arg(long, value_name = "TIME", value_parser = duration, requires = "flight_recorder")]
    save_if_slower: Option<Duration>,
    /// The clock that times calls [default: the counter, unless the kernel distrusts it]
    #[arg(long, value_parser = PossibleValuesParser::new(["counter", "monotonic"]).map(|name| if name == "counter" { Clock::Counter } else { Clock::Monotonic }))]
    clock: Option<Clock>,
}

impl Recording {
    pub fn options(self, output: Option<OsString>) -> Options {
        let ns = |duration: Duration| u64::try_from(duration.as_nanos()).unwrap_or(u64::MAX);
        let filter = Filter {
            apis: self.api,
            include: self.include,
            exclude: self.exclude,
            delay_ns: self.delay.map_or(0, ns),
            duration_ns: self.duration.map(ns),
            profiler_range: self.profiler_range,
            nested: self.nested,
            nvtx_range: self.nvtx_range,
            device: self.device,
            backtrace: self.backtrace,
        };
        let flight_recorder = self
            .flight_recorder
            .map(|bytes| FlightRecorder { bytes, save_if_slower: self.save_if_slower });
        Options { output, filter, clock: self.clock, flight_recorder }
    }
}

pub fn api_parser() -> impl TypedValueParser<Value = Api> {
    let named = |name: String| {
        Api::ALL.into_iter().find(|api| api.name().eq_ignore_ascii_case(&name)).ok_or("no such API")
    };
    PossibleValuesParser::new(Api::ALL.map(Api::name)).try_map(named)
}

/// A misspelt name would silently record nothing, or exclude nothing.
fn function_pattern(pattern: &str) -> Result<String> {
    let pattern = pattern.trim();
    let names = || (0..gputrace_tables::count()).map(|id| gputrace_tables::name(FunctionId(id)));
    if !names().any(|name| Filter::matches(pattern, name)) {
        let nearest =
            names().min_by_key(|name| strsim::levenshtein(pattern, name)).unwrap_or_default();
        bail!("it matches no function; the nearest is `{nearest}`");
    }
    Ok(pattern.to_owned())
}

pub fn duration(text: &str) -> Result<Duration> {
    Ok(humantime::parse_duration(text)?)
}

fn size(text: &str) -> Result<u64> {
    match text.parse::<ByteSize>().map_err(anyhow::Error::msg)? {
        small if small < ByteSize::mb(1) => bail!("give at least 1MB, with its unit"),
        size => Ok(size.as_u64()),
    }
}
