//! Pairs a ring's records into spans. A buggy program can scribble on its ring, so every record
//! is checked.

mod chunks;
mod device;
mod ranges;

use crate::Timebase;
use chunks::Chunks;
use gputrace_formats::spans::{Key, Outcome, Packed};
use gputrace_formats::{Event, ProcessId};
use gputrace_ring::record::{Header, Kind, MAX_DEPTH, MAX_RECORD_WORDS, PREFIX_WORDS};
use gputrace_ring::{Damaged, attachment, work::RangeKind};

pub enum Output {
    Spans(Packed),
    Event(Event),
    /// Return addresses that spans refer to.
    Sites(ProcessId, Vec<u64>),
}

struct OpenCall {
    header: Header,
    start_ns: u64,
    /// The return address and the arguments.
    words: Vec<u64>,
    attachments: Vec<u64>,
}

pub struct Assembler<F> {
    timebase: Timebase,
    chunks: Chunks<F>,
    tid: u32,
    /// The last sign of life from the thread.
    last_ns: u64,
    open: Vec<OpenCall>,
    /// The buffers of calls that were closed. Every launch needs a pair.
    spare: Vec<[Vec<u64>; 2]>,
    ranges: ranges::OpenRanges,
    clocks: device::DeviceClocks,
}

impl<F: FnMut(Output)> Assembler<F> {
    pub fn new(process: ProcessId, timebase: Timebase, emit: F) -> Self {
        Assembler {
            timebase,
            chunks: Chunks::new(process, emit),
            tid: 0,
            last_ns: 0,
            open: Vec::new(),
            spare: Vec::new(),
            ranges: Default::default(),
            clocks: Default::default(),
        }
    }

    /// Takes the whole records at the start of `words` and returns their length.
    pub fn feed(&mut self, words: &[u64]) -> Result<usize, Damaged> {
        let mut rest = words;
        while let Some((header, record)) = split_record(&mut rest)? {
            let (start_ns, mut after) = (self.timebase.ns(record[1]), rest);
            // Nearly always a call's two records follow each other.
            if let Ok(Some((exit_header, exit))) = split_record(&mut after)
                && header.is_closed_by(exit_header)
                && header.depth() == self.open.len()
            {
                check_entry(header)?;
                self.last_ns = self.timebase.ns(exit[1]);
                let key = self.key(header, Outcome::Returned, 0);
                self.chunks.push_call(
                    key,
                    &record[PREFIX_WORDS..],
                    &exit[PREFIX_WORDS..],
                    start_ns,
                    self.last_ns,
                );
                rest = after;
            } else {
                self.take(header, start_ns, &record[PREFIX_WORDS..])?;
                self.last_ns = self.last_ns.max(start_ns);
            }
        }
        Ok(words.len() - rest.len())
    }

