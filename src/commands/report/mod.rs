//! `gputrace report`: where the time went.

mod device;
mod host;
mod html;
mod json;
mod page;
mod plots;
mod sheet;
mod text;

use crate::reading::Reading;
use crate::text::{notes, say, stdout, with_progress};
use anyhow::{Result, ensure};
use gputrace_analyzer::Profile;
use page::Page;
use sheet::Sheet;
use std::io::Write;

/// Show where the time went: functions, kernels, transfers, memory, ranges and call sites
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gputrace report app.gtrace
  gputrace report app.gtrace --by kernel --range 'step*'
  gputrace report app.gtrace --format html > report.html
  gputrace report job.*.gtrace --format csv --by rank")]
pub struct Report {
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Text)]
    format: Format,
    /// Show only this table, with all its rows [default for CSV: function]
    #[arg(long, value_enum, ignore_case = true, value_name = "TABLE")]
    by: Option<Topic>,
    /// Show at most this many rows of a table
    #[arg(long, value_name = "ROWS")]
    top: Option<std::num::NonZeroUsize>,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Csv,
    Markdown,
    Html,
}

/// In the order in which they are shown.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Topic {
    Function,
    Kernel,
    Device,
    Gap,
    Stream,
    Transfer,
    Memory,
    Owner,
    Range,
    Site,
    Thread,
    Rank,
    Build,
    Resource,
    Limit,
}

impl Report {
    pub fn run(self) -> Result<()> {
        let is_whole = self.by.is_none() && self.top.is_none();
        ensure!(
            self.format != Format::Json || is_whole,
            "JSON holds every table in full; leave out --by and --top"
        );
        let (set, filter) = self.reading.open()?;
        ensure!(
            !matches!(self.by, Some(Topic::Memory | Topic::Owner))
                || filter == filter.whole_processes(),
            "memory follows from a process's whole history; of the filters, use only --rank and --pid"
        );
        let query = set.query(filter);
        let profile = with_progress(&query.progress, || query.profile());
        let (overview, mut out) = (set.overview(), stdout());
        let top = self.top.map(usize::from);
        let page = || {
            let topics = self.by.map_or_else(|| Topic::usual(self.format), |by| vec![by]);
            Page::new(&query, &profile, &overview, &topics, top)
        };
        match self.format {
            Format::Json => json::write(&mut out, &query, &overview, &profile)?,
            Format::Text => text::write_plain(&mut out, &page())?,
            Format::Markdown => text::write_markdown(&mut out, &page())?,
            Format::Html => {
                let html =
                    with_progress(&query.progress, || html::render(&query, &profile, &page()))?;
                out.write_all(html.as_bytes())?;
            }
            Format::Csv => {
                let sheet =
                    self.by.unwrap_or(Topic::Function).sheet(&profile, top.unwrap_or(usize::MAX));
                out.write_all(&text::csv(&sheet)?)?;
                notes::caveats(&set, &overview).into_iter().for_each(say);
            }
        }
        Ok(out.flush()?)
    }
}

impl Topic {
    /// Limits are the same from run to run, and would push the rest off a screen.
    fn usual(format: Format) -> Vec<Topic> {
        let all = <Topic as clap::ValueEnum>::value_variants().iter().copied();
        all.filter(|topic| *topic != Topic::Limit || format == Format::Html).collect()
    }

    fn sheet(self, profile: &Profile, top: usize) -> Sheet {
        let fill = match self {
            Topic::Function => host::functions,
            Topic::Kernel => device::kernels,
            Topic::Device => device::devices,
            Topic::Gap => device::gaps,
            Topic::Stream => device::streams,
            Topic::Transfer => device::transfers,
            Topic::Memory => device::memory,
            Topic::Owner => device::owners,
            Topic::Range => host::ranges,
            Topic::Site => host::sites,
            Topic::Thread => host::threads,
            Topic::Rank => host::ranks,
            Topic::Build => host::builds,
            Topic::Resource => device::resources,
            Topic::Limit => device::limits,
        };
        fill(profile, Sheet::new(self, top))
    }
}
