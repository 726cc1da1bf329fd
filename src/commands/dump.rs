//! `gputrace dump`: every call with its arguments, in order of start.

use crate::text::{self, notes, plain, say};
use anyhow::Result;
use gputrace_analyzer::{Block, InOrder, TraceSet};
use gputrace_apis::{Api, Fields, Value};
use gputrace_formats::spans::{Outcome, Template, Track};
use serde::Serialize;
use std::io::{self, Write};
use std::path::PathBuf;

/// Print each call with its decoded arguments
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  gputrace dump app.gtrace | less\n  gputrace dump --format jsonl app.gtrace | jq 'select(.name == \"cudaMalloc\") | .args.size'"
)]
pub struct Dump {
    #[arg(value_name = "TRACE", required = true)]
    traces: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Jsonl,
}

/// All of a line but its times, which is the same for every call of one template.
struct Line {
    text: String,
    has_duration: bool,
}

impl Dump {
    pub fn run(self) -> Result<()> {
        let set = TraceSet::open(&self.traces)?;
        let (mut out, many) = (text::stdout(), set.members.len() > 1);
        let line = |block: Block, call: Template| Line {
            text: match self.format {
                Format::Text => as_text(block, &call, many),
                Format::Jsonl => as_json(block, &call, many),
            },
            has_duration: call.key.outcome != Outcome::Unfinished,
        };
        InOrder::walk(
            set.blocks(Track::Calls),
            |block, spans| {
                spans
                    .templates()
                    .map(|call| line(block, call))
                    .collect::<Vec<_>>()
            },
            |chunk, span, _| {
                let (line, start_ns) = (
                    &chunk.prepared[span.template as usize],
                    chunk.block.member.offset_ns + span.start_ns,
                );
                let duration_ns = line.has_duration.then_some(span.duration_ns);
                match self.format {
                    Format::Text => write_text(&mut out, &line.text, start_ns, duration_ns),
                    Format::Jsonl => write_json(&mut out, &line.text, start_ns, duration_ns),
                }
            },
        )?;
        out.flush()?;
        notes::caveats(&set, &set.overview())
            .into_iter()
            .for_each(say);
        Ok(())
    }
}

fn as_text(block: Block, call: &Template, many: bool) -> String {
    let (pid, tid, indent) = (block.pid(), call.key.tid, 2 * usize::from(call.key.depth));
    let origin = block
        .member
        .trace
        .run
        .as_ref()
        .filter(|_| many)
        .map(|run| match run.rank {
            Some(rank) => format!("rank {rank} "),
            None => format!("{} ", run.host),
        });
    let thread = if tid == pid {
        pid.to_string()
    } else {
        format!("{pid}/{tid}")
    };
    let what = match (block.member.decode(call), call.key.outcome) {
        (None, _) => "(unknown function)".to_owned(),
        (Some((function, decoded)), Outcome::Returned) if decoded.result == Value::Absent => {
            format!("{}({})", function.name, decoded.args)
        }
        (Some((function, decoded)), Outcome::Returned) => {
            format!("{}({}) = {}", function.name, decoded.args, decoded.result)
        }
        (Some((function, decoded)), Outcome::Unwound) => {
            format!("{}({}) = ? (unwound)", function.name, decoded.args)
        }
        (Some((function, decoded)), Outcome::Unfinished) => {
            format!("{}({}) = ? (never returned)", function.name, decoded.args)
        }
    };
    plain(&format!(
        " [{}{thread}] {:indent$}{what}",
        origin.unwrap_or_default(),
        ""
    ))
    .into_owned()
}

fn write_text(
    out: &mut impl Write,
    line: &str,
    start_ns: u64,
    duration_ns: Option<u64>,
) -> io::Result<()> {
    write_seconds(out, start_ns)?;
    out.write_all(line.as_bytes())?;
    if let Some(duration_ns) = duration_ns {
        out.write_all(b" <")?;
        write_seconds(out, duration_ns)?;
        out.write_all(b">")?;
    }
    out.write_all(b"\n")
}

fn write_seconds(out: &mut impl Write, ns: u64) -> io::Result<()> {
    const SECOND: u64 = 1_000_000_000;
    let mut digits = itoa::Buffer::new();
    out.write_all(digits.format(ns / SECOND).as_bytes())?;
    out.write_all(b".")?;
    // The added second supplies the leading zeros.
    out.write_all(&digits.format(SECOND + ns % SECOND).as_bytes()[1..])
}

#[derive(Serialize)]
struct JsonCall<'a> {
    name: Option<&'a str>,
    api: Option<Api>,
    #[serde(skip_serializing_if = "Option::is_none")]
    host: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rank: Option<u32>,
    pid: u32,
    tid: u32,
    depth: u8,
    return_address: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    unwound: bool,
    result: Option<&'a Value<'a>>,
    args: Option<&'a Fields<'a>>,
}

/// The object without its closing brace.
fn as_json(block: Block, call: &Template, many: bool) -> String {
    let (decoded, run) = (block.member.decode(call), block.member.trace.run.as_ref());
    let (function, decoded) = decoded
        .as_ref()
        .map(|(function, decoded)| (*function, decoded))
        .unzip();
    let object = JsonCall {
        name: function.map(|function| function.name.as_str()),
        api: function.map(|function| function.api),
        host: run.filter(|_| many).map(|run| run.host.as_str()),
        rank: run.and_then(|run| run.rank),
        pid: block.pid(),
        tid: call.key.tid,
        depth: call.key.depth,
        return_address: format!("{:#x}", call.site),
        unwound: call.key.outcome == Outcome::Unwound,
        result: decoded.map(|decoded| &decoded.result),
        args: decoded.map(|decoded| &decoded.args),
    };
    let mut text = serde_json::to_string(&object).unwrap_or_default();
    text.pop();
    text
}

fn write_json(
    out: &mut impl Write,
    line: &str,
    start_ns: u64,
    duration_ns: Option<u64>,
) -> io::Result<()> {
    let (mut start, mut duration) = (itoa::Buffer::new(), itoa::Buffer::new());
    let parts = [
        line,
        ",\"start_ns\":",
        start.format(start_ns),
        ",\"duration_ns\":",
        duration_ns.map_or("null", |ns| duration.format(ns)),
        "}\n",
    ];
    parts
        .into_iter()
        .try_for_each(|part| out.write_all(part.as_bytes()))
}
