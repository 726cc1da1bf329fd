//! What a reader must know before trusting a trace's numbers, a sentence each.

use super::{bytes, counted, time};
use gputrace_analyzer::{Overview, TraceSet, UntracedPart};
use gputrace_formats::{Filter, Obstacle};
use std::collections::BTreeSet;

pub const NOTHING_PASSES: &str = "nothing passes the filter; names must match whole, so try '*word*', and times count from the start of the run";
const NAMED_AT_MOST: usize = 3;

/// Why the traces are not whole, and how their clocks compare.
pub fn caveats(set: &TraceSet, overview: &Overview) -> Vec<String> {
    let mut notes: Vec<_> = overview.gaps.iter().map(|gap| format!("incomplete: {gap}")).collect();
    let hosts = set.alignment.hosts;
    notes.extend((hosts > 1).then(|| match set.alignment.uncertainty_ns {
        Some(uncertainty_ns) => format!(
            "the clocks of these {hosts} hosts may differ by up to {}",
            time(uncertainty_ns)
        ),
        None => format!(
            "the clocks of these {hosts} hosts may differ by any amount: not all were synchronised"
        ),
    }));
    notes
}

pub fn all(set: &TraceSet, overview: &Overview) -> Vec<String> {
    let mut notes = caveats(set, overview);
    let runs = || set.members.iter().filter_map(|member| member.trace.run.as_ref());
    let filters: BTreeSet<_> = runs()
        .map(|run| filter_options(&run.filter))
        .filter(|options| !options.is_empty())
        .collect();
    notes.extend(filters.into_iter().map(|options| format!("recorded with {options}")));
    if let Some(size) = runs().find_map(|run| run.flight_recorder_bytes) {
        notes.push(format!(
            "a flight recorder of {} discarded {}",
            bytes(size),
            counted(overview.discarded_calls, "older call")
        ));
    }
    if overview.waited_ns > overview.duration_ns / 100 {
        notes.push(format!(
            "threads waited {} for the recorder, outside the latencies shown",
            time(overview.waited_ns)
        ));
    }
    let same_obstacle = overview.untraced.chunk_by(|one, next| one.obstacle == next.obstacle);
    notes.extend(same_obstacle.map(untraced));
    notes
}

/// Whether it holds for nearly every CUDA program.
fn is_routine(obstacle: Obstacle) -> bool {
    obstacle == Obstacle::StrippedLibrary
}

fn untraced(parts: &[UntracedPart]) -> String {
    let libraries = a_few(
        parts.iter().map(|part| part.library.rsplit('/').next().unwrap_or_default()).collect(),
    );
    let functions: BTreeSet<_> =
        parts.iter().flat_map(|part| part.functions.iter().copied()).collect();
    let what = match functions.is_empty() {
        true => libraries,
        false => format!(
            "{} of {libraries} ({})",
            counted(functions.len() as u64, "function"),
            a_few(functions)
        ),
    };
    let whole = !matches!(parts[0].obstacle, Obstacle::StrippedLibrary | Obstacle::StrippedProgram);
    format!(
        "{} {what}: {}",
        if whole { "not traced:" } else { "no runtime calls from" },
        parts[0].reason
    )
}

fn a_few(names: BTreeSet<&str>) -> String {
    let listed = names.iter().take(NAMED_AT_MOST).copied().collect::<Vec<_>>().join(", ");
    match names.len().saturating_sub(NAMED_AT_MOST) {
        0 => listed,
        more => format!("{listed} and {more} more"),
    }
}

/// The options that narrowed a recording.
pub fn filter_options(filter: &Filter) -> String {
    let list = |option: &str, items: Vec<&str>| {
        (!items.is_empty()).then(|| format!("--{option} {}", items.join(",")))
    };
    let span = |option: &str, ns: u64| format!("--{option} {}", time(ns).replace(' ', ""));
    let options = [
        list("api", filter.apis.iter().map(|api| api.name()).collect()),
        list("include", filter.include.iter().map(String::as_str).collect()),
        list("exclude", filter.exclude.iter().map(String::as_str).collect()),
        (filter.delay_ns > 0).then(|| span("delay", filter.delay_ns)),
        filter.duration_ns.map(|ns| span("duration", ns)),
        filter.profiler_range.then(|| "--profiler-range".to_owned()),
        filter.nvtx_range.as_ref().map(|name| format!("--nvtx-range {name}")),
    ];
    options.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// The likeliest reason for a trace without calls.
pub fn why_no_calls(set: &TraceSet, overview: &Overview) -> String {
    let is_filtered = set
        .members
        .iter()
        .filter_map(|member| member.trace.run.as_ref())
        .any(|run| !filter_options(&run.filter).is_empty());
    let loaded: Vec<_> = overview.apis_loaded.iter().map(|api| api.title()).collect();
    if !overview.gaps.is_empty()
        || overview
            .untraced
            .iter()
            .any(|part| part.functions.is_empty() && !is_routine(part.obstacle))
    {
        "see the notes below".to_owned()
    } else if overview.processes == 0 {
        "the library was not preloaded into any process".to_owned()
    } else if loaded.is_empty() {
        "the program loaded no CUDA, NPP or OpenCL library; if a server or a container does its GPU work, trace that instead".to_owned()
    } else if is_filtered {
        "none passed the filter".to_owned()
    } else {
        format!("the program loaded {} but called nothing in it", loaded.join(" and "))
    }
}
