//! Appends chunks to a trace. Each goes out in one write, so a reader sees it whole or cut.

use crate::Event;
use crate::frame::{self, Head, Prefix};
use crate::spans::Packed;
use std::io::{self, Write};

/// Leaves room below the reader's limit for the largest single event.
const EVENT_CHUNK_BYTES: usize = frame::MAX_EVENT_BYTES / 4;
const EVENT_COMPRESSION_LEVEL: i32 = 3;

pub struct TraceWriter<W> {
    out: W,
    events: Vec<u8>,
}

impl<W: Write> TraceWriter<W> {
    pub fn new(mut out: W) -> io::Result<Self> {
        out.write_all(&[&frame::FILE_MAGIC[..], &frame::VERSION.to_le_bytes()].concat())?;
        Ok(TraceWriter { out, events: Vec::new() })
    }

    /// Events compress better together, so they wait for a flush or the next spans.
    pub fn event(&mut self, event: &Event) -> io::Result<()> {
        self.events.extend(postcard::to_allocvec(event).map_err(io::Error::other)?);
        if self.events.len() >= EVENT_CHUNK_BYTES { self.flush() } else { Ok(()) }
    }

    pub fn spans(&mut self, spans: Packed) -> io::Result<()> {
        self.flush()?;
        self.chunk(&Head::Spans(spans.summary), &spans.body)
    }

    pub fn flush(&mut self) -> io::Result<()> {
        if self.events.is_empty() {
            return Ok(());
        }
        let body =
            zstd::bulk::compress(&std::mem::take(&mut self.events), EVENT_COMPRESSION_LEVEL)?;
        self.chunk(&Head::Events, &body)
    }

    fn chunk(&mut self, head: &Head, body: &[u8]) -> io::Result<()> {
        let head = postcard::to_allocvec(head).map_err(io::Error::other)?;
        self.out.write_all(&[&Prefix::of(&head, body).to_bytes(), &head, body].concat())
    }
}
