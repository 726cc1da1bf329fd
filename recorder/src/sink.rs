//! The thread that writes the file, or, for a flight recorder, holds chunks back.

use crate::assembler::Output;
use crate::locator::Locator;
use crate::{FlightRecorder, drain::FLUSH_INTERVAL};
use crossbeam::channel::{self, Receiver, RecvTimeoutError, Sender};
use gputrace_apis::{Catalog, FunctionId};
use gputrace_formats::spans::{Packed, Track};
use gputrace_formats::{Event, ProcessId, TraceWriter};
use std::thread::{self, JoinHandle};
use std::{collections::VecDeque, fs::File, io};

/// A slow disk fills this queue, then the rings, and then the program waits.
const QUEUE_LENGTH: usize = 64;

pub enum Item {
    Spans(Packed),
    Event(Event),
    Sites(ProcessId, Vec<u64>),
    /// Writes the events so far, and what a flight recorder holds.
    Save,
    Flush,
}

impl From<Output> for Item {
    fn from(output: Output) -> Item {
        match output {
            Output::Spans(spans) => Item::Spans(spans),
            Output::Event(event) => Item::Event(event),
            Output::Sites(process, sites) => Item::Sites(process, sites),
        }
    }
}

#[derive(Clone)]
pub struct Sink(Sender<Item>);

impl Sink {
    /// The thread ends with the last sink, or at the first write that fails.
    pub fn start(
        file: File,
        flight: Option<FlightRecorder>,
    ) -> io::Result<(Sink, JoinHandle<io::Result<()>>)> {
        let (sender, receiver) = channel::bounded(QUEUE_LENGTH);
        let thread = thread::Builder::new().spawn(move || {
            let file = TraceWriter::new(file)?;
            Writer {
                file,
                locator: Locator::start()?,
                defined: Catalog::default(),
                flight,
                held: VecDeque::new(),
                held_bytes: 0,
                discarded_calls: 0,
                saved_until_ns: None,
            }
            .run(&receiver)
        })?;
        Ok((Sink(sender), thread))
    }

    pub fn send(&self, item: Item) {
        let _ = self.0.send(item);
    }

    pub fn event(&self, event: Event) {
        self.send(Item::Event(event));
    }
}

struct Writer {
    file: TraceWriter<File>,
    locator: Locator,
    defined: Catalog,
    flight: Option<FlightRecorder>,
    held: VecDeque<Packed>,
    held_bytes: u64,
    discarded_calls: u64,
    /// What other threads did before a slow call is saved with it, though it arrives later.
    saved_until_ns: Option<u64>,
}

impl Writer {
    fn run(mut self, items: &Receiver<Item>) -> io::Result<()> {
        loop {
            let item = items.recv_timeout(FLUSH_INTERVAL);
            let is_last = matches!(item, Ok(Item::Event(Event::Finished { .. })));
            self.locator.take(is_last).iter().try_for_each(|site| self.file.event(site))?;
            match item {
                Ok(Item::Event(event)) => {
                    self.locator.notice(&event);
                    self.file.event(&event)?;
                }
                Ok(Item::Sites(process, sites)) => self.locator.locate(process, sites),
                Ok(Item::Spans(spans)) => self.take(spans)?,
                Ok(Item::Save) => self.save()?,
                Ok(Item::Flush) | Err(RecvTimeoutError::Timeout) => self.file.flush()?,
                Err(RecvTimeoutError::Disconnected) => return self.file.flush(),
            }
        }
    }

    fn take(&mut self, spans: Packed) -> io::Result<()> {
        let Some(flight) = self.flight else {
            return self.write(spans);
        };
        let summary = &spans.summary;
        let is_slow = |limit: std::time::Duration| {
            summary.track == Track::Calls
                && summary
                    .subjects
                    .iter()
                    .any(|totals| u128::from(totals.max_ns) > limit.as_nanos())
        };
        if flight.save_if_slower.is_some_and(is_slow) {
            self.saved_until_ns = self.saved_until_ns.max(Some(summary.end_ns));
            self.held.push_back(spans);
            return self.save();
        }
        if self.saved_until_ns.is_some_and(|until| summary.start_ns < until) {
            return self.write(spans);
        }
        self.held_bytes += cost(&spans);
        self.held.push_back(spans);
        while self.held_bytes > flight.bytes
            && self.held.len() > 1
            && let Some(oldest) = self.held.pop_front()
        {
            self.held_bytes -= cost(&oldest);
            self.discarded_calls +=
                if oldest.summary.track == Track::Calls { oldest.summary.count.into() } else { 0 };
        }
        Ok(())
    }

    fn save(&mut self) -> io::Result<()> {
        if self.flight.is_some() {
            std::mem::take(&mut self.held).into_iter().try_for_each(|spans| self.write(spans))?;
            self.held_bytes = 0;
            self.file.event(&Event::Saved {
                discarded_calls: std::mem::take(&mut self.discarded_calls),
            })?;
        }
        self.file.flush()
    }

    fn write(&mut self, spans: Packed) -> io::Result<()> {
        for function in spans.summary.subjects.iter().map(|totals| FunctionId(totals.subject)) {
            if spans.summary.track == Track::Calls
                && !self.defined.functions.contains_key(&function)
            {
                let new = gputrace_tables::define(function, &self.defined);
                self.file.event(&Event::Defined(new.clone()))?;
                self.defined.merge(new);
            }
        }
        self.file.spans(spans)
    }
}

fn cost(spans: &Packed) -> u64 {
    (spans.body.len() + size_of::<Packed>() + size_of_val(&spans.summary.subjects[..])) as u64
}
