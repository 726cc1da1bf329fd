//! `dump --format jsonl`: an object on each line. Scripts rely on its keys.

use gputrace_analyzer::{Block, Entry};
use gputrace_formats::spans::{Template, Track};
use std::io::{self, Write};

/// The object without its times and its closing brace.
pub fn describe(block: Block, span: &Template) -> Option<Vec<u8>> {
    let object = match block.track() {
        Track::Calls => serde_json::to_vec(&block.call_record(span)),
        Track::Ranges => serde_json::to_vec(&block.range_record(span)),
        Track::Device => serde_json::to_vec(&block.work_record(span)?),
    };
    let mut object = crate::text::plain_json(object.ok()?);
    object.pop();
    Some(object)
}

pub fn write(out: &mut impl Write, entry: Entry<Vec<u8>>) -> io::Result<()> {
    out.write_all(entry.described)?;
    if !entry.arguments.is_empty() {
        out.write_all(b",\"kernel_args\":")?;
        let values: Vec<_> = entry.arguments.iter().map(|argument| &argument.value).collect();
        serde_json::to_writer(&mut *out, &values)?;
    }
    write_time(out, b",\"start_ns\":", Some(entry.start_ns))?;
    write_time(out, b",\"duration_ns\":", entry.duration_ns)?;
    if entry.block.track() == Track::Device {
        write_time(out, b",\"call_start_ns\":", entry.call_start_ns)?;
    }
    out.write_all(b"}\n")
}

#[inline]
fn write_time(out: &mut impl Write, key: &[u8], ns: Option<u64>) -> io::Result<()> {
    let mut digits = itoa::Buffer::new();
    out.write_all(key)?;
    out.write_all(ns.map_or("null", |ns| digits.format(ns)).as_bytes())
}
