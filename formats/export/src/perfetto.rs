//! Perfetto's native format: track events on one sequence, with interned strings.

use crate::protobuf::Message;
use crate::{
    Argument, Description, Encoder, FLUSH_BYTES, Flow, Lane, MEMORY_COUNTER, Slice, Timeline,
};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::hash::BuildHasher;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

// Field numbers and enum values of perfetto_trace.proto, by message.
const TRACE_PACKET: u64 = 1;
mod packet {
    pub const TIMESTAMP: u64 = 8;
    pub const SEQUENCE: u64 = 10;
    pub const EVENT: u64 = 11;
    pub const INTERNED: u64 = 12;
    pub const FLAGS: u64 = 13;
    pub const TRACK: u64 = 60;
    pub const CLEARS_STATE: u64 = 1;
    pub const NEEDS_STATE: u64 = 2;
}
mod event {
    pub const ANNOTATION: u64 = 4;
    pub const TYPE: u64 = 9;
    pub const TRACK: u64 = 11;
    pub const COUNTER_VALUE: u64 = 30;
    pub const FLOW: u64 = 47;
    pub const BEGIN: u64 = 1;
    pub const END: u64 = 2;
    pub const INSTANT: u64 = 3;
    pub const COUNTER: u64 = 4;
}
mod track {
    pub const UUID: u64 = 1;
    pub const NAME: u64 = 2;
    pub const PROCESS: u64 = 3;
    pub const THREAD: u64 = 4;
    pub const PARENT: u64 = 5;
    pub const COUNTER: u64 = 8;
    pub const PID: u64 = 1;
    pub const TID: u64 = 2;
    pub const THREAD_NAME: u64 = 5;
    pub const PROCESS_NAME: u64 = 6;
    pub const UNIT: u64 = 3;
    pub const BYTES: u64 = 3;
}
mod annotation {
    pub const UNSIGNED: u64 = 3;
    pub const SIGNED: u64 = 4;
    pub const REAL: u64 = 5;
    pub const POINTER: u64 = 7;
}

/// A string's field in `InternedData`, and those that refer to it by number and in full.
struct Use(u64, u64, u64);
const CATEGORY: Use = Use(1, 3, 22);
const EVENT_NAME: Use = Use(2, 10, 23);
const KEY: Use = Use(3, 1, 10);
const VALUE: Use = Use(29, 17, 6);

/// Strings beyond these are written out each time.
const MAX_INTERNED: usize = 1 << 14;

pub struct Perfetto<W> {
    out: W,
    pending: Message,
    strings: Arc<Mutex<Strings>>,
    /// For each lane, the ends of the slices still open.
    open: Vec<Vec<u64>>,
    counters: FxHashSet<u32>,
}

#[derive(Default)]
struct Strings {
    /// By their field in `InternedData`.
    numbers: [FxHashMap<String, u64>; VALUE.0 as usize + 1],
    /// Packets that must be written before any event that is pending.
    announcements: Message,
}

fn lock(strings: &Mutex<Strings>) -> MutexGuard<'_, Strings> {
    strings.lock().unwrap_or_else(PoisonError::into_inner)
}

fn process_uuid(pid: u32) -> u64 {
    1 << 32 | u64::from(pid)
}

#[inline(always)]
fn add_packet(trace: &mut Message, fill: impl FnOnce(&mut Message) -> &mut Message) {
    trace.nested(TRACE_PACKET, |packet| fill(packet.number(packet::SEQUENCE, 1u32)));
}

impl Strings {
    fn add<'m>(
        &mut self,
        message: &'m mut Message,
        Use(table, by_number, in_full): Use,
        text: &str,
    ) -> &'m mut Message {
        let known = &mut self.numbers[table as usize];
        if let Some(number) = known.get(text) {
            return message.number(by_number, *number);
        } else if known.len() >= MAX_INTERNED {
            return message.text(in_full, text);
        }
        let number = known.len() as u64 + 1;
        known.insert(text.into(), number);
        add_packet(&mut self.announcements, |packet| {
            packet.nested(packet::INTERNED, |data| {
                data.nested(table, |entry| entry.number(1, number).text(2, text))
            })
        });
        message.number(by_number, number)
    }

    fn encode(&mut self, description: &Description) -> Box<[u8]> {
        let mut event = Message(Vec::with_capacity(256));
        self.add(&mut event, CATEGORY, description.category);
        self.add(&mut event, EVENT_NAME, &description.name);
        for (key, value) in &description.arguments {
            event.nested(event::ANNOTATION, |note| match (self.add(note, KEY, key), value) {
                (note, Argument::Signed(number)) => note.number(annotation::SIGNED, *number as u64),
                (note, Argument::Unsigned(number)) => note.number(annotation::UNSIGNED, *number),
                (note, Argument::Real(number)) => note.fixed(annotation::REAL, number.to_bits()),
                (note, Argument::Pointer(address)) => note.number(annotation::POINTER, *address),
                (note, Argument::Text(text)) => self.add(note, VALUE, text),
            });
        }
        event.0[..].into()
    }
}

