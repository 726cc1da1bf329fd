//! Timelines at any zoom. Each cell keeps its longest span, so a rare slow call stays visible.
//!
//! The index holds a small digest of each chunk, made when first needed or by
//! [`ZoomIndex::build`]. Only a grid finer than a chunk's digest reads that chunk again, and then
//! few chunks are in view.

mod digest;

use crate::{Block, ChunkCache, Moment, Progress, TraceSet};
use digest::{Bucket, Digest};
use gputrace_apis::Api;
use gputrace_formats::ProcessId;
use gputrace_formats::spans::{MAX_TIME_NS, Spans, Track};
use rayon::prelude::*;
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::OnceLock;

/// Over all chunks. A bucket takes 40 bytes, and a span that crosses its edge as much again.
const BUCKETS: usize = 300_000;
const BUCKETS_IN_CHUNK: Range<usize> = 32..1024;
const CACHE_BYTES: usize = 96 << 20;

/// A row of a timeline. Lanes sort in the order in which to show them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lane {
    /// An index into [`TraceSet::members`].
    pub member: usize,
    pub process: ProcessId,
    pub kind: LaneKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LaneKind {
    Ranges { tid: u32, depth: u8 },
    Calls { tid: u32, depth: u8 },
    Stream { api: Api, device: u64, stream: u64 },
}

/// Cells of `1 << shift` nanoseconds, the first of which starts at `first << shift`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    pub shift: u32,
    pub first: u64,
    pub cells: usize,
}

fn shift_for(width_ns: u64, cells: usize) -> u32 {
    let cell_ns = width_ns.min(2 * MAX_TIME_NS).div_ceil(cells.max(1) as u64);
    cell_ns.next_power_of_two().trailing_zeros()
}

impl Grid {
    /// The finest grid of so many cells that shows all of `window`.
    pub fn covering(window: Range<u64>, cells: usize) -> Grid {
        let finest = shift_for(window.end.saturating_sub(window.start), cells);
        let grid = |shift| Grid { shift, first: window.start >> shift, cells };
        let mut grids = (finest..63).map(grid);
        grids.find(|grid| grid.window().end >= window.end).unwrap_or(grid(63))
    }

    pub fn cell_start_ns(&self, cell: usize) -> u64 {
        self.first.saturating_add(cell as u64).saturating_mul(1 << self.shift)
    }

    pub fn window(&self) -> Range<u64> {
        self.cell_start_ns(0)..self.cell_start_ns(self.cells)
    }
}

#[derive(Clone, Default)]
pub struct Cell<'a> {
    /// Of the spans that start in it.
    pub count: u64,
    pub errors: u64,
    /// The time that spans spend in it, summed.
    pub busy_ns: u64,
    /// The longest span that touches it, and that span's name.
    pub longest: Option<(Moment<'a>, Cow<'a, str>)>,
}

pub struct Frame<'a> {
    /// The lanes that have something in view.
    pub lanes: BTreeMap<Lane, Vec<Cell<'a>>>,
    /// False if a sketch lacks chunks, or has them too coarsely.
    pub is_exact: bool,
}

pub struct ZoomIndex<'a> {
    chunks: Vec<(Block<'a>, OnceLock<Digest<'a>>)>,
    buckets_in_chunk: usize,
    /// Also the way from a [`Moment`] to its span.
    pub cache: ChunkCache<'a>,
}

impl<'a> ZoomIndex<'a> {
    /// Reads nothing.
    pub fn new(set: &'a TraceSet) -> Self {
        let tracks = [Track::Device, Track::Ranges, Track::Calls];
        ZoomIndex::of(tracks.into_iter().flat_map(|track| set.blocks(track)))
    }

    pub fn of(blocks: impl Iterator<Item = Block<'a>>) -> Self {
        let chunks: Vec<_> = blocks.map(|block| (block, OnceLock::new())).collect();
        let share = BUCKETS / chunks.len().max(1);
        ZoomIndex {
            chunks,
            buckets_in_chunk: share.clamp(BUCKETS_IN_CHUNK.start, BUCKETS_IN_CHUNK.end),
            cache: ChunkCache::new(CACHE_BYTES),
        }
    }

    /// Digests every chunk. Meant for a background thread, while others sketch.
    pub fn build(&self, progress: &Progress) {
        progress.begin(self.chunks.len());
        self.chunks.par_iter().for_each_init(Spans::default, |spans, chunk| {
            if progress.step() {
                self.digest(chunk, spans);
            }
        });
    }

