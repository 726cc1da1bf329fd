//! Reads every span of a run into a row for each process, subject and call site.

use super::{Kind, Role, Total, WarmUp};
use crate::effects::{Effect, Interpreter, Meaning};
use crate::{Block, Latencies, Location, TraceSet};
use gputrace_formats::attachment::{self, Tag};
use gputrace_formats::spans::{Outcome, Spans, Template, Track};
use gputrace_formats::work::{RangeKind, WorkKind};
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::collections::BinaryHeap;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RowKey<'a> {
    pub kind: Kind,
    pub name: Cow<'a, str>,
    pub process: (usize, u32),
    pub location: Option<Location<'a>>,
}

#[derive(Default)]
pub struct Row {
    pub role: Role,
    pub count: u64,
    /// With the warm-up.
    pub whole_ns: u64,
    pub totals: [u64; Row::TOTALS.len()],
    /// Starts and durations that may turn out to be warm-up. They are not in `latencies`.
    pub earliest: BinaryHeap<(u64, u64)>,
    pub latencies: Latencies,
}

impl Row {
    pub const TOTALS: [Total; 4] =
        [Total::Synchronizations, Total::Allocations, Total::FailedCalls, Total::BytesCopied];

    #[inline]
    fn time(&mut self, mut span: (u64, u64), warm_up: WarmUp) {
        match warm_up {
            WarmUp::Ns(until_ns) if span.0 < until_ns => return,
            WarmUp::Calls(calls) if (self.earliest.len() as u64) < calls => {
                return self.earliest.push(span);
            }
            _ => {}
        }
        if self.earliest.peek().is_some_and(|latest| span < *latest) {
            self.earliest.push(span);
            span = self.earliest.pop().unwrap_or(span);
        }
        self.latencies.record(span.1);
    }

    fn tally(&mut self, meaning: &Meaning, has_failed: bool, count: u64) {
        let effect = &meaning.effect;
        self.role = self.role.max(match effect {
            Effect::Poll { .. } => Role::Polls,
            Effect::None
            | Effect::Query(_)
            | Effect::SelectDevice(_)
            | Effect::SelectContext(_) => Role::Incidental,
            Effect::Synchronize(_) => Role::Queues,
            _ if meaning.queue.is_some() => Role::Queues,
            _ => Role::Acts,
        });
        self.add_totals(
            [
                u64::from(meaning.is_blocking || matches!(effect, Effect::Synchronize(_))),
                u64::from(matches!(effect, Effect::Allocate(_))),
                u64::from(has_failed),
                if let Effect::Copy(copy) = effect
                    && meaning.succeeded
                {
                    copy.bytes
                } else {
                    0
                },
            ]
            .map(|each| each.saturating_mul(count)),
        );
    }

    fn add_totals(&mut self, more: [u64; Row::TOTALS.len()]) {
        for (total, more) in self.totals.iter_mut().zip(more) {
            *total = total.saturating_add(more);
        }
    }

    fn merge(&mut self, other: Row, warm_up: WarmUp) {
        self.role = self.role.max(other.role);
        self.count += other.count;
        self.whole_ns = self.whole_ns.saturating_add(other.whole_ns);
        self.add_totals(other.totals);
        self.latencies.merge(other.latencies);
        other.earliest.into_iter().for_each(|span| self.time(span, warm_up));
    }
}

#[derive(Default)]
pub struct Rows<'a> {
    index: FxHashMap<RowKey<'a>, usize>,
    rows: Vec<Row>,
}

impl<'a> Rows<'a> {
    /// In order of their keys.
    pub fn of(set: &'a TraceSet, warm_up: WarmUp) -> Vec<(RowKey<'a>, Row)> {
        let tracks = [Track::Calls, Track::Device, Track::Ranges];
        let counts_launches = set.blocks(Track::Device).next().is_none();
        let all = set.everything().fold_blocks(
            tracks.into_iter().flat_map(|track| set.blocks(track)),
            |rows: &mut Rows, block, spans| rows.add(block, spans, warm_up, counts_launches),
            |rows, more| rows.extend(more.into_pairs(), warm_up),
        );
        let mut folded = Rows::default();
        folded.extend(all.into_pairs().map(fold_numbered_range), warm_up);
        let mut rows: Vec<_> = folded.into_pairs().collect();
        rows.sort_unstable_by(|(key, _), (other, _)| key.cmp(other));
        rows
    }