impl<W: Write> Perfetto<W> {
    pub fn new(out: W) -> Self {
        let mut strings = Strings::default();
        add_packet(&mut strings.announcements, |packet| {
            packet.number(packet::FLAGS, packet::CLEARS_STATE)
        });
        Perfetto {
            out,
            pending: Message::default(),
            strings: Arc::new(strings.into()),
            open: Vec::new(),
            counters: FxHashSet::default(),
        }
    }

    #[inline(always)]
    fn event(
        &mut self,
        kind: u64,
        uuid: u64,
        at_ns: u64,
        fill: impl FnOnce(&mut Message) -> &mut Message,
    ) {
        add_packet(&mut self.pending, |packet| {
            packet.number(packet::TIMESTAMP, at_ns).number(packet::FLAGS, packet::NEEDS_STATE);
            packet.nested(packet::EVENT, |event| {
                fill(event.number(event::TYPE, kind).number(event::TRACK, uuid))
            })
        });
    }

    fn track(
        &mut self,
        uuid: u64,
        fill: impl FnOnce(&mut Message) -> &mut Message,
    ) -> io::Result<()> {
        add_packet(&mut self.pending, |packet| {
            packet.nested(packet::TRACK, |track| fill(track.number(track::UUID, uuid)))
        });
        self.flush_if_full()
    }

    #[inline]
    fn close_until(&mut self, lane: usize, until_ns: u64) {
        while let Some(end_ns) = self.open[lane].pop_if(|end_ns| *end_ns <= until_ns) {
            self.event(event::END, lane as u64 + 1, end_ns, |event| event);
        }
    }

    #[inline]
    fn flush_if_full(&mut self) -> io::Result<()> {
        if self.pending.0.len() < FLUSH_BYTES { Ok(()) } else { self.flush() }
    }

    fn flush(&mut self) -> io::Result<()> {
        let announcements = std::mem::take(&mut lock(&self.strings).announcements);
        self.out.write_all(&announcements.0)?;
        self.out.write_all(&self.pending.0)?;
        self.pending.0.clear();
        self.out.flush()
    }
}

impl<W: Write> Timeline for Perfetto<W> {
    fn encoder(&self) -> Encoder {
        let strings = Arc::clone(&self.strings);
        Box::new(move |description| lock(&strings).encode(description))
    }

    fn process(&mut self, pid: u32, name: &str) -> io::Result<()> {
        self.track(process_uuid(pid), |track| {
            track.nested(track::PROCESS, |process| {
                process.number(track::PID, pid).text(track::PROCESS_NAME, name)
            })
        })
    }

    fn lane(&mut self, Lane { number, pid, tid }: Lane, name: &str) -> io::Result<()> {
        self.open.push(Vec::new());
        self.track(u64::from(number) + 1, |track| match tid {
            Some(tid) => track.nested(track::THREAD, |thread| {
                thread
                    .number(track::PID, pid)
                    .number(track::TID, tid)
                    .text(track::THREAD_NAME, name)
            }),
            None => track.number(track::PARENT, process_uuid(pid)).text(track::NAME, name),
        })
    }

    fn slice(&mut self, encoded: &[u8], slice: Slice) -> io::Result<()> {
        let lane = slice.lane.number as usize;
        self.close_until(lane, slice.start_ns);
        self.open[lane].extend(slice.duration_ns.map(|duration_ns| slice.start_ns + duration_ns));
        let source = match slice.flow {
            Flow::None => None,
            Flow::Source => Some((slice.lane.number, slice.start_ns)),
            Flow::From(lane, at_ns) => Some((lane.number, at_ns)),
        };
        let kind = if slice.duration_ns.is_some() { event::BEGIN } else { event::INSTANT };
        self.event(kind, lane as u64 + 1, slice.start_ns, |event| {
            if let Some(source) = source {
                event.fixed(event::FLOW, FxBuildHasher.hash_one(source));
            }
            event.join(encoded);
            if let Some((key, value)) = slice.extra {
                event.nested(event::ANNOTATION, |note| note.text(KEY.2, key).text(VALUE.2, value));
            }
            event
        });
        self.flush_if_full()
    }

    fn memory(&mut self, pid: u32, at_ns: u64, bytes: u64) -> io::Result<()> {
        let uuid = 2 << 32 | u64::from(pid);
        if self.counters.insert(pid) {
            self.track(uuid, |track| {
                track.number(track::PARENT, process_uuid(pid)).text(track::NAME, MEMORY_COUNTER);
                track.nested(track::COUNTER, |counter| counter.number(track::UNIT, track::BYTES))
            })?;
        }
        self.event(event::COUNTER, uuid, at_ns, |event| event.number(event::COUNTER_VALUE, bytes));
        self.flush_if_full()
    }

    fn finish(mut self) -> io::Result<()> {
        (0..self.open.len()).for_each(|lane| self.close_until(lane, u64::MAX));
        self.flush()
    }
}