    #[inline(never)]
    fn take(&mut self, header: Header, now_ns: u64, body: &[u64]) -> Result<(), Damaged> {
        match header.kind().ok_or(Damaged)? {
            Kind::Enter => {
                check_entry(header)?;
                self.give_up_from(header.depth());
                let [mut words, attachments] = self.spare.pop().unwrap_or_default();
                words.extend(body);
                self.open.push(OpenCall { header, start_ns: now_ns, words, attachments });
            }
            kind @ (Kind::Exit | Kind::Unwind) => {
                self.give_up_from(header.depth() + 1);
                let is_its_end = |call: &mut OpenCall| {
                    call.header.is_closed_by(header)
                        || (kind == Kind::Unwind && call.header.depth() == header.depth())
                };
                if let Some(call) = self.open.pop_if(is_its_end) {
                    let (outcome, rest) = if kind == Kind::Exit {
                        (Outcome::Returned, body)
                    } else {
                        (Outcome::Unwound, &[][..])
                    };
                    self.close(call, outcome, rest, now_ns);
                }
            }
            Kind::Attach => {
                let has_room = |call: &&mut OpenCall| call.attachments.len() < MAX_RECORD_WORDS;
                if let Some(call) = self
                    .open
                    .iter_mut()
                    .rfind(|call| call.header.depth() == header.depth())
                    .filter(has_room)
                {
                    call.attachments.push(attachment::section(header.subject(), body.len()));
                    call.attachments.extend(body);
                }
            }
            Kind::Thread => {
                self.end_thread();
                self.tid = header.subject();
            }
            Kind::Wait => {
                let began_ns = self.timebase.ns(*body.first().ok_or(Damaged)?);
                self.chunks.waited_ns =
                    self.chunks.waited_ns.saturating_add(now_ns.saturating_sub(began_ns));
            }
            Kind::Work => self.clocks.take(
                &mut self.chunks,
                &self.timebase,
                header.subject(),
                now_ns,
                body,
            )?,
            Kind::Push => self.ranges.push(header.subject(), now_ns, body)?,
            Kind::Pop => self.ranges.pop(&mut self.chunks, self.tid, header.subject(), now_ns),
            Kind::Range => {
                let (kind, ([tid, began], name)) = RangeKind::from_subject(header.subject())
                    .zip(body.split_first_chunk())
                    .ok_or(Damaged)?;
                let depth = if kind == RangeKind::Mark { self.ranges.depth() } else { 0 };
                let key = ranges::key(kind, *tid as u32, depth, Outcome::Returned, name);
                self.chunks.push_other(key, 0, name, (self.timebase.ns(*began), now_ns), None);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn key(&self, entry: Header, outcome: Outcome, attachment_words: usize) -> Key {
        Key {
            subject: entry.subject(),
            depth: entry.depth() as u8,
            outcome,
            tid: self.tid,
            argument_words: (entry.words() - PREFIX_WORDS - 1) as u16,
            attachment_words: attachment_words as u16,
        }
    }

    fn close(&mut self, mut call: OpenCall, outcome: Outcome, rest: &[u64], end_ns: u64) {
        call.words.extend(rest);
        let key = self.key(call.header, outcome, call.attachments.len());
        self.chunks.push_call(key, &call.words, &call.attachments, call.start_ns, end_ns);
        let mut buffers = [call.words, call.attachments];
        buffers.iter_mut().for_each(Vec::clear);
        self.spare.push(buffers);
    }

    /// Records the open calls at `depth` and deeper as never having returned.
    fn give_up_from(&mut self, depth: usize) {
        while let Some(call) = self.open.pop_if(|call| call.header.depth() >= depth) {
            self.close(call, Outcome::Unfinished, &[], 0);
        }
    }

    fn end_thread(&mut self) {
        self.give_up_from(0);
        self.ranges.give_up(&mut self.chunks, self.tid, self.last_ns);
    }

    /// Notes that part of the ring was given up.
    pub fn note_damage(&mut self) {
        self.chunks.loss.damaged_stretches += 1;
        self.open.clear();
        self.ranges = Default::default();
    }

    pub fn flush(&mut self) {
        self.chunks.flush();
    }

    pub fn finish(mut self) {
        self.end_thread();
        self.flush();
    }
}

/// `None` where the record is not all there yet.
#[inline(always)]
fn split_record<'a>(words: &mut &'a [u64]) -> Result<Option<(Header, &'a [u64])>, Damaged> {
    let Some(header) = words.first().copied().map(Header) else {
        return Ok(None);
    };
    if !(PREFIX_WORDS..=MAX_RECORD_WORDS).contains(&header.words()) {
        return Err(Damaged);
    }
    Ok(words.split_off(..header.words()).map(|record| (header, record)))
}

#[inline(always)]
fn check_entry(header: Header) -> Result<(), Damaged> {
    let valid = header.subject() < gputrace_tables::count()
        && header.words() > PREFIX_WORDS
        && header.depth() < MAX_DEPTH;
    valid.then_some(()).ok_or(Damaged)
}
