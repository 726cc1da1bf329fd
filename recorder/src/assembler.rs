//! Pairs a ring's records into calls and packs them into chunks. A buggy program can scribble on
//! its ring, so every record is checked.

use crate::Timebase;
use gputrace_apis::{Catalog, Function, FunctionId};
use gputrace_formats::spans::{Encoder, Key, Outcome, Packed, Template, Track};
use gputrace_formats::{Event, Loss, ProcessId};
use gputrace_ring::Damaged;
use gputrace_ring::record::{Header, Kind, MAX_DEPTH, MAX_RECORD_WORDS, PREFIX_WORDS};
use std::collections::BTreeMap;

pub enum Output {
    Spans(Packed),
    Event(Event),
}

struct OpenCall {
    header: Header,
    start_ns: u64,
    /// The return address and the arguments.
    words: Vec<u64>,
}

pub struct Assembler<F> {
    process: ProcessId,
    timebase: Timebase,
    emit: F,
    tid: u32,
    open: Vec<OpenCall>,
    calls: Encoder,
    functions: BTreeMap<FunctionId, Function>,
    waited_ns: u64,
    loss: Loss,
}

impl<F: FnMut(Output)> Assembler<F> {
    pub fn new(process: ProcessId, timebase: Timebase, emit: F) -> Self {
        let calls = Encoder::new(process, Track::Calls);
        Assembler {
            process,
            timebase,
            emit,
            tid: 0,
            open: Vec::new(),
            calls,
            functions: BTreeMap::new(),
            waited_ns: 0,
            loss: Loss::default(),
        }
    }

    /// Takes the whole records at the start of `words` and returns their length.
    pub fn feed(&mut self, words: &[u64]) -> Result<usize, Damaged> {
        let mut rest = words;
        while let Some((header, record, after)) = split_record(rest)? {
            rest = after;
            // Nearly always a call's two records follow each other.
            if let Some((exit_header, exit, after)) = split_record(rest).ok().flatten()
                && header.is_closed_by(exit_header)
                && header.depth() == self.open.len()
            {
                check_entry(header)?;
                self.push(
                    header,
                    Outcome::Returned,
                    &record[PREFIX_WORDS..],
                    &exit[PREFIX_WORDS..],
                    self.timebase.ns(record[1]),
                    self.timebase.ns(exit[1]),
                );
                rest = after;
            } else {
                self.take(header, self.timebase.ns(record[1]), &record[PREFIX_WORDS..])?;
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
                self.open.push(OpenCall {
                    header,
                    start_ns: now_ns,
                    words: body.to_vec(),
                });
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
                    self.push(
                        call.header,
                        outcome,
                        &call.words,
                        rest,
                        call.start_ns,
                        now_ns,
                    );
                }
            }
            Kind::Thread => {
                self.give_up_from(0);
                self.tid = header.subject();
            }
            Kind::Wait => {
                let began_ns = self.timebase.ns(*body.first().ok_or(Damaged)?);
                self.waited_ns = self
                    .waited_ns
                    .saturating_add(now_ns.saturating_sub(began_ns));
            }
        }
        Ok(())
    }

    /// Records the open calls at `depth` and deeper as never having returned.
    fn give_up_from(&mut self, depth: usize) {
        while let Some(call) = self.open.pop_if(|call| call.header.depth() >= depth) {
            self.push(
                call.header,
                Outcome::Unfinished,
                &call.words,
                &[],
                call.start_ns,
                call.start_ns,
            );
        }
    }

    #[inline(always)]
    fn push(
        &mut self,
        header: Header,
        outcome: Outcome,
        entry: &[u64],
        exit: &[u64],
        start_ns: u64,
        end_ns: u64,
    ) {
        let key = Key {
            subject: header.subject(),
            depth: header.depth() as u8,
            outcome,
            tid: self.tid,
            argument_words: entry.len() as u16 - 1,
            attachment_words: 0,
        };
        self.calls
            .push(key, entry, exit, start_ns, end_ns.max(start_ns));
        if self.calls.is_full() {
            self.flush();
        }
    }

    /// Notes that part of the ring was given up.
    pub fn note_damage(&mut self) {
        self.loss.damaged_stretches += 1;
        self.open.clear();
    }

    #[inline(never)]
    pub fn flush(&mut self) {
        if !self.calls.is_empty() {
            let failed = |call: &Template| {
                call.status() != 0
                    && definition(&mut self.functions, call.function())
                        .is_some_and(|function| function.is_failure(call.status()))
            };
            match self.calls.finish(failed) {
                Ok(packed) => (self.emit)(Output::Spans(packed)),
                Err(_) => self.loss.damaged_stretches += 1,
            }
        }
        if self.waited_ns != 0 {
            (self.emit)(Output::Event(Event::Waited {
                process: self.process,
                total_ns: std::mem::take(&mut self.waited_ns),
            }));
        }
        if self.loss != Loss::default() {
            (self.emit)(Output::Event(Event::Lost(
                self.process,
                std::mem::take(&mut self.loss),
            )));
        }
    }

    pub fn finish(mut self) {
        self.give_up_from(0);
        self.flush();
    }
}

/// `None` where the record is not all there yet.
#[inline(always)]
fn split_record(words: &[u64]) -> Result<Option<(Header, &[u64], &[u64])>, Damaged> {
    let Some(header) = words.first().copied().map(Header) else {
        return Ok(None);
    };
    if !(PREFIX_WORDS..=MAX_RECORD_WORDS).contains(&header.words()) {
        return Err(Damaged);
    }
    Ok(words
        .split_at_checked(header.words())
        .map(|(record, rest)| (header, record, rest)))
}

#[inline(always)]
fn check_entry(header: Header) -> Result<(), Damaged> {
    let valid = header.subject() < gputrace_tables::count()
        && header.words() > PREFIX_WORDS
        && header.depth() < MAX_DEPTH;
    valid.then_some(()).ok_or(Damaged)
}

fn definition(known: &mut BTreeMap<FunctionId, Function>, id: FunctionId) -> Option<&Function> {
    if !known.contains_key(&id) {
        known.extend(gputrace_tables::define(id, &Catalog::default()).functions);
    }
    known.get(&id)
}
