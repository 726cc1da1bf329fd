//! `gputrace export`: traces in the formats of other tools.

mod lanes;
mod tables;
mod timeline;

use crate::output::Output;
use crate::reading::Reading;
use crate::text::{counted, notes, say, with_progress};
use anyhow::{Context, Result, ensure};
use gputrace_analyzer::{Filter, Query};
use gputrace_export::{Chrome, Perfetto};
use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

/// Write a timeline for Perfetto or Chrome, or tables for DuckDB, Polars and Spark
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gputrace export app.gtrace --format perfetto -o app.pftrace
  gputrace export app.gtrace --format chrome --from 2s --to 2.5s -o slice.json
  gputrace export job.*.gtrace --format parquet -o job")]
pub struct Export {
    #[arg(long, value_enum, ignore_case = true)]
    format: Format,
    /// The file to write, or - for standard output; for Parquet, a folder
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// For ui.perfetto.dev
    Perfetto,
    /// The Trace Event Format's JSON
    Chrome,
    Parquet,
}

impl Export {
    pub fn run(self) -> Result<()> {
        let ((set, filter), path) = (self.reading.open()?, &self.output);
        let query = set.query(filter);
        let spans = with_progress(&query.progress, || write(&query, self.format, path));
        let spans = spans.with_context(|| format!("cannot write {}", path.display()))?;
        if spans == 0 && query.filter != Filter::default() {
            say(notes::NOTHING_PASSES);
        } else if path != "-" {
            say(format_args!("wrote {} to {}", counted(spans, "event"), path.display()));
        }
        notes::caveats(&set, &set.overview()).into_iter().for_each(say);
        Ok(())
    }
}

/// Returns how many spans it wrote.
fn write(query: &Query, format: Format, path: &Path) -> Result<u64> {
    if format == Format::Parquet {
        ensure!(
            path != "-" && !path.is_file(),
            "Parquet tables go into a folder; name one with -o"
        );
        return tables::write(query, path);
    }
    let file = if path == "-" {
        ensure!(
            !io::stdout().is_terminal(),
            "standard output is a terminal; redirect it, or name a file with -o"
        );
        io::stdout().as_fd().try_clone_to_owned()?.into()
    } else {
        create(path)?
    };
    Ok(match format {
        Format::Chrome => timeline::write(query, Chrome::new(file)?),
        _ => timeline::write(query, Perfetto::new(file)),
    }?)
}

fn create(path: &Path) -> Result<File> {
    Output::Other.may_replace(path, &[])?;
    Ok(File::create(path)?)
}
