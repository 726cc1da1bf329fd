//! `report --format json`. Scripts rely on its keys.

use crate::text::plain_json;
use gputrace_analyzer::{CallStats, Distribution, Label, Overview, Profile, Query, Stats};
use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};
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

/// Makes each row only while it is written: as values, 100,000 would take a gigabyte.
struct Rows<'t, T, F>(&'t [T], F);

fn rows<'t, T, R, F: Fn(&'t T) -> R>(items: &'t [T], row: F) -> Rows<'t, T, F> {
    Rows(items, row)
}

impl<'t, T, R: Serialize, F: Fn(&'t T) -> R> Serialize for Rows<'t, T, F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(&self.1))
    }
}

/// Relies on the serializer's never splitting a character.
struct Plain<W>(W);

impl<W: Write> Write for Plain<W> {
    fn write(&mut self, json: &[u8]) -> io::Result<usize> {
        match json.iter().all(|byte| *byte <= b'~') {
            true => self.0.write(json),
            false => self.0.write_all(&plain_json(json.into())).map(|()| json.len()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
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
    let total_calls: u64 = profile.calls.iter().map(|(_, stats)| stats.count).sum();
    let mut serializer = serde_json::Serializer::pretty(Plain(&mut *out));
    let mut report = serializer.serialize_map(None)?;
    report.serialize_entry("calls", &calls)?;
    report.serialize_entry("kernels", &kernels)?;
    report.serialize_entry("device_times", &profile.has_device_times)?;
    report.serialize_entry("devices", &profile.devices)?;
    report.serialize_entry("streams", &streams)?;
    report.serialize_entry("transfers", &profile.transfers)?;
    report.serialize_entry("memory", &profile.memory)?;
    report.serialize_entry("ranges", &ranges)?;
    report.serialize_entry("sites", &sites)?;
    report.serialize_entry(
        "threads",
        &rows(&profile.threads, |(thread, stats)| row(task(thread), stats)),
    )?;
    report.serialize_entry("ranks", &profile.ranks)?;
    report.serialize_entry("lag", &profile.lag)?;
    report.serialize_entry("builds", &profile.builds)?;
    report.serialize_entry("kernel_resources", &profile.resources)?;
    report.serialize_entry("device_models", &profile.models)?;
    report.serialize_entry("total_calls", &total_calls)?;
    report.serialize_entry("duration_ns", &overview.duration_ns)?;
    report.serialize_entry("lost", &overview.loss.calls)?;
    report.serialize_entry("complete", &overview.gaps.is_empty())?;
    report.serialize_entry("incomplete_because", &overview.gaps)?;
    report.serialize_entry("discarded", &overview.discarded_calls)?;
    report.serialize_entry("waited_ns", &overview.waited_ns)?;
    report.serialize_entry("patched_bytes", &overview.patched_bytes)?;
    report.serialize_entry("versions", &overview.versions)?;
    report.serialize_entry("untraced", &overview.untraced)?;
    report.serialize_entry("clocks", &query.set.alignment)?;
    report.serialize_entry("traces", &traces)?;
    report.end()?;
    writeln!(out)
}
