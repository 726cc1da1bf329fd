//! `dump` for people: a line for each span, as strace would write it.

use crate::text::{bytes, plain};
use gputrace_analyzer::{Block, CallRecord, Entry, Location, Origin, without_parameters};
use gputrace_apis::Value;
use gputrace_formats::spans::{Outcome, Template, Track};
use gputrace_formats::work::RangeKind;
use std::fmt::{self, Write as _};
use std::io::{self, Write};

/// The same for every span of one template.
pub struct Line {
    text: String,
    /// Where an OpenCL launch's arguments and the duration go.
    gap: usize,
}

pub fn describe(block: Block, span: &Template) -> Option<Line> {
    let mut text = String::with_capacity(256);
    let (site, stack) = match block.track() {
        Track::Calls => {
            let call = block.call_record(span);
            write_call(&mut text, &call, span.key.outcome).ok()?;
            (call.site, call.stack)
        }
        Track::Ranges => {
            let range = block.range_record(span);
            write_origin(&mut text, range.origin, range.depth).ok()?;
            text += if range.kind == Some(RangeKind::Mark) { "mark " } else { "" };
            text += &range.name;
            (None, Vec::new())
        }
        Track::Device => {
            let work = block.work_record(span)?;
            write_origin(&mut text, work.origin, 0).ok()?;
            write!(text, "{}: {}", work.stream_title(), work.name).ok()?;
            if work.bytes > 0 {
                write!(text, ", {}", bytes(work.bytes)).ok()?;
            }
            (work.site, Vec::new())
        }
    };
    if let std::borrow::Cow::Owned(escaped) = plain(&text) {
        text = escaped;
    }
    let gap = text.len();
    let mut add = |joint: &str, frame: &Location| text.extend([joint, &plain(&frame.to_string())]);
    site.iter().for_each(|site| add(" at ", site));
    stack.iter().for_each(|frame| add("\n        from ", frame));
    text.push('\n');
    Some(Line { text, gap })
}

fn write_origin(
    text: &mut String,
    Origin { host, rank, pid, tid }: Origin,
    depth: u8,
) -> fmt::Result {
    text.push_str(" [");
    match (host, rank) {
        (Some(_), Some(rank)) => write!(text, "rank {rank} ")?,
        (Some(host), None) => write!(text, "{host} ")?,
        (None, _) => {}
    }
    write!(text, "{pid}")?;
    if tid != pid && tid != 0 {
        write!(text, "/{tid}")?;
    }
    write!(text, "] {:1$}", "", 2 * usize::from(depth))
}

fn write_call(text: &mut String, call: &CallRecord, outcome: Outcome) -> fmt::Result {
    write_origin(text, call.origin, call.depth)?;
    let (Some(name), Some(args)) = (call.name, &call.args) else {
        return text.write_str("(unknown function)");
    };
    write!(text, "{name}({args})")?;
    match outcome {
        Outcome::Returned if call.result == Value::Absent => {}
        Outcome::Returned => write!(text, " = {}", call.result)?,
        Outcome::Unwound => text.push_str(" = ? (unwound)"),
        Outcome::Unfinished => text.push_str(" = ? (never returned)"),
    }
    let Some(kernel) = call.kernel else {
        return Ok(());
    };
    let arguments: Vec<_> = call.kernel_args.iter().map(ToString::to_string).collect();
    match arguments.is_empty() {
        true => write!(text, " launches {kernel}"),
        false => write!(text, " launches {}({})", without_parameters(kernel), arguments.join(", ")),
    }
}

pub fn write(out: &mut impl Write, entry: Entry<Line>) -> io::Result<()> {
    let (what, place) = entry.described.text.as_bytes().split_at(entry.described.gap);
    write_seconds(out, entry.start_ns)?;
    out.write_all(what)?;
    if let Some((last, others)) = entry.arguments.split_last() {
        out.write_all(b"(")?;
        others.iter().try_for_each(|argument| write!(out, "{argument}, "))?;
        write!(out, "{last})")?;
    }
    if let Some(duration_ns) = entry.duration_ns {
        out.write_all(b" <")?;
        write_seconds(out, duration_ns)?;
        out.write_all(b">")?;
    }
    if let Some(call_start_ns) = entry.call_start_ns {
        out.write_all(b" queued ")?;
        write_seconds(out, call_start_ns)?;
    }
    out.write_all(place)
}

fn write_seconds(out: &mut impl Write, ns: u64) -> io::Result<()> {
    const SECOND: u64 = 1_000_000_000;
    let mut digits = itoa::Buffer::new();
    out.write_all(digits.format(ns / SECOND).as_bytes())?;
    out.write_all(b".")?;
    // The added second supplies the leading zeros.
    out.write_all(&digits.format(SECOND + ns % SECOND).as_bytes()[1..])
}
