//! Counts and latencies of the spans that have something in common.

use super::{Query, Tally};
use crate::{Block, Latencies, Location, Moment};
use gputrace_formats::spans::{Outcome, Spans, Template, Track};
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::cmp::Reverse;
use std::fmt;
use std::hash::Hash;

#[derive(Clone, Default)]
pub struct Stats<'a> {
    pub count: u64,
    pub errors: u64,
    /// Calls that never returned. They have no latency.
    pub unfinished: u64,
    pub latencies: Latencies,
    /// Device work only: what it moved, and how long after the start of its call it began.
    pub bytes: u64,
    pub delays: Latencies,
    pub slowest: Option<Moment<'a>>,
}

impl<'a> Stats<'a> {
    fn add(&mut self, block: Block<'a>, span: &Template, tally: &Tally) {
        let count = tally.durations.count();
        self.count += count;
        self.errors += if block.failed(span) { count } else { 0 };
        if span.key.outcome == Outcome::Unfinished {
            self.unfinished += count;
            return;
        }
        let bytes = block.work(span).map_or(0, |work| work.bytes);
        self.bytes = self.bytes.saturating_add(bytes.saturating_mul(count));
        self.latencies.record_batch(&tally.durations);
        self.delays.record_batch(&tally.leads);
        self.consider(Some(Moment {
            block,
            start_ns: block.member.offset_ns + tally.slowest_start_ns,
            duration_ns: tally.durations.max_ns(),
        }));
    }

    pub fn merge(&mut self, other: Stats<'a>) {
        self.count += other.count;
        self.errors += other.errors;
        self.unfinished += other.unfinished;
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.latencies.merge(other.latencies);
        self.delays.merge(other.delays);
        self.consider(other.slowest);
    }

    fn consider(&mut self, rival: Option<Moment<'a>>) {
        let both = self.slowest.into_iter().chain(rival);
        self.slowest = both.max_by_key(|moment| (moment.duration_ns, Reverse(moment.start_ns)));
    }
}

pub struct Groups<'a, K>(FxHashMap<K, Stats<'a>>);

impl<K> Default for Groups<'_, K> {
    fn default() -> Self {
        Groups(FxHashMap::default())
    }
}

impl<'a, K: Hash + Ord> Groups<'a, K> {
    /// `key` must not look at a call's arguments. Spans without a key are left out.
    pub fn add(
        &mut self,
        block: Block<'a>,
        spans: &Spans,
        tallies: &[Tally],
        key: impl Fn(&Template) -> Option<K>,
    ) {
        for tally in tallies.iter().filter(|tally| tally.durations.count() > 0) {
            let span = spans.template(tally.template);
            if let Some(key) = key(&span) {
                self.0.entry(key).or_default().add(block, &span, tally);
            }
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (key, stats) in other.0 {
            self.0.entry(key).or_default().merge(stats);
        }
    }

    /// Longest total first.
    pub fn sorted(self) -> Vec<(K, Stats<'a>)> {
        let mut rows: Vec<_> = self.0.into_iter().collect();
        rows.sort_unstable_by(|(key, stats), (other_key, other)| {
            (other.latencies.total_ns(), key).cmp(&(stats.latencies.total_ns(), other_key))
        });
        rows
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum By {
    /// A call's function, a range's name, or device work's kernel or kind.
    Name,
    Kernel,
    Site,
    Thread,
    Process,
    Rank,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Label<'a> {
    Name(Cow<'a, str>),
    Site(Location<'a>),
    /// A process, or one of its threads. Pids repeat from host to host.
    Task {
        rank: Option<u32>,
        host: &'a str,
        pid: u32,
        tid: Option<u32>,
    },
    Rank(u32),
}

impl By {
    pub fn label<'a>(self, block: Block<'a>, span: &Template) -> Option<Label<'a>> {
        Some(match self {
            By::Name => Label::Name(block.name(span)),
            By::Kernel => Label::Name(block.kernel(span)?.name.as_str().into()),
            By::Site => Label::Site(block.location(span)?),
            By::Thread => block.task(Some(span.key.tid)),
            By::Process => block.task(None),
            By::Rank => Label::Rank(block.member.rank()?),
        })
    }
}

impl<'a> Block<'a> {
    pub fn task(&self, tid: Option<u32>) -> Label<'a> {
        Label::Task { rank: self.member.rank(), host: self.member.host(), pid: self.pid(), tid }
    }
}

impl fmt::Display for Label<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Label::Name(name) => f.write_str(name),
            Label::Site(location) => location.fmt(f),
            Label::Rank(rank) => write!(f, "rank {rank}"),
            Label::Task { rank, pid, tid, .. } => {
                rank.map_or(Ok(()), |rank| write!(f, "rank {rank}, "))?;
                write!(f, "pid {pid}")?;
                tid.map_or(Ok(()), |tid| write!(f, ", thread {tid}"))
            }
        }
    }
}

impl<'a> Query<'a> {
    /// Longest total first.
    pub fn groups(&self, track: Track, by: By) -> Vec<(Label<'a>, Stats<'a>)> {
        self.group_by(track, |block, span| by.label(block, span))
    }

    /// By any key that [`Groups::add`] allows, such as `(block.name(span), block.location(span))`.
    pub fn group_by<K: Hash + Ord + Send>(
        &self,
        track: Track,
        key: impl Fn(Block<'a>, &Template) -> Option<K> + Sync,
    ) -> Vec<(K, Stats<'a>)> {
        let add = |groups: &mut Groups<'a, K>, block, spans: &Spans, tallies: &[Tally]| {
            groups.add(block, spans, tallies, |span| key(block, span));
        };
        self.fold_tallies(self.blocks(track), add, Groups::merge).sorted()
    }
}
