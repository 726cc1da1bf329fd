//! The device memory that each process holds over time, its peak, and who owned it then.

mod ledger;

use crate::ordered::CHUNKS_AHEAD;
use crate::parts::Part;
use crate::{Block, InOrder, Label, Location, Query};
use gputrace_formats::spans::{Spans, Track};
use ledger::{Change, Ledger, changes, may_change};
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::convert::Infallible;

const SERIES_POINTS: u64 = 500;

#[derive(Serialize)]
pub struct MemoryUse<'a> {
    #[serde(skip)]
    pub process: Label<'a>,
    pub rank: Option<u32>,
    pub pid: u32,
    pub allocations: u64,
    pub peak_bytes: u64,
    pub peak_at_ns: u64,
    /// Of the allocation that reached the peak.
    pub peak_site: Option<Location<'a>>,
    pub final_bytes: u64,
    /// At the peak, the largest first.
    pub owners: Vec<Owner<'a>>,
    pub series: Vec<Level>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Owner<'a> {
    pub function: &'a str,
    pub site: Option<Location<'a>>,
    pub bytes: u64,
    pub allocations: u64,
}

/// A short stretch in which memory changed: the most held in it, and what was held at its end.
#[derive(Clone, Copy, Serialize)]
pub struct Level {
    pub at_ns: u64,
    pub max_bytes: u64,
    pub bytes: u64,
}

type Ledgers<'a> = FxHashMap<(usize, u32), (Block<'a>, Ledger<'a>)>;

thread_local! {
    /// Fresh buffers for each chunk would cost more in page faults than the replay itself.
    static DECODED: RefCell<Spans> = RefCell::default();
}

/// Keeps the calls that change memory, each at the moment when it does.
fn keep_changing(spans: &mut Spans, changes: &[Option<Change>], until_ns: u64) {
    let mut kept = 0;
    // Without a branch, which would be mispredicted for every other call.
    for index in 0..spans.spans.len() {
        let mut span = spans.spans[index];
        let change = &changes[span.template as usize];
        // Another thread may free an address while the call that will be given it is running.
        let ends_first = matches!(change, Some(Change::Allocate(..)));
        span.start_ns += u64::from(ends_first) * span.duration_ns;
        spans.spans[kept] = span;
        kept += usize::from(change.is_some() & (span.start_ns < until_ns));
    }
    spans.spans.truncate(kept);
}

impl Block<'_> {
    pub(crate) fn changes_memory(&self) -> bool {
        self.calls_any(may_change)
    }
}

impl<'a> Query<'a> {
    /// Tells `visit` of each change: a chunk of the process, the moment, and the bytes then held.
    /// It heeds only the filter's processes and its window, which starts with what was held by then.
    pub fn memory_changes<E>(
        &self,
        mut visit: impl FnMut(Block<'a>, u64, u64) -> Result<(), E>,
    ) -> Result<(), E> {
        let from_ns = self.filter.window.as_ref().map_or(0, |window| window.start);
        let mut earlier = BTreeMap::new();
        let from_the_start = |block: Block<'a>, at_ns, bytes| {
            if at_ns < from_ns {
                earlier.insert(block.process_key(), (block, bytes));
                return Ok(());
            }
            if let Some((_, held)) = earlier.remove(&block.process_key()) {
                visit(block, from_ns, held)?;
            }
            visit(block, at_ns, bytes)
        };
        self.replay_memory(|_, _| {}, from_the_start)?;
        earlier.into_values().try_for_each(|(block, held)| visit(block, from_ns, held))
    }

    fn replay_memory<E>(
        &self,
        also: impl Fn(Block<'a>, &Spans) + Sync,
        mut visit: impl FnMut(Block<'a>, u64, u64) -> Result<(), E>,
    ) -> Result<Ledgers<'a>, E> {
        let until_ns = self.filter.window.as_ref().map_or(u64::MAX, |window| window.end);
        let whole = self.with(self.filter.whole_processes());
        let parts: Vec<_> = whole
            .blocks(Track::Calls)
            .filter(|block| block.start_ns() < until_ns && block.changes_memory())
            .map(Part::whole)
            .collect();
        self.progress.begin(parts.len());
        let load = |&Part { block, .. }: &Part<'a>, changing: &mut Spans| {
            DECODED.with_borrow_mut(|spans| {
                whole.read(block, spans).then_some(())?;
                also(block, spans);
                let changes = changes(block, spans);
                keep_changing(spans, &changes, until_ns.saturating_sub(block.member.offset_ns));
                changing.spans.clone_from(&spans.spans);
                Some(changes)
            })
        };
        let mut ledgers = Ledgers::default();
        InOrder::walk_loaded(parts, CHUNKS_AHEAD, load, |chunk, span, _| {
            let (block, at_ns) = (chunk.block, chunk.block.member.offset_ns + span.start_ns);
            let (_, ledger) =
                ledgers.entry(block.process_key()).or_insert_with(|| (block, Ledger::default()));
            let before = ledger.bytes;
            chunk.prepared[span.template as usize]
                .iter()
                .for_each(|change| ledger.apply(change, at_ns));
            if ledger.bytes == before { Ok(()) } else { visit(block, at_ns, ledger.bytes) }
        })?;
        Ok(ledgers)
    }

    /// The highest peak first.
    pub fn memory_use(&self) -> Vec<MemoryUse<'a>> {
        self.memory_use_sharing(|_, _| {})
    }

    /// Lends `also` each chunk that it decodes: those that [`Block::changes_memory`].
    pub(crate) fn memory_use_sharing(
        &self,
        also: impl Fn(Block<'a>, &Spans) + Sync,
    ) -> Vec<MemoryUse<'a>> {
        let (step_ns, mut all_series) =
            (self.set.extent().end / SERIES_POINTS, FxHashMap::<_, Vec<Level>>::default());
        let Ok(ledgers) = self.replay_memory::<Infallible>(also, |block, at_ns, bytes| {
            let series = all_series.entry(block.process_key()).or_default();
            match series.last_mut() {
                Some(level) if at_ns <= level.at_ns + step_ns => {
                    (level.max_bytes, level.bytes) = (level.max_bytes.max(bytes), bytes)
                }
                _ => series.push(Level { at_ns, max_bytes: bytes, bytes }),
            }
            Ok(())
        });
        let used = ledgers.into_iter().filter_map(|(key, (block, ledger))| {
            let used = MemoryUse {
                series: all_series.remove(&key)?,
                process: block.task(None),
                rank: block.member.rank(),
                pid: block.pid(),
                allocations: ledger.allocations,
                peak_bytes: ledger.peak_bytes,
                peak_at_ns: ledger.peak_at_ns,
                peak_site: ledger.peak_site,
                final_bytes: ledger.bytes,
                owners: ledger.owners(),
            };
            Some((key, used))
        });
        let mut used: Vec<_> = used.collect();
        used.sort_by_key(|(key, used)| (std::cmp::Reverse(used.peak_bytes), *key));
        used.into_iter().map(|(_, used)| used).collect()
    }
}
