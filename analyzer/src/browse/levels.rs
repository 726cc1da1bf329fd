//! The device memory that a process held at any moment, as finely as a bounded list can say.

use crate::{Level, Query};
use gputrace_formats::ProcessId;
use std::collections::BTreeMap;
use std::convert::Infallible;
use std::ops::Range;

/// Over all processes. Up to here every change is kept.
const MAX_LEVELS: usize = 200_000;

#[derive(Default)]
pub struct Levels {
    levels: Vec<Level>,
    step_ns: u64,
    pub peak_bytes: u64,
    pub peak_at_ns: u64,
}

impl Levels {
    fn add(&mut self, new: Level) {
        match self.levels.last_mut() {
            Some(last) if new.at_ns < last.at_ns + self.step_ns => {
                (last.max_bytes, last.bytes) = (last.max_bytes.max(new.max_bytes), new.bytes)
            }
            _ => self.levels.push(new),
        }
    }

    fn change(&mut self, at_ns: u64, bytes: u64, room: usize) {
        if bytes > self.peak_bytes {
            (self.peak_bytes, self.peak_at_ns) = (bytes, at_ns);
        }
        self.add(Level { at_ns, max_bytes: bytes, bytes });
        if self.levels.len() > room {
            self.step_ns = 1 + at_ns.saturating_sub(self.levels[0].at_ns) / (room as u64 / 2);
            std::mem::take(&mut self.levels).into_iter().for_each(|level| self.add(level));
        }
    }

    pub fn most_during(&self, window: Range<u64>) -> u64 {
        let from = |ns| self.levels.partition_point(|level| level.at_ns < ns);
        let (before, within) = self.levels[..from(window.end)].split_at(from(window.start));
        let held = before.last().map(|level| level.bytes);
        within.iter().map(|level| level.max_bytes).chain(held).max().unwrap_or(0)
    }
}

impl Query<'_> {
    /// By member and process.
    pub fn levels(&self) -> BTreeMap<(usize, ProcessId), Levels> {
        let processes: usize = self.set.members.iter().map(|it| it.trace.processes.len()).sum();
        let (mut all, room) = (BTreeMap::<_, Levels>::new(), 64 + MAX_LEVELS / processes.max(1));
        let Ok(()) = self.memory_changes::<Infallible>(|block, at_ns, bytes| {
            let process = (block.member.index, block.chunk.summary.process);
            all.entry(process).or_default().change(at_ns, bytes, room);
            Ok(())
        });
        all
    }
}
