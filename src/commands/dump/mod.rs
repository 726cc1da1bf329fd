//! `gputrace dump`: every call with its arguments, or every range or piece of device work.

mod json;
mod text;

use crate::reading::Reading;
use crate::text::{notes, say, stdout, stdout_is_file, with_progress};
use anyhow::Result;
use gputrace_analyzer::{Filter, Query};
use gputrace_formats::spans::Track;
use std::io::{self, Write};

/// Print each call with its decoded arguments
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gputrace dump app.gtrace | less
  gputrace dump app.gtrace --result failed
  gputrace dump app.gtrace --track device --from 1.5s --to 1.6s
  gputrace dump app.gtrace --format jsonl --name cudaMalloc | jq .args.size")]
pub struct Dump {
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Text)]
    format: Format,
    /// What to print
    #[arg(long, value_enum, ignore_case = true, default_value_t = Shown::Calls)]
    track: Shown,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Jsonl,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Shown {
    Calls,
    /// NVTX ranges and marks
    Ranges,
    /// Kernels, copies and fills as they ran
    Device,
}

impl Dump {
    pub fn run(self) -> Result<()> {
        let (set, filter) = self.reading.open()?;
        let query = set.query(filter);
        let (track, why_none) = match self.track {
            Shown::Calls => (Track::Calls, None),
            Shown::Ranges => (Track::Ranges, Some("the program marked no NVTX ranges")),
            Shown::Device => {
                (Track::Device, Some("there is no device work; `gputrace run --device` records it"))
            }
        };
        let write = || write_lines(&query, track, self.format);
        // Behind a pipe there may be a pager, whose screen a bar would spoil.
        let lines = if stdout_is_file() { with_progress(&query.progress, write) } else { write() }?;
        if lines == 0 && query.filter != Filter::default() && set.blocks(track).next().is_some() {
            say(notes::NOTHING_PASSES);
        } else if lines == 0 {
            why_none.into_iter().for_each(say);
        }
        notes::caveats(&set, &set.overview()).into_iter().for_each(say);
        Ok(())
    }
}

/// Returns how many there were.
fn write_lines(query: &Query, track: Track, format: Format) -> io::Result<u64> {
    let (mut out, mut lines) = (stdout(), 0);
    match format {
        Format::Text => query.log(track, text::describe, |entry| {
            lines += 1;
            text::write(&mut out, entry)
        }),
        Format::Jsonl => query.log(track, json::describe, |entry| {
            lines += 1;
            json::write(&mut out, entry)
        }),
    }?;
    out.flush().map(|()| lines)
}
