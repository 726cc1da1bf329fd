//! All the processes of one recording.

use crate::Timebase;
use crate::drain::Drain;
use crate::inbox::Letter;
use crate::mapping::{MappedControl, MappedRing};
use crate::sink::{Item, Sink};
use crate::traced::Traced;
use gputrace_formats::{Event, Loss, Process, ProcessId};
use gputrace_ring::{Gate, Message};
use std::collections::{BTreeMap, HashMap};
use std::thread::JoinHandle;

pub struct Processes {
    pub sink: Sink,
    timebase: Timebase,
    /// By the image number that each chose for itself.
    pub live: BTreeMap<u64, Traced>,
    ids: HashMap<u64, ProcessId>,
    /// Threads that are reading the last of a dead process's rings.
    ending: Vec<(ProcessId, JoinHandle<()>)>,
}

impl Processes {
    pub fn new(sink: Sink, timebase: Timebase) -> Processes {
        Processes { sink, timebase, live: BTreeMap::new(), ids: HashMap::new(), ending: Vec::new() }
    }

    pub fn has_seen_any(&self) -> bool {
        !self.ids.is_empty()
    }

    pub fn admit(&mut self, Letter { pid, envelope, memory }: Letter) {
        let image = envelope.image;
        let next_id = ProcessId(self.ids.len() as u32);
        let id = *self.ids.entry(image).or_insert(next_id);
        let admitted = match envelope.message {
            Message::Hello { parent_pid, executable, forked_from } => {
                // The same pid again is an `exec`.
                if let Some(replaced) =
                    self.live.iter().find(|(_, traced)| traced.pid == pid).map(|(image, _)| *image)
                {
                    self.end(replaced);
                }
                let forked_from = forked_from.and_then(|parent| self.ids.get(&parent).copied());
                self.sink.event(Event::Started(
                    id,
                    Process { pid: pid.as_raw_pid() as u32, parent_pid, executable, forked_from },
                ));
                if memory.is_none() {
                    let loss = Loss { untraced_children: 1, ..Loss::default() };
                    return self.sink.event(Event::Lost(id, loss));
                }
                memory
                    .and_then(MappedControl::new)
                    .map(|control| drop(self.live.insert(image, Traced::new(id, pid, control))))
            }
            Message::Ring => {
                let drain = memory
                    .and_then(MappedRing::new)
                    .and_then(|ring| Drain::start(ring, id, self.timebase, self.sink.clone()).ok());
                drain.map(|drain| match self.live.get_mut(&image) {
                    Some(traced) => {
                        traced.write_modules(&self.sink);
                        traced.drains.push(drain);
                    }
                    None => self.ending.push((id, drain.end())),
                })
            }
            Message::Facts(facts) => self
                .live
                .get_mut(&image)
                .map(|traced| facts.into_iter().for_each(|fact| traced.learn(fact, &self.sink))),
        };
        if admitted.is_none() {
            self.note_damage(id);
        }
    }

    fn note_damage(&self, id: ProcessId) {
        self.sink.event(Event::Lost(id, Loss { damaged_stretches: 1, ..Loss::default() }));
    }

    pub fn end(&mut self, image: u64) {
        if let Some(traced) = self.live.remove(&image) {
            let id = traced.id;
            self.ending.extend(traced.end(&self.sink).map(|thread| (id, thread)));
        }
    }

    pub fn drains(&self) -> impl Iterator<Item = &Drain> {
        self.live.values().flat_map(|traced| &traced.drains)
    }

    pub fn set_gate(&self, reason: Gate, closed: bool) {
        // The hooks read this word on every call, so it is only written to change it.
        let controls = self.live.values().map(|traced| traced.control.get());
        controls
            .filter(|control| control.is_set(reason) != closed)
            .for_each(|control| control.set(reason, closed));
    }

    pub fn tidy(&mut self) {
        self.live.values_mut().for_each(|traced| traced.report_lost_calls(&self.sink));
        self.join(JoinHandle::is_finished);
        self.sink.send(Item::Flush);
    }

    fn join(&mut self, which: impl Fn(&JoinHandle<()>) -> bool) {
        let joined: Vec<_> = self.ending.extract_if(.., |(_, thread)| which(thread)).collect();
        for (id, thread) in joined {
            if thread.join().is_err() {
                self.note_damage(id);
            }
        }
    }

    pub fn finish(mut self) {
        self.set_gate(Gate::RecorderGone, true);
        while let Some(image) = self.live.keys().next().copied() {
            self.end(image);
        }
        self.join(|_| true);
        self.sink.send(Item::Save);
        self.sink.event(Event::Synced(self.timebase.sync()));
        self.sink.event(Event::Finished { at_ns: self.timebase.now_ns() });
    }
}
