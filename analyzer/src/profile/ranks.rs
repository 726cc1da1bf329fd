//! The ranks of a job side by side, and the one that the others wait for.

use crate::{Block, Label, Tally};
use gputrace_formats::spans::{Spans, Track};
use serde::Serialize;
use std::collections::BTreeMap;

/// Differences below this share of the run are noise.
const NOTICEABLE: f64 = 0.02;

/// One trace among several, or one process of a single trace.
#[derive(Clone, Serialize)]
pub struct RankTimes<'a> {
    pub name: String,
    pub rank: Option<u32>,
    pub host: &'a str,
    pub calls: u64,
    pub call_ns: u64,
    pub device_ns: u64,
    /// The part of `device_ns` in NCCL's kernels, which spin until every rank has arrived.
    pub collective_ns: u64,
    pub start_ns: u64,
    pub end_ns: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Lag {
    pub name: String,
    /// Against the median of the others.
    pub by_ns: u64,
    /// Whether it waited that much less in collectives. If not, it ended that much later.
    pub in_collectives: bool,
}

#[derive(Default)]
pub struct Ranks<'a>(BTreeMap<(Option<u32>, usize, u32), RankTimes<'a>>);

impl<'a> Ranks<'a> {
    pub fn add(&mut self, block: Block<'a>, spans: &Spans, tallies: &[Tally]) {
        let member = block.member;
        let (name, pid) = match (member.has_company, member.rank()) {
            (true, Some(rank)) => (Label::Rank(rank).to_string(), 0),
            (true, None) => (member.path.display().to_string(), 0),
            (false, _) => (block.task(None).to_string(), block.pid()),
        };
        let (start_ns, end_ns) = match spans.spans.len() == block.chunk.summary.count as usize {
            true => (block.start_ns(), block.end_ns()),
            false => spans.spans.iter().fold((u64::MAX, 0), |(first, last), span| {
                let start_ns = member.offset_ns + span.start_ns;
                (start_ns.min(first), (start_ns + span.duration_ns).max(last))
            }),
        };
        let mut row = RankTimes {
            name,
            rank: member.rank(),
            host: member.host(),
            calls: 0,
            call_ns: 0,
            device_ns: 0,
            collective_ns: 0,
            start_ns,
            end_ns,
        };
        for tally in tallies {
            let span = spans.template(tally.template);
            let add_to = |sum: &mut u64| *sum = sum.saturating_add(tally.durations.total_ns());
            if block.track() == Track::Device {
                add_to(&mut row.device_ns);
                if block.kernel(&span).is_some_and(|kernel| kernel.name.starts_with("nccl")) {
                    add_to(&mut row.collective_ns);
                }
            } else {
                row.calls += tally.durations.count();
                if span.key.depth == 0 {
                    add_to(&mut row.call_ns);
                }
            }
        }
        self.merge(Ranks([((member.rank(), member.index, pid), row)].into()));
    }

    pub fn merge(&mut self, other: Ranks<'a>) {
        for (key, more) in other.0 {
            let add = |row: &mut RankTimes| {
                row.calls += more.calls;
                row.call_ns = row.call_ns.saturating_add(more.call_ns);
                row.device_ns = row.device_ns.saturating_add(more.device_ns);
                row.collective_ns = row.collective_ns.saturating_add(more.collective_ns);
                (row.start_ns, row.end_ns) =
                    (row.start_ns.min(more.start_ns), row.end_ns.max(more.end_ns));
            };
            self.0.entry(key).and_modify(add).or_insert(more);
        }
    }

    /// Processes are taken for one job only if they have ranks of their own or share collectives.
    pub fn compare(self) -> (Vec<RankTimes<'a>>, Option<Lag>) {
        let rows: Vec<_> = self.0.into_values().collect();
        let mut job: Vec<_> = rows.iter().filter(|row| row.collective_ns > 0).collect();
        let in_collectives = job.len() > 1;
        if !in_collectives {
            job = rows.iter().filter(|row| row.rank.is_some()).collect();
            job.dedup_by_key(|row| row.rank);
        }
        let lateness = |row: &RankTimes| {
            if in_collectives { u64::MAX - row.collective_ns } else { row.end_ns }
        };
        job.sort_by_key(|row| lateness(row));
        let lag = job.split_last().and_then(|(last, others)| {
            let by_ns = lateness(last) - lateness(others.get(others.len() / 2)?);
            let is_noticeable = by_ns as f64 > NOTICEABLE * (last.end_ns - last.start_ns) as f64;
            is_noticeable.then(|| Lag { name: last.name.clone(), by_ns, in_collectives })
        });
        (rows, lag)
    }
}