    fn index_of(&mut self, key: RowKey<'a>) -> usize {
        *self.index.entry(key).or_insert_with(|| {
            self.rows.push(Row::default());
            self.rows.len() - 1
        })
    }

    fn into_pairs(mut self) -> impl Iterator<Item = (RowKey<'a>, Row)> {
        (self.index.into_iter())
            .map(move |(key, index)| (key, std::mem::take(&mut self.rows[index])))
    }

    fn extend(&mut self, more: impl Iterator<Item = (RowKey<'a>, Row)>, warm_up: WarmUp) {
        for (key, row) in more {
            let index = self.index_of(key);
            self.rows[index].merge(row, warm_up);
        }
    }

    /// Without the device's timeline, the calls that launch a kernel still give its count.
    fn add_launches(&mut self, block: Block<'a>, call: &Template, count: u64) {
        if let Some(kernel) = block.kernel(call) {
            let index = self.index_of(RowKey {
                kind: Kind::Kernel,
                name: kernel.name.as_str().into(),
                process: block.process_key(),
                location: block.location(call),
            });
            self.rows[index].count += count;
        }
    }

    fn add(&mut self, block: Block<'a>, spans: &Spans, warm_up: WarmUp, counts_launches: bool) {
        let mut counts = vec![0; spans.templates().len()];
        (spans.spans.iter()).for_each(|span| counts[span.template as usize] += 1);
        let (mut known, mut interpreter) = (FxHashMap::default(), Interpreter::new(block.member));
        let mut timed_in = Vec::with_capacity(counts.len());
        for (span, count) in spans.templates().zip(counts) {
            let is_call = block.track() == Track::Calls;
            let callers = attachment::find(span.attachments, Tag::Callers);
            let rest = (callers, (!is_call).then_some(span.payload));
            let origin = (span.key.subject, span.site, span.launch().map(|it| it.kernel), rest);
            let index = *(known.entry(origin))
                .or_insert_with(|| key(block, &span).map(|key| self.index_of(key)));
            if let Some(row) = index.map(|index| &mut self.rows[index]) {
                row.count += count;
                if is_call {
                    let meaning = interpreter.meaning(&span);
                    row.tally(&meaning, block.failed(&span), count);
                    if counts_launches && meaning.succeeded {
                        self.add_launches(block, &span, count);
                    }
                }
            }
            timed_in.push(index.filter(|_| span.key.outcome != Outcome::Unfinished));
        }
        for span in &spans.spans {
            if let Some(index) = timed_in[span.template as usize] {
                let row = &mut self.rows[index];
                row.whole_ns = row.whole_ns.saturating_add(span.duration_ns);
                row.time((span.start_ns, span.duration_ns), warm_up);
            }
        }
    }
}

fn key<'a>(block: Block<'a>, span: &Template) -> Option<RowKey<'a>> {
    let kind = match block.track() {
        Track::Calls => Kind::Function,
        Track::Ranges if span.key.subject == RangeKind::Mark as u32 => return None,
        Track::Ranges => Kind::Range,
        Track::Device if block.work(span)?.kind == WorkKind::Kernel => Kind::Kernel,
        Track::Device => Kind::Transfer,
    };
    Some(RowKey {
        kind,
        name: block.name(span),
        process: block.process_key(),
        location: block.location(span),
    })
}

/// "step 1", "step 2" and so on, which each occur once, are all "step N".
fn fold_numbered_range((mut key, row): (RowKey, Row)) -> (RowKey, Row) {
    let stem = key.name.trim_end_matches(|c: char| c.is_ascii_digit());
    if key.kind == Kind::Range && row.count == 1 && stem.len() < key.name.len() {
        key.name = format!("{stem}N").into();
    }
    (key, row)
}
