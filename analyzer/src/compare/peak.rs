//! The most device memory that a run's processes held, each at its own peak.

use crate::effects::{Effect, Meaning, Memory, Object, ObjectKind};
use crate::{Block, Location, TraceSet};
use rustc_hash::FxHashMap;
use std::convert::Infallible;

enum Change<'a> {
    Allocate(Memory, u64, Option<Location<'a>>),
    Retain(Memory),
    Release(Memory),
    Reset,
}

fn change(meaning: &Meaning) -> Option<Change<'static>> {
    let memory = |object: &Object| {
        (object.kind == ObjectKind::ClMemory).then_some(Memory::Object(object.handle))
    };
    match &meaning.effect {
        _ if !meaning.succeeded => None,
        Effect::Allocate(it) if it.kind.takes_device_memory() && it.parent.is_none() => {
            Some(Change::Allocate(it.memory, it.bytes, None))
        }
        Effect::Free { memory, .. } => Some(Change::Release(*memory)),
        Effect::Retain(object) => memory(object).map(Change::Retain),
        Effect::Release(object) => memory(object).map(Change::Release),
        Effect::Reset => Some(Change::Reset),
        _ => None,
    }
}

pub(super) fn matters(meaning: &Meaning) -> bool {
    change(meaning).is_some()
}

#[derive(Default)]
struct Held<'a> {
    /// Bytes and references.
    live: FxHashMap<Memory, (u64, u64)>,
    bytes: u128,
    /// With the allocation that reached it.
    peak: (u128, Option<Location<'a>>),
}

impl<'a> Held<'a> {
    fn apply(&mut self, change: &Change<'a>) {
        match *change {
            Change::Allocate(memory, bytes, location) => {
                let replaced = self.live.insert(memory, (bytes, 1)).unwrap_or_default();
                self.bytes = self.bytes + u128::from(bytes) - u128::from(replaced.0);
                if self.bytes > self.peak.0 {
                    self.peak = (self.bytes, location);
                }
            }
            Change::Retain(memory) => drop(self.live.entry(memory).and_modify(|it| it.1 += 1)),
            Change::Release(memory) => match self.live.remove(&memory) {
                Some((bytes, 1)) => self.bytes -= u128::from(bytes),
                Some((bytes, references)) => {
                    self.live.insert(memory, (bytes, references - 1));
                }
                None => {}
            },
            Change::Reset => {
                self.live.retain(|memory, _| matches!(memory, Memory::Object(_)));
                self.bytes = self.live.values().map(|it| u128::from(it.0)).sum();
            }
        }
    }
}

/// Each process's peak, from the chunks that hold a call which [`matters`].
pub(super) fn of<'a>(
    set: &'a TraceSet,
    blocks: Vec<Block<'a>>,
) -> impl Iterator<Item = (u64, Option<Location<'a>>)> {
    let mut processes = FxHashMap::<_, Held>::default();
    let Ok(()) = set.everything().walk(
        blocks.into_iter(),
        |block, spans| {
            let mut locations = FxHashMap::default();
            let meanings = block.meanings(spans);
            let located =
                spans.templates().zip(&meanings).map(|(call, meaning)| match change(meaning)? {
                    Change::Allocate(memory, bytes, _) => {
                        let location =
                            locations.entry(call.site).or_insert_with(|| block.location(&call));
                        Some(Change::Allocate(memory, bytes, *location))
                    }
                    other => Some(other),
                });
            located.collect::<Vec<_>>()
        },
        |chunk, span, _| {
            if let Some(change) = &chunk.prepared[span.template as usize] {
                processes.entry(chunk.block.process_key()).or_default().apply(change);
            }
            Ok::<_, Infallible>(())
        },
    );
    (processes.into_values()).map(|held| (held.peak.0.try_into().unwrap_or(u64::MAX), held.peak.1))
}
