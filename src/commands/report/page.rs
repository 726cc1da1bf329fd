//! What every format but JSON and CSV shows: a heading, tables, logs and notes.

use super::Topic;
use super::sheet::Sheet;
use crate::text::{command_line, counted, notes, time};
use gputrace_analyzer::{Filter, Overview, Profile, Query};

/// Rows of each table but the first, unless one table is asked for.
pub const TOP_ROWS: usize = 12;
const TRACES_NAMED: usize = 4;

pub struct Page {
    pub heading: Vec<String>,
    pub sheets: Vec<Sheet>,
    /// Titles, and text whose lines are to be kept.
    pub logs: Vec<(String, String)>,
    pub notes: Vec<String>,
}

impl Page {
    pub fn new(
        query: &Query,
        profile: &Profile,
        overview: &Overview,
        topics: &[Topic],
        top: Option<usize>,
    ) -> Page {
        let is_alone = topics.len() == 1;
        let sheets = topics.iter().filter_map(|&topic| {
            let is_whole = is_alone || matches!(topic, Topic::Function | Topic::Limit);
            let top = top.unwrap_or(if is_whole { usize::MAX } else { TOP_ROWS });
            let sheet = topic.sheet(profile, top);
            // A single thread or rank only repeats the first table.
            let dull_rows = usize::from(!is_alone && matches!(topic, Topic::Thread | Topic::Rank));
            (sheet.rows.len() + sheet.left_out > dull_rows).then(|| sheet.without_empty_columns())
        });
        let sheets: Vec<_> = sheets.collect();
        let mut notes = Vec::from_iter(advice(query, profile, overview, sheets.is_empty()));
        notes.extend(notes::all(query.set, overview));
        let logs = if topics.contains(&Topic::Build) { logs(profile) } else { Vec::new() };
        Page { heading: heading(query, profile, overview), sheets, logs, notes }
    }
}

/// Why something that the reader may look for is not there.
fn advice(query: &Query, profile: &Profile, overview: &Overview, is_blank: bool) -> Option<String> {
    let is_filtered = query.filter != Filter::default();
    let found_nothing =
        profile.calls.is_empty() && profile.ranges.is_empty() && profile.streams.is_empty();
    Some(if found_nothing && query.set.call_totals().is_empty() {
        format!("No GPU calls were recorded: {}.", notes::why_no_calls(query.set, overview))
    } else if found_nothing {
        notes::NOTHING_PASSES.into()
    } else if !is_filtered && !profile.has_device_times && !profile.kernels.is_empty() {
        "`gputrace run --device` adds the time that kernels and copies took on the device".into()
    } else {
        is_blank.then_some("that table is empty")?.into()
    })
}

fn logs(profile: &Profile) -> Vec<(String, String)> {
    let logs = profile.builds.iter().flat_map(|build| {
        let site = build.recipe.site.map(|site| format!(" at {site}")).unwrap_or_default();
        let title = format!("Log of the failed build{site}");
        build.recipe.logs.iter().map(move |log| (title.clone(), log.trim().to_owned()))
    });
    logs.collect()
}

fn heading(query: &Query, profile: &Profile, overview: &Overview) -> Vec<String> {
    let members = &query.set.members;
    let traces = members.iter().take(TRACES_NAMED).map(|member| {
        let described = member.trace.run.as_ref().map(|run| {
            let rank = run.rank.map(|rank| format!(", rank {rank}")).unwrap_or_default();
            format!(": {} (on {}{rank})", command_line(&run.command), run.host)
        });
        format!("{}{}", member.path.display(), described.unwrap_or_default())
    });
    let mut lines: Vec<_> = traces.collect();
    let others = members.len().saturating_sub(TRACES_NAMED) as u64;
    lines.extend((others > 0).then(|| format!("and {}", counted(others, "more trace"))));
    lines.push(format!(
        "{} {} {}, {}",
        counted(profile.calls.iter().map(|(_, stats)| stats.count).sum(), "call"),
        if query.filter == Filter::default() { "in" } else { "selected, of a run of" },
        time(overview.duration_ns),
        counted(overview.processes as u64, "process")
    ));
    lines.extend(overview.versions.iter().map(|it| format!("{}: {}", it.name, it.version)));
    let mut devices: Vec<_> = profile.models.iter().map(|model| model.name).collect();
    devices.dedup();
    lines.extend(devices.iter().map(|name| format!("device: {name}")));
    lines.extend(profile.lag.as_ref().map(|lag| match lag.in_collectives {
        true => {
            format!("{} lags: the others wait {} longer in collectives", lag.name, time(lag.by_ns))
        }
        false => format!("{} lags: it ends {} after the others", lag.name, time(lag.by_ns)),
    }));
    lines
}
