//! One ring's open chunks, and what is sent on when each is packed.

use super::Output;
use gputrace_apis::{Catalog, Function, FunctionId};
use gputrace_formats::spans::{Encoder, Key, Template, Track};
use gputrace_formats::{Event, Loss, ProcessId};
use std::collections::BTreeMap;

/// A repeat that slips through only costs the locator a look-up.
const RECENT_SITES: usize = 1021;

pub struct Chunks<F> {
    process: ProcessId,
    emit: F,
    calls: Encoder,
    /// Most threads have neither ranges nor device work.
    others: [Option<Box<Encoder>>; 2],
    functions: BTreeMap<FunctionId, Function>,
    recent_sites: Vec<u64>,
    pub waited_ns: u64,
    pub loss: Loss,
}

impl<F: FnMut(Output)> Chunks<F> {
    pub fn new(process: ProcessId, emit: F) -> Self {
        let calls = Encoder::new(process, Track::Calls);
        Chunks {
            process,
            emit,
            calls,
            others: [None, None],
            functions: BTreeMap::new(),
            recent_sites: vec![0; RECENT_SITES],
            waited_ns: 0,
            loss: Loss::default(),
        }
    }

    #[inline(always)]
    pub fn push_call(&mut self, key: Key, entry: &[u64], exit: &[u64], start_ns: u64, end_ns: u64) {
        self.calls.push(key, entry, exit, start_ns, end_ns.max(start_ns));
        if self.calls.is_full() {
            self.flush();
        }
    }

    /// A range, or with a lead, device work.
    pub fn push_other(
        &mut self,
        key: Key,
        site: u64,
        payload: &[u64],
        (start_ns, end_ns): (u64, u64),
        lead_ns: Option<u64>,
    ) {
        let (index, track) =
            if lead_ns.is_some() { (0, Track::Device) } else { (1, Track::Ranges) };
        let encoder =
            self.others[index].get_or_insert_with(|| Box::new(Encoder::new(self.process, track)));
        encoder.push(key, &[site], payload, start_ns, end_ns.max(start_ns));
        lead_ns.into_iter().for_each(|lead_ns| encoder.push_lead(lead_ns));
        if encoder.is_full() {
            self.flush();
        }
    }

    #[inline(never)]
    pub fn flush(&mut self) {
        let mut sites = Vec::new();
        let mut note_sites = |span: &Template| {
            let is_new = |site: &u64| {
                std::mem::replace(&mut self.recent_sites[*site as usize % RECENT_SITES], *site)
                    != *site
            };
            sites.extend(span.stack().filter(is_new));
        };
        let others = self.others.iter_mut().flatten().map(|encoder| (&mut **encoder, false));
        for (encoder, has_calls) in [(&mut self.calls, true)]
            .into_iter()
            .chain(others)
            .filter(|(encoder, _)| !encoder.is_empty())
        {
            let packed = encoder.finish(|span| {
                note_sites(span);
                has_calls
                    && span.status() != 0
                    && definition(&mut self.functions, span.function())
                        .is_some_and(|function| function.is_failure(span.status()))
            });
            match packed {
                Ok(packed) => (self.emit)(Output::Spans(packed)),
                Err(_) => self.loss.damaged_stretches += 1,
            }
        }
        if !sites.is_empty() {
            (self.emit)(Output::Sites(self.process, sites));
        }
        if self.waited_ns != 0 {
            (self.emit)(Output::Event(Event::Waited {
                process: self.process,
                total_ns: std::mem::take(&mut self.waited_ns),
            }));
        }
        if self.loss != Loss::default() {
            (self.emit)(Output::Event(Event::Lost(self.process, std::mem::take(&mut self.loss))));
        }
    }
}

fn definition(known: &mut BTreeMap<FunctionId, Function>, id: FunctionId) -> Option<&Function> {
    if !known.contains_key(&id) {
        known.extend(gputrace_tables::define(id, &Catalog::default()).functions);
    }
    known.get(&id)
}
