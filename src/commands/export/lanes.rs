//! Declares an exported timeline's processes and lanes as they are first needed.

use gputrace_analyzer::{Block, TraceSet};
use gputrace_export::{Lane, Timeline};
use gputrace_formats::Named;
use rustc_hash::FxHashMap;
use std::io;

/// Linux's ids stay below `1 << ID_BITS`. The bits above tell apart equal ids from different traces.
const ID_BITS: u32 = 22;
/// Overlapping slices look for room in so many lanes before they get a new one.
const LANES_TRIED: usize = 256;

/// A row that is not a thread.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Row {
    Ranges { tid: u32 },
    FreeRanges,
    Stream { device: u64, stream: u64 },
}

/// A lane, and the ends of the slices that are open in it.
type Stack = (Lane, Vec<u64>);

pub struct Lanes<'a, T> {
    pub timeline: T,
    set: &'a TraceSet,
    pids: FxHashMap<(usize, u32), u32>,
    threads: FxHashMap<((usize, u32), u32), Lane>,
    /// By exported ids: after an `exec` another process of the trace has the same.
    declared: FxHashMap<(u32, u32), Lane>,
    rows: FxHashMap<(u32, Row), Vec<Stack>>,
    count: u32,
}

impl<'a, T: Timeline<'a>> Lanes<'a, T> {
    pub fn new(set: &'a TraceSet, timeline: T) -> Self {
        Lanes {
            timeline,
            set,
            pids: Default::default(),
            threads: Default::default(),
            declared: Default::default(),
            rows: Default::default(),
            count: 0,
        }
    }

    pub fn pid(&mut self, block: Block) -> io::Result<u32> {
        if let Some(pid) = self.pids.get(&block.process_key()) {
            return Ok(*pid);
        }
        let earlier = self.set.members[..block.member.index].iter();
        let namesakes = earlier.filter(|member| {
            member.trace.processes.values().any(|process| process.identity.pid == block.pid())
        });
        let pid = block.pid() | (namesakes.count() as u32) << ID_BITS;
        let program =
            block.process().and_then(|process| process.identity.executable.rsplit('/').next());
        let mut name = program.unwrap_or("process").to_owned();
        name.extend(block.member.rank().map(|rank| format!(", rank {rank}")));
        name.extend(block.member.has_company.then(|| format!(" on {}", block.member.host())));
        self.pids.insert(block.process_key(), pid);
        self.timeline.process(pid, &name).map(|()| pid)
    }

    #[inline]
    pub fn thread(&mut self, block: Block, tid: u32) -> io::Result<Lane> {
        if let Some(lane) = self.threads.get(&(block.process_key(), tid)) {
            return Ok(*lane);
        }
        let pid = self.pid(block)?;
        let lane = match self.declared.get(&(pid, tid)) {
            Some(lane) => *lane,
            None => {
                let name = block.given_name(Named::Thread, tid.into()).unwrap_or("thread");
                self.declare(pid, Some(tid | pid >> ID_BITS << ID_BITS), name)?
            }
        };
        self.declared.insert((pid, tid), lane);
        self.threads.insert((block.process_key(), tid), lane);
        Ok(lane)
    }

    /// The first of the row's lanes that has room. Only pushed ranges nest in each other.
    pub fn beside_threads(
        &mut self,
        block: Block,
        row: Row,
        name: &str,
        start_ns: u64,
        end_ns: u64,
    ) -> io::Result<Lane> {
        let (pid, may_nest) = (self.pid(block)?, matches!(row, Row::Ranges { .. }));
        for (lane, ends) in self.rows.entry((pid, row)).or_default().iter_mut().take(LANES_TRIED) {
            while ends.pop_if(|open_ns| *open_ns <= start_ns).is_some() {}
            if ends.last().is_none_or(|open_ns| may_nest && end_ns <= *open_ns) {
                ends.push(end_ns);
                return Ok(*lane);
            }
        }
        let lane = self.declare(pid, None, name)?;
        self.rows.entry((pid, row)).or_default().push((lane, vec![end_ns]));
        Ok(lane)
    }

    fn declare(&mut self, pid: u32, tid: Option<u32>, name: &str) -> io::Result<Lane> {
        let lane = Lane { number: self.count, pid, tid };
        self.count += 1;
        self.timeline.lane(lane, name).map(|()| lane)
    }
}
