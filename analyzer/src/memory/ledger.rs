//! The allocations that one process holds, as its calls change them.

use super::Owner;
use crate::effects::{Effect, Interpreter, Memory, Object, ObjectKind};
use crate::{Block, Location};
use gputrace_apis::{Api, Function};
use gputrace_formats::spans::Spans;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

pub enum Change<'a> {
    Allocate(Memory, Box<Owner<'a>>, Api),
    Retain(Memory),
    Release(Memory),
    ResetCuda,
}

/// Saves decoding the calls that cannot change what is held.
pub fn may_change(function: &Function) -> bool {
    let words = [
        "lloc",
        "Free",
        "MemCreate",
        "MemRelease",
        "ArrayCreate",
        "3DCreate",
        "ArrayDestroy",
        "clCreateBuffer",
        "clCreateImage",
        "MemObject",
        "Reset",
        "ThreadExit",
        "CtxDestroy",
    ];
    words.iter().any(|word| function.name.contains(word))
}

/// One for each template.
pub fn changes<'a>(block: Block<'a>, spans: &Spans) -> Vec<Option<Change<'a>>> {
    let (subjects, mut interpreter) =
        (block.subjects_where(may_change), Interpreter::new(block.member));
    let mut sites = FxHashMap::default();
    let changes = spans.templates().map(|call| {
        let meaning = subjects.contains(&call.key.subject).then(|| interpreter.meaning(&call))?;
        Some(match meaning.succeeded.then_some(meaning.effect)? {
            Effect::Allocate(new) if new.kind.takes_device_memory() && new.parent.is_none() => {
                let function = block.function(&call)?;
                let stack: Vec<_> = call.stack().collect();
                let site = *sites.entry(stack).or_insert_with(|| block.location(&call));
                let owner =
                    Owner { function: &function.name, site, bytes: new.bytes, allocations: 1 };
                Change::Allocate(new.memory, Box::new(owner), function.api)
            }
            Effect::Free { memory, .. } => Change::Release(memory),
            Effect::Retain(Object { kind: ObjectKind::ClMemory, handle }) => {
                Change::Retain(Memory::Object(handle))
            }
            Effect::Release(Object { kind: ObjectKind::ClMemory, handle }) => {
                Change::Release(Memory::Object(handle))
            }
            Effect::Reset => Change::ResetCuda,
            _ => return None,
        })
    });
    changes.collect()
}

struct Held<'a> {
    owner: Owner<'a>,
    api: Api,
    references: u64,
    /// How many allocations came before it.
    number: u64,
}

/// The owners at the peak are what is still held of the allocations up to it, and `freed_since`.
#[derive(Default)]
pub struct Ledger<'a> {
    held: FxHashMap<Memory, Held<'a>>,
    pub bytes: u64,
    pub allocations: u64,
    pub peak_bytes: u64,
    pub peak_at_ns: u64,
    pub peak_site: Option<Location<'a>>,
    allocations_at_peak: u64,
    freed_since: Vec<Owner<'a>>,
}

impl<'a> Ledger<'a> {
    pub fn apply(&mut self, change: &Change<'a>, at_ns: u64) {
        match *change {
            Change::Allocate(memory, ref owner, api) => {
                let owner = **owner;
                // An address in use again was freed in a way that the trace does not show.
                self.free(memory);
                self.held
                    .insert(memory, Held { owner, api, references: 1, number: self.allocations });
                (self.bytes, self.allocations) =
                    (self.bytes.saturating_add(owner.bytes), self.allocations + 1);
                if self.bytes > self.peak_bytes {
                    (self.peak_bytes, self.peak_at_ns, self.allocations_at_peak) =
                        (self.bytes, at_ns, self.allocations);
                    self.peak_site = owner.site;
                    self.freed_since.clear();
                }
            }
            Change::Retain(memory) => {
                self.held.get_mut(&memory).into_iter().for_each(|held| held.references += 1)
            }
            Change::Release(memory) => match self.held.get_mut(&memory) {
                Some(held) if held.references > 1 => held.references -= 1,
                _ => self.free(memory),
            },
            Change::ResetCuda => {
                let of_cuda = self.held.iter().filter(|(_, held)| held.api != Api::OpenCl);
                of_cuda
                    .map(|(memory, _)| *memory)
                    .collect::<Vec<_>>()
                    .into_iter()
                    .for_each(|memory| self.free(memory));
            }
        }
    }

    fn free(&mut self, memory: Memory) {
        if let Some(held) = self.held.remove(&memory) {
            self.bytes = self.bytes.saturating_sub(held.owner.bytes);
            self.freed_since.extend((held.number < self.allocations_at_peak).then_some(held.owner));
        }
    }

    pub fn owners(&self) -> Vec<Owner<'a>> {
        let kept = self.held.values().filter(|held| held.number < self.allocations_at_peak);
        let mut owners = BTreeMap::new();
        for one in kept.map(|held| &held.owner).chain(&self.freed_since) {
            let all = owners.entry((one.site, one.function)).or_insert(Owner {
                bytes: 0,
                allocations: 0,
                ..*one
            });
            (all.bytes, all.allocations) =
                (all.bytes.saturating_add(one.bytes), all.allocations + 1);
        }
        let mut owners: Vec<_> = owners.into_values().collect();
        owners.sort_by_key(|owner| std::cmp::Reverse(owner.bytes));
        owners
    }
}
