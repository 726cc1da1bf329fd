//! The tables of what the host did.

use super::sheet::Unit::{Count, Text, Time};
use super::sheet::{Cell, SPREAD, Sheet, clipped, row, spread, words};
use crate::text::count;
use gputrace_analyzer::Profile;

pub fn functions(profile: &Profile, sheet: Sheet) -> Sheet {
    let columns = [
        &[("total", Time), ("calls", Count), ("errors", Count)][..],
        &SPREAD,
        &[("function", Text)],
    ];
    sheet.fill("Calls", &columns, &profile.calls, |((name, _), stats)| {
        let mut name = words(name);
        if let (Cell::Text(full, shown), 1..) = (&mut name, stats.unfinished) {
            *shown = Some(format!("{full} ({} never returned)", count(stats.unfinished)));
        }
        row![stats.latencies.total_ns(), stats.count, stats.errors, spread(&stats.latencies), name]
    })
}

pub fn ranges(profile: &Profile, sheet: Sheet) -> Sheet {
    let inside = [("calls", Count), ("in calls", Time), ("on device", Time), ("range", Text)];
    let columns = [&[("total", Time), ("count", Count)][..], &SPREAD, &inside];
    sheet.fill("NVTX ranges", &columns, &profile.ranges, |range| {
        let (own, device_ns) =
            (&range.own.latencies, profile.has_device_times.then_some(range.device.total_ns));
        row![
            own.total_ns(),
            range.own.count,
            spread(own),
            range.calls.count,
            range.calls.total_ns,
            device_ns,
            words(&range.name)
        ]
    })
}

pub fn sites(profile: &Profile, sheet: Sheet) -> Sheet {
    let columns = [
        ("in calls", Time),
        ("calls", Count),
        ("max", Time),
        ("on device", Time),
        ("function", Text),
        ("site", Text),
    ];
    sheet.fill("Call sites", &[&columns], &profile.sites, |site| {
        let (calls, device_ns) =
            (site.calls.latencies.distribution(), (site.device_ns > 0).then_some(site.device_ns));
        row![
            calls.total_ns,
            site.calls.count,
            calls.max_ns,
            device_ns,
            words(site.function),
            site.site
        ]
    })
}

pub fn threads(profile: &Profile, sheet: Sheet) -> Sheet {
    let columns = [
        &[("in calls", Time), ("calls", Count), ("errors", Count)][..],
        &SPREAD,
        &[("thread", Text)],
    ];
    sheet.fill("Threads", &columns, &profile.threads, |(thread, stats)| {
        row![
            stats.latencies.total_ns(),
            stats.count,
            stats.errors,
            spread(&stats.latencies),
            words(thread)
        ]
    })
}

pub fn ranks(profile: &Profile, sheet: Sheet) -> Sheet {
    let columns = [
        ("calls", Count),
        ("in calls", Time),
        ("on device", Time),
        ("in collectives", Time),
        ("start", Time),
        ("end", Time),
        ("host", Text),
        ("rank", Text),
    ];
    let has_collectives = profile.ranks.iter().any(|rank| rank.collective_ns > 0);
    sheet.fill("Ranks and processes", &[&columns], &profile.ranks, |rank| {
        row![
            rank.calls,
            rank.call_ns,
            profile.has_device_times.then_some(rank.device_ns),
            has_collectives.then_some(rank.collective_ns),
            rank.start_ns,
            rank.end_ns,
            words(rank.host),
            words(&rank.name)
        ]
    })
}

pub fn builds(profile: &Profile, sheet: Sheet) -> Sheet {
    let columns =
        [("total", Time), ("builds", Count), ("result", Text), ("site", Text), ("options", Text)];
    sheet.fill("OpenCL builds", &[&columns], &profile.builds, |build| {
        let recipe = &build.recipe;
        row![
            build.total_ns,
            build.count,
            words(if recipe.failed { "failed" } else { "ok" }),
            recipe.site,
            clipped(&recipe.options)
        ]
    })
}
