//! Turns calls, ranges, device work and memory into the slices and counters of a timeline.

use super::lanes::{Lanes, Row};
use gputrace_analyzer::effects::{Effect, Interpreter};
use gputrace_analyzer::{Block, Query, without_parameters};
use gputrace_apis::Value;
use gputrace_export::{Argument, Description, Encoder, Flow, Slice, Timeline};
use gputrace_formats::spans::{Template, Track};
use gputrace_formats::work::RangeKind;
use std::fmt::{Display, Write};
use std::io;

/// Kept small: a chunk has thousands, which the writer visits in no order.
struct Described {
    encoded: Box<[u8]>,
    tid: u32,
    /// With its name. Calls go in their thread's lane.
    row: Option<Box<(Row, String)>>,
    is_instant: bool,
    queues_work: bool,
}

/// Returns how many slices it wrote.
pub fn write(query: &Query, timeline: impl Timeline) -> io::Result<u64> {
    let encoder = timeline.encoder();
    let (mut lanes, mut slices, mut kernel_args) = (Lanes::new(timeline), 0, String::new());
    let has_work = query.blocks(Track::Device).next().is_some();
    for track in [Track::Calls, Track::Ranges, Track::Device] {
        let describe = |block, span: &Template| describe(block, span, has_work, &encoder);
        query.log(track, describe, |entry| {
            let (block, start_ns, span) = (entry.block, entry.start_ns, entry.described);
            let lane = match span.row.as_deref() {
                Some((row, name)) => lanes.beside_threads(
                    block,
                    *row,
                    name,
                    start_ns,
                    start_ns + entry.duration_ns.unwrap_or(0),
                )?,
                None => lanes.thread(block, span.tid)?,
            };
            let flow = match entry.call_start_ns {
                Some(at_ns) => Flow::From(lanes.thread(block, span.tid)?, at_ns),
                None if span.queues_work => Flow::Source,
                None => Flow::None,
            };
            list(&mut kernel_args, entry.arguments);
            let extra = (!kernel_args.is_empty()).then_some(("kernel_args", kernel_args.as_str()));
            let duration_ns = entry.duration_ns.filter(|_| !span.is_instant);
            slices += 1;
            lanes.timeline.slice(&span.encoded, Slice { lane, start_ns, duration_ns, flow, extra })
        })?;
    }
    query.memory_changes(|block, at_ns, bytes| {
        let pid = lanes.pid(block)?;
        lanes.timeline.memory(pid, at_ns, bytes)
    })?;
    lanes.timeline.finish().map(|()| slices)
}

fn describe(block: Block, span: &Template, has_work: bool, encoder: &Encoder) -> Option<Described> {
    let (mut name, mut arguments, tid) = (block.name(span), Vec::with_capacity(12), span.key.tid);
    let text = |text: &dyn Display| Argument::Text(text.to_string().into());
    let (mut is_instant, mut queues_work) = (false, false);
    let (category, row, site) = match block.track() {
        Track::Calls => {
            let call = block.call_record(span);
            arguments.extend(
                call.args
                    .into_iter()
                    .flat_map(|args| args.0)
                    .map(|(key, value)| (key, argument(value))),
            );
            arguments.push((
                "result",
                if span.returned() { argument(call.result) } else { text(&"did not return") },
            ));
            if !call.kernel_args.is_empty() {
                let mut listed = String::new();
                list(&mut listed, &call.kernel_args);
                arguments.push(("kernel_args", Argument::Text(listed.into())));
            }
            if !call.stack.is_empty() {
                let frames: Vec<_> = call.stack.iter().map(ToString::to_string).collect();
                arguments.push(("stack", text(&frames.join("\n"))));
            }
            queues_work = has_work && queues(block, span);
            (call.api.map_or("call", |api| api.name()), None, call.site)
        }
        Track::Ranges => {
            let kind = block.range_record(span).kind;
            is_instant = kind == Some(RangeKind::Mark);
            let row = match kind {
                Some(RangeKind::Free) => (Row::FreeRanges, "NVTX".into()),
                _ => (Row::Ranges { tid }, format!("NVTX, thread {tid}")),
            };
            ("nvtx", Some(row), None)
        }
        Track::Device => {
            let work = block.work_record(span)?;
            arguments.extend((work.bytes > 0).then_some(("bytes", Argument::Unsigned(work.bytes))));
            name =
                block.kernel(span).map_or(name, |kernel| without_parameters(&kernel.name).into());
            (
                "device",
                Some((Row::Stream { device: work.device, stream: work.stream }, work.place())),
                work.site,
            )
        }
    };
    // OpenCL's launches have a parameter named `kernel`.
    arguments.extend(
        block
            .kernel(span)
            .map(|kernel| ("kernel_name", Argument::Text(kernel.name.as_str().into()))),
    );
    arguments.extend(site.map(|site| ("site", text(&site))));
    Some(Described {
        encoded: encoder(&Description { name, category, arguments }),
        tid,
        row: row.map(Box::new),
        is_instant,
        queues_work,
    })
}

fn queues(block: Block, call: &Template) -> bool {
    use Effect::*;
    let effect = || Interpreter::new(block.member).own_meaning(call).effect;
    call.launch().is_some()
        || matches!(
            effect(),
            Copy(_)
                | Fill { .. }
                | Launch(_)
                | LaunchGraph(_)
                | Enqueue
                | Map(_)
                | Unmap { .. }
                | Npp(_)
        )
}

fn argument(value: Value) -> Argument {
    match value {
        Value::Signed(number) => Argument::Signed(number),
        Value::Unsigned(number) => Argument::Unsigned(number),
        Value::F64(number) if number.is_finite() => Argument::Real(number),
        Value::Null => Argument::Pointer(0),
        Value::Handle { value, .. } | Value::Address { value, .. } => Argument::Pointer(value),
        Value::Enum { name: Some(name), .. } => Argument::Text(name.into()),
        Value::Text { text, cut: false } => Argument::Text(text.into()),
        other => Argument::Text(other.to_string().into()),
    }
}

fn list(text: &mut String, items: &[impl Display]) {
    text.clear();
    for (index, item) in items.iter().enumerate() {
        let _ = write!(text, "{}{item}", if index > 0 { ", " } else { "" });
    }
}
