//! `gputrace report`: where the time went.

mod device;
mod host;
mod html;
mod json;
mod plots;
mod sheet;
mod text;

use crate::reading::Reading;
use crate::text::{command_line, counted, notes, say, stdout, time, with_progress};
use anyhow::{Result, ensure};
use gputrace_analyzer::{Filter, Overview, Profile, Query};
use sheet::Sheet;
use std::io::Write;

/// Rows of each table but the first, unless one table is asked for.
const TOP_ROWS: usize = 12;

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

/// What every format but JSON and CSV shows.
struct Page {
    heading: Vec<String>,
    sheets: Vec<Sheet>,
    /// Titles, and text whose lines are to be kept.
    logs: Vec<(String, String)>,
    notes: Vec<String>,
}

impl Report {
    pub fn run(self) -> Result<()> {
        let is_whole = self.by.is_none() && self.top.is_none();
        ensure!(
            self.format != Format::Json || is_whole,
            "JSON holds every table in full; leave out --by and --top"
        );
        let (set, filter) = self.reading.open()?;
        let query = set.query(filter);
        let profile = with_progress(&query.progress, || query.profile());
        let (overview, mut out) = (set.overview(), stdout());
        let top = self.top.map(usize::from);
        let page = || Page::new(&query, &profile, &overview, self.by, top);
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

impl Page {
    fn new(
        query: &Query,
        profile: &Profile,
        overview: &Overview,
        by: Option<Topic>,
        top: Option<usize>,
    ) -> Page {
        let topics = <Topic as clap::ValueEnum>::value_variants().iter();
        let sheets = topics.filter(|topic| by.is_none_or(|by| by == **topic)).map(|topic| {
            let is_whole = by.is_some() || matches!(topic, Topic::Function | Topic::Limit);
            topic.sheet(profile, top.unwrap_or(if is_whole { usize::MAX } else { TOP_ROWS }))
        });
        // A single thread or rank only repeats the first table.
        let least_rows = |sheet: &Sheet| {
            1 + usize::from(by.is_none() && matches!(sheet.topic, Topic::Thread | Topic::Rank))
        };
        let sheets: Vec<_> =
            sheets.filter(|sheet| sheet.rows.len() + sheet.left_out >= least_rows(sheet)).collect();
        let mut notes = Vec::new();
        if query.set.call_totals().is_empty() {
            notes.push(format!(
                "No GPU calls were recorded: {}.",
                notes::why_no_calls(query.set, overview)
            ));
        } else if sheets.is_empty() {
            notes.push(
                if by.is_some() { "that table is empty" } else { notes::NOTHING_PASSES }.into(),
            );
        }
        if !profile.has_device_times
            && !profile.kernels.is_empty()
            && query.filter == Filter::default()
        {
            notes.push(
                "`gputrace run --device` adds the time that kernels and copies took on the device"
                    .into(),
            );
        }
        notes.extend(notes::all(query.set, overview));
        let failed = profile.builds.iter().filter(|_| by.is_none_or(|by| by == Topic::Build));
        let logs =
            failed.flat_map(|build| {
                let site = build.recipe.site.map(|site| format!(" at {site}")).unwrap_or_default();
                build.recipe.logs.iter().map(move |log| {
                    (format!("Log of the failed build{site}"), log.trim().to_owned())
                })
            });
        Page { heading: heading(query, profile, overview), sheets, logs: logs.collect(), notes }
    }
}

fn heading(query: &Query, profile: &Profile, overview: &Overview) -> Vec<String> {
    let traces = query.set.members.iter().map(|member| {
        let described = member.trace.run.as_ref().map(|run| {
            let rank = run.rank.map(|rank| format!(", rank {rank}")).unwrap_or_default();
            format!(": {} (on {}{rank})", command_line(&run.command), run.host)
        });
        format!("{}{}", member.path.display(), described.unwrap_or_default())
    });
    let calls = counted(profile.calls.iter().map(|(_, stats)| stats.count).sum(), "call");
    let filtered = if query.filter == Filter::default() { "" } else { " selected, of a run" };
    let joint = if filtered.is_empty() { "in" } else { "of" };
    let size = format!(
        "{calls}{filtered} {joint} {}, {}",
        time(overview.duration_ns),
        counted(overview.processes as u64, "process")
    );
    let versions =
        overview.versions.iter().map(|version| format!("{}: {}", version.name, version.version));
    let lag = profile.lag.as_ref().map(|lag| match lag.in_collectives {
        true => {
            format!("{} lags: the others wait {} longer in collectives", lag.name, time(lag.by_ns))
        }
        false => format!("{} lags: it ends {} after the others", lag.name, time(lag.by_ns)),
    });
    traces.chain([size]).chain(versions).chain(lag).collect()
}
