//! Sorts a chunk's spans by origin, which is all of a template but a call's arguments. There are
//! few origins however varied the arguments are, so every grouping is cheap after this.

use super::Query;
use crate::Block;
use crate::latencies::Batch;
use gputrace_formats::attachment::{self, Tag};
use gputrace_formats::spans::{Span, Spans, Template, Track};
use rustc_hash::FxHashMap;

/// The longest traces come from polling. So many spans at a time are tried as one repeated call.
const STRETCH: usize = 256;

/// The spans of one origin in one chunk.
#[derive(Default)]
pub struct Tally {
    /// The index of one of their templates.
    pub template: u32,
    pub(crate) durations: Batch,
    pub(crate) leads: Batch,
    pub(crate) slowest_start_ns: u64,
}

impl Tally {
    #[inline(always)]
    fn add(&mut self, spans: &[Span]) {
        if let Some(longest) = self.durations.extend(spans.iter().map(|span| span.duration_ns)) {
            self.slowest_start_ns = spans[longest].start_ns;
        }
    }
}

#[derive(Default)]
pub(crate) struct Sorter {
    origins: Vec<u32>,
    tallies: Vec<Tally>,
}

/// Lists are optional because comparing empty ones is several times as slow as the rest.
fn origin<'t>(track: Track, span: &Template<'t>) -> ([u64; 4], [Option<&'t [u64]>; 2]) {
    let key = span.key;
    let what = u64::from(key.subject) << 32 | u64::from(key.depth) << 8 | key.outcome as u64;
    let who = u64::from(key.tid) << 32 | u64::from(span.status() as u32);
    let kernel = span.launch().map_or(0, |launch| launch.kernel.wrapping_add(1));
    let callers = attachment::find(span.attachments, Tag::Callers);
    ([what, who, span.site, kernel], [callers, (track != Track::Calls).then_some(span.payload)])
}

impl Sorter {
    pub fn sort(&mut self, track: Track, spans: &Spans) -> &[Tally] {
        let Sorter { origins, tallies } = self;
        let mut known = FxHashMap::default();
        origins.clear();
        for (span, template) in spans.templates().zip(0..) {
            let next = known.len();
            origins.push(*known.entry(origin(track, &span)).or_insert_with(|| {
                tallies.resize_with(tallies.len().max(next + 1), Tally::default);
                let tally = &mut tallies[next];
                tally.template = template;
                tally.durations.clear();
                tally.leads.clear();
                next as u32
            }));
        }
        let (origins, tallies) = (&origins[..], &mut tallies[..known.len()]);
        let mut add =
            |alike: &[Span]| tallies[origins[alike[0].template as usize] as usize].add(alike);
        for stretch in spans.spans.chunks(STRETCH) {
            match stretch.iter().all(|span| span.template == stretch[0].template) {
                true => add(stretch),
                false => stretch.iter().for_each(|span| add(std::slice::from_ref(span))),
            }
        }
        for (span, lead_ns) in spans.spans.iter().zip(&spans.leads) {
            if *lead_ns > 0 {
                tallies[origins[span.template as usize] as usize]
                    .leads
                    .extend([*lead_ns].into_iter());
            }
        }
        for tally in &mut *tallies {
            tally.durations.close();
            tally.leads.close();
        }
        tallies
    }
}

impl<'a> Query<'a> {
    /// As [`Query::fold`], with each chunk tallied for [`super::Groups::add`].
    pub fn fold_tallies<T: Default + Send>(
        &self,
        blocks: impl Iterator<Item = Block<'a>>,
        add: impl Fn(&mut T, Block<'a>, &Spans, &[Tally]) + Sync,
        merge: impl Fn(&mut T, T) + Sync,
    ) -> T {
        let read_and_add = |total: &mut T, (spans, sorter): &mut (Spans, Sorter), block| {
            if self.read(block, spans) {
                add(total, block, spans, sorter.sort(block.track(), spans));
            }
        };
        self.share(blocks, read_and_add, merge)
    }
}
