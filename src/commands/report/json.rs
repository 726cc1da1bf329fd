//! `report --format json`. Scripts rely on its keys.

use gputrace_analyzer::{CallStats, Distribution, Label, Overview, Profile, Query, Stats};
use serde::Serialize;
use serde_json::{Value, json};
use std::io::{self, Write};

#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    about: Value,
    count: u64,
    #[serde(flatten)]
    latency: Distribution,
    /// From the start of a call to the start of its work on the device.
    #[serde(skip_serializing_if = "Option::is_none")]
    delay: Option<Distribution>,
}

fn row(about: Value, stats: &Stats) -> Row {
    let delay = (stats.delays.count() > 0).then(|| stats.delays.distribution());
    Row { about, count: stats.count, latency: stats.latencies.distribution(), delay }
}

fn task(label: &Label) -> Value {
    match label {
        Label::Task { rank, host, pid, tid } => {
            json!({"rank": rank, "host": host, "pid": pid, "tid": tid})
        }
        _ => Value::Null,
    }
}

fn rows<T, R>(items: &[T], row: impl Fn(&T) -> R) -> Vec<R> {
    items.iter().map(row).collect()
}

pub fn write(
    out: &mut impl Write,
    query: &Query,
    overview: &Overview,
    profile: &Profile,
) -> io::Result<()> {
    let traces = rows(&query.set.members, |member| {
        json!({
            "path": member.path.to_string_lossy(),
            "bytes": member.trace.bytes,
            "offset_ns": member.offset_ns,
            "run": member.trace.run,
            "ending": member.trace.ending,
            "processes": member.trace.processes.values().map(|process| &process.identity).collect::<Vec<_>>(),
        })
    });
    let calls = rows(&profile.calls, |(name, stats)| CallStats::new(*name, stats));
    let kernels = rows(&profile.kernels, |(name, stats)| row(json!({"name": name}), stats));
    let streams = rows(&profile.streams, |((process, name), stats)| {
        row(json!({"name": name, "process": task(process)}), stats)
    });
    let ranges = rows(&profile.ranges, |range| {
        row(json!({"name": range.name, "calls": range.calls, "device": range.device}), &range.own)
    });
    let sites = rows(&profile.sites, |site| {
        row(
            json!({"site": site.site, "name": site.function, "device_ns": site.device_ns}),
            &site.calls,
        )
    });
    let report = json!({
        "calls": calls,
        "kernels": kernels,
        "device_times": profile.has_device_times,
        "devices": profile.devices,
        "streams": streams,
        "transfers": profile.transfers,
        "memory": profile.memory,
        "ranges": ranges,
        "sites": sites,
        "threads": rows(&profile.threads, |(thread, stats)| row(task(thread), stats)),
        "ranks": profile.ranks,
        "lag": profile.lag,
        "builds": profile.builds,
        "kernel_resources": profile.resources,
        "device_models": profile.models,
        "total_calls": calls.iter().map(|row| row.count).sum::<u64>(),
        "duration_ns": overview.duration_ns,
        "lost": overview.loss.calls,
        "complete": overview.gaps.is_empty(),
        "incomplete_because": overview.gaps,
        "discarded": overview.discarded_calls,
        "waited_ns": overview.waited_ns,
        "patched_bytes": overview.patched_bytes,
        "versions": overview.versions,
        "untraced": overview.untraced,
        "clocks": query.set.alignment,
        "traces": traces,
    });
    out.write_all(&crate::text::plain_json(serde_json::to_vec_pretty(&report)?))?;
    writeln!(out)
}
