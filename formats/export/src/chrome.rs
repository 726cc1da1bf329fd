//! The Trace Event Format, which chrome://tracing, Perfetto and speedscope read.

use crate::{
    Argument, Description, Encoder, FLUSH_BYTES, Flow, Lane, MEMORY_COUNTER, Slice, Timeline,
};
use serde_json::json;
use std::io::{self, BufWriter, Write};

/// Every lane needs a thread id. These are beyond those of real threads.
const FIRST_INVENTED_TID: u32 = 0x7fc0_0000;

pub struct Chrome<W: Write> {
    out: BufWriter<W>,
    /// For each lane, the keys that put an event in it.
    places: Vec<String>,
    flows: u64,
}

impl<W: Write> Chrome<W> {
    pub fn new(out: W) -> io::Result<Self> {
        let mut out = BufWriter::with_capacity(FLUSH_BYTES, out);
        // Every later event can then start with a comma.
        let first = r#"{"ph":"M","name":"exporter","pid":0,"args":{"name":"gputrace"}}"#;
        write!(out, "{{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{first}")?;
        Ok(Chrome { out, places: Vec::new(), flows: 0 })
    }

    /// Microseconds, exactly.
    #[inline(always)]
    fn time(&mut self, key: &[u8], ns: u64) -> io::Result<()> {
        let digit = |unit: u64| b'0' + (ns / unit % 10) as u8;
        self.out.write_all(key)?;
        self.out.write_all(itoa::Buffer::new().format(ns / 1000).as_bytes())?;
        self.out.write_all(&[b'.', digit(100), digit(10), digit(1)])
    }

    #[inline(always)]
    fn place(&mut self, lane: Lane, at_ns: u64) -> io::Result<()> {
        self.out.write_all(self.places[lane.number as usize].as_bytes())?;
        self.time(b",\"ts\":", at_ns)
    }

    fn arrow_end(&mut self, phase: &str, lane: Lane, at_ns: u64) -> io::Result<()> {
        write!(
            self.out,
            ",\n{{\"name\":\"queued\",\"cat\":\"flow\",{phase},\"id\":{}",
            self.flows
        )?;
        self.place(lane, at_ns)?;
        self.out.write_all(b"}")
    }
}

/// The start of an event, up to the end of its last argument.
fn encode(Description { name, category, arguments }: &Description) -> io::Result<Box<[u8]>> {
    let mut text = Vec::with_capacity(512);
    text.extend(b",\n{\"name\":");
    serde_json::to_writer(&mut text, &**name)?;
    write!(text, ",\"cat\":\"{category}\",\"args\":{{")?;
    for (index, (key, value)) in arguments.iter().enumerate() {
        text.extend((index > 0).then_some(b','));
        serde_json::to_writer(&mut text, key)?;
        text.push(b':');
        match value {
            Argument::Signed(number) => serde_json::to_writer(&mut text, number)?,
            Argument::Unsigned(number) => serde_json::to_writer(&mut text, number)?,
            Argument::Real(number) => serde_json::to_writer(&mut text, number)?,
            Argument::Pointer(address) => write!(text, "\"{address:#x}\"")?,
            Argument::Text(words) => serde_json::to_writer(&mut text, &**words)?,
        }
    }
    Ok(text[..].into())
}

impl<W: Write> Timeline for Chrome<W> {
    fn encoder(&self) -> Encoder {
        Box::new(|description| encode(description).expect("writing to memory does not fail"))
    }

    fn process(&mut self, pid: u32, name: &str) -> io::Result<()> {
        let event = json!({"ph": "M", "name": "process_name", "pid": pid, "args": {"name": name}});
        write!(self.out, ",\n{event}")
    }

    fn lane(&mut self, Lane { number, pid, tid }: Lane, name: &str) -> io::Result<()> {
        let tid = tid.unwrap_or(FIRST_INVENTED_TID.wrapping_add(number));
        self.places.push(format!(",\"pid\":{pid},\"tid\":{tid}"));
        let event = json!({"ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": {"name": name}});
        write!(self.out, ",\n{event}")
    }

    fn slice(&mut self, encoded: &[u8], slice: Slice) -> io::Result<()> {
        self.out.write_all(encoded)?;
        if let Some((key, value)) = slice.extra {
            self.out.write_all(if encoded.ends_with(b"{") { b"" } else { b"," })?;
            serde_json::to_writer(&mut self.out, key)?;
            self.out.write_all(b":")?;
            serde_json::to_writer(&mut self.out, value)?;
        }
        match slice.duration_ns {
            Some(duration_ns) => self.time(b"},\"ph\":\"X\",\"dur\":", duration_ns)?,
            None => self.out.write_all(b"},\"ph\":\"i\",\"s\":\"t\"")?,
        }
        self.place(slice.lane, slice.start_ns)?;
        self.out.write_all(b"}")?;
        if let Flow::From(lane, at_ns) = slice.flow {
            self.flows += 1;
            self.arrow_end("\"ph\":\"s\"", lane, at_ns)?;
            self.arrow_end("\"ph\":\"f\",\"bp\":\"e\"", slice.lane, slice.start_ns)?;
        }
        Ok(())
    }

    fn memory(&mut self, pid: u32, at_ns: u64, bytes: u64) -> io::Result<()> {
        write!(
            self.out,
            ",\n{{\"ph\":\"C\",\"name\":\"{MEMORY_COUNTER}\",\"pid\":{pid},\"args\":{{\"bytes\":{bytes}}}"
        )?;
        self.time(b",\"ts\":", at_ns)?;
        self.out.write_all(b"}")
    }

    fn finish(mut self) -> io::Result<()> {
        self.out.write_all(b"\n]}\n")?;
        self.out.flush()
    }
}
