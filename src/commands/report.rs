//! `gputrace report`: where the time went.

use crate::text::{self, Align, Table, count, counted, notes, plain, time};
use anyhow::Result;
use gputrace_analyzer::{CallStats, Overview, TraceSet};
use serde_json::json;
use std::io::{self, Write};
use std::path::PathBuf;

/// Show where the time went, and the versions of drivers and libraries
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  gputrace report app.gtrace\n  gputrace report --format json job.*.gtrace"
)]
pub struct Report {
    #[arg(value_name = "TRACE", required = true)]
    traces: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Report {
    pub fn run(self) -> Result<()> {
        let set = TraceSet::open(&self.traces)?;
        let calls = set.call_stats();
        let (overview, mut out) = (set.overview(), text::stdout());
        match self.format {
            Format::Text => write_text(&mut out, &set, &overview, &calls)?,
            Format::Json => write_json(&mut out, &set, &overview, &calls)?,
        }
        Ok(out.flush()?)
    }
}

fn write_text(
    out: &mut impl Write,
    set: &TraceSet,
    overview: &Overview,
    calls: &[CallStats],
) -> io::Result<()> {
    for member in &set.members {
        let described = member.trace.run.as_ref().map(|run| {
            let rank = run
                .rank
                .map(|rank| format!(", rank {rank}"))
                .unwrap_or_default();
            format!(
                ": {} (on {}{rank})",
                text::command_line(&run.command),
                run.host
            )
        });
        writeln!(
            out,
            "{}",
            plain(&format!(
                "{}{}",
                member.path.display(),
                described.unwrap_or_default()
            ))
        )?;
    }
    let total = calls.iter().map(|row| row.count).sum();
    writeln!(
        out,
        "{} in {}, {}",
        counted(total, "call"),
        time(overview.duration_ns),
        counted(overview.processes as u64, "process")
    )?;
    for version in &overview.versions {
        writeln!(out, "{}: {}", plain(&version.name), plain(&version.version))?;
    }
    writeln!(out)?;
    if calls.is_empty() {
        writeln!(
            out,
            "No GPU calls were recorded: {}.",
            notes::why_no_calls(set, overview)
        )?;
    } else {
        let figures =
            ["total", "calls", "errors", "p50", "p99", "max"].map(|title| (title, Align::Right));
        let mut table = Table::new(&[&figures[..], &[("function", Align::Left)]].concat());
        for CallStats {
            name,
            count: calls,
            errors,
            unfinished,
            latency,
            ..
        } in calls
        {
            let name = if *unfinished > 0 {
                format!("{name} ({} never returned)", count(*unfinished))
            } else {
                name.to_string()
            };
            table.row([
                time(latency.total_ns),
                count(*calls),
                count(*errors),
                time(latency.p50_ns),
                time(latency.p99_ns),
                time(latency.max_ns),
                name,
            ]);
        }
        table.write(out)?;
    }
    for (index, note) in notes::all(set, overview).iter().enumerate() {
        writeln!(out, "{}{}", if index == 0 { "\n" } else { "" }, plain(note))?;
    }
    Ok(())
}

fn write_json(
    out: &mut impl Write,
    set: &TraceSet,
    overview: &Overview,
    calls: &[CallStats],
) -> io::Result<()> {
    let traces = set.members.iter().map(|member| {
        json!({
            "path": member.path.to_string_lossy(),
            "bytes": member.trace.bytes,
            "offset_ns": member.offset_ns,
            "run": member.trace.run,
            "ending": member.trace.ending,
            "processes": member.trace.processes.values().map(|process| &process.identity).collect::<Vec<_>>(),
        })
    });
    let report = json!({
        "calls": calls,
        "kernels": [],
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
        "clocks": set.alignment,
        "traces": traces.collect::<Vec<_>>(),
    });
    serde_json::to_writer_pretty(&mut *out, &report)?;
    writeln!(out)
}
