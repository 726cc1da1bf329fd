//! Declares an exported timeline's processes and lanes as they are first needed.

use gputrace_analyzer::Block;
use gputrace_export::{Lane, Timeline};
use gputrace_formats::Named;
use rustc_hash::{FxHashMap, FxHashSet};
use std::io;

/// Linux's ids stay below this.
const FIRST_INVENTED_ID: u32 = 1 << 22;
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

/// Viewers merge what has the same id, so one that another trace has used gets a stand-in.
#[derive(Default)]
struct Ids(FxHashSet<u32>);

impl Ids {
    fn claim(&mut self, id: u32) -> u32 {
        let stand_ins = FIRST_INVENTED_ID + self.0.len() as u32..;
        [id].into_iter().chain(stand_ins).find(|id| self.0.insert(*id)).unwrap_or(id)
    }
}

/// Its maps go by trace and pid, so that a process keeps its place across an `exec`.
pub struct Lanes<T> {
    pub timeline: T,
    ids: Ids,
    pids: FxHashMap<(usize, u32), u32>,
    threads: FxHashMap<(u32, u32), Lane>,
    /// Saves looking up most calls' threads.
    latest: Option<((usize, u32), u32, Lane)>,
    rows: FxHashMap<(u32, Row), Vec<Stack>>,
    count: u32,
}

impl<T: Timeline> Lanes<T> {
    pub fn new(timeline: T) -> Self {
        Lanes {
            timeline,
            ids: Ids::default(),
            pids: Default::default(),
            threads: Default::default(),
            latest: None,
            rows: Default::default(),
            count: 0,
        }
    }

    pub fn pid(&mut self, block: Block) -> io::Result<u32> {
        let key = (block.member.index, block.pid());
        if let Some(pid) = self.pids.get(&key) {
            return Ok(*pid);
        }
        let pid = self.ids.claim(block.pid());
        let program =
            block.process().and_then(|process| process.identity.executable.rsplit('/').next());
        let mut name = program.unwrap_or("process").to_owned();
        name.extend(block.member.rank().map(|rank| format!(", rank {rank}")));
        name.extend(block.member.has_company.then(|| format!(" on {}", block.member.host())));
        name.extend((pid != block.pid()).then(|| format!(", pid {}", block.pid())));
        self.pids.insert(key, pid);
        self.timeline.process(pid, &name).map(|()| pid)
    }

    #[inline]
    pub fn thread(&mut self, block: Block, tid: u32) -> io::Result<Lane> {
        match self.latest {
            Some((process, known, lane)) if (process, known) == (block.process_key(), tid) => {
                Ok(lane)
            }
            _ => {
                let lane = self.find_thread(block, tid)?;
                self.latest = Some((block.process_key(), tid, lane));
                Ok(lane)
            }
        }
    }

    fn find_thread(&mut self, block: Block, tid: u32) -> io::Result<Lane> {
        let pid = self.pid(block)?;
        if let Some(lane) = self.threads.get(&(pid, tid)) {
            return Ok(*lane);
        }
        let shown = if tid == block.pid() { pid } else { self.ids.claim(tid) };
        let unnamed = if shown == tid { "thread".into() } else { format!("thread {tid}") };
        let name = block.given_name(Named::Thread, tid.into()).unwrap_or(&unnamed);
        let lane = self.declare(pid, Some(shown), name)?;
        self.threads.insert((pid, tid), lane);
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