    fn digest<'s>(
        &self,
        (block, digest): &'s (Block<'a>, OnceLock<Digest<'a>>),
        spans: &mut Spans,
    ) -> &'s Digest<'a> {
        digest.get_or_init(|| match block.read_as_stored(spans) {
            true => Digest::coarse(*block, spans, self.buckets_in_chunk),
            false => Digest::default(),
        })
    }

    /// Those of the chunks digested so far.
    pub fn lanes(&self) -> BTreeSet<Lane> {
        let digests = self.chunks.iter().filter_map(|(_, digest)| digest.get());
        digests.flat_map(|digest| &digest.lanes).map(|(lane, _)| *lane).collect()
    }

    /// Reads what it must. Afterwards a sketch of about the same view is exact too.
    pub fn frame(&self, grid: Grid, wanted: impl Fn(&Lane) -> bool) -> Frame<'a> {
        self.draw(grid, wanted, true)
    }

    /// Reads nothing, and so takes no longer than the screen is large.
    pub fn sketch(&self, grid: Grid, wanted: impl Fn(&Lane) -> bool) -> Frame<'a> {
        self.draw(grid, wanted, false)
    }

    fn draw(&self, grid: Grid, wanted: impl Fn(&Lane) -> bool, may_read: bool) -> Frame<'a> {
        let (window, mut scratch) = (grid.window(), Spans::default());
        let mut frame = Frame { lanes: BTreeMap::new(), is_exact: true };
        for chunk @ (block, known) in &self.chunks {
            if block.start_ns() >= window.end || block.end_ns() < window.start {
                continue;
            }
            let Some(coarse) =
                known.get().or_else(|| may_read.then(|| self.digest(chunk, &mut scratch)))
            else {
                frame.is_exact = false;
                continue;
            };
            let mut fine = None;
            if coarse.shift > grid.shift && coarse.lanes.iter().any(|(lane, _)| wanted(lane)) {
                let spans = if may_read { self.cache.get(*block) } else { self.cache.peek(*block) };
                fine = spans.map(|spans| Digest::new(*block, &spans, grid.shift, window.clone()));
                frame.is_exact &= fine.is_some();
            }
            let digest = fine.as_ref().unwrap_or(coarse);
            for (lane, buckets) in digest.lanes.iter().filter(|(lane, _)| wanted(lane)) {
                let in_view = |bucket: &&Bucket| {
                    bucket.start_ns < window.end && bucket.last_ns() >= window.start
                };
                let mut buckets = buckets.iter().filter(in_view).peekable();
                if buckets.peek().is_some() {
                    let cells = frame
                        .lanes
                        .entry(*lane)
                        .or_insert_with(|| vec![Cell::default(); grid.cells]);
                    buckets.for_each(|bucket| paint(cells, grid, *block, bucket, &digest.names));
                }
            }
        }
        frame
    }
}

#[inline]
fn paint<'a>(
    cells: &mut [Cell<'a>],
    grid: Grid,
    block: Block<'a>,
    bucket: &Bucket,
    names: &[Cow<'a, str>],
) {
    let Bucket { start_ns, duration_ns, .. } = *bucket;
    let (first, last) = (start_ns >> grid.shift, bucket.last_ns() >> grid.shift);
    let places = (first.max(grid.first)..=last)
        .zip(cells.iter_mut().skip(first.saturating_sub(grid.first) as usize));
    for (place, cell) in places {
        if place == first {
            cell.count += u64::from(bucket.count);
            cell.errors += u64::from(bucket.errors);
        }
        let busy_ns = match first == last {
            true => bucket.busy_ns,
            false => {
                (start_ns + duration_ns).min((place + 1) << grid.shift)
                    - start_ns.max(place << grid.shift)
            }
        };
        cell.busy_ns = cell.busy_ns.saturating_add(busy_ns);
        let is_longer = |(known, _): &(Moment, _)| {
            (duration_ns, known.start_ns) > (known.duration_ns, start_ns)
        };
        if cell.longest.as_ref().is_none_or(is_longer) {
            cell.longest = Some((
                Moment { block, start_ns, duration_ns },
                names[bucket.name as usize].clone(),
            ));
        }
    }
}
