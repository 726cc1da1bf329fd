//! Steps through spans from any point, in either direction, as a viewer does.
//!
//! What it returns borrows nothing, and stays true of the same traces after they have grown.

mod levels;
mod life;
mod links;

pub use levels::Levels;
pub use life::{Life, Mention, Role};

use crate::{Block, ChunkCache, Filter, Moment, Progress, Query, TraceSet};
use gputrace_formats::spans::{Spans, Template, Track};
use std::collections::BinaryHeap;
use std::sync::Arc;

/// A scan that goes on past so many chunks is a search, and would only flush the cache.
const CACHED_CHUNKS: usize = 24;

/// A [`Moment`] that borrows nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spot {
    member: u32,
    chunk: u32,
    pub start_ns: u64,
    pub duration_ns: u64,
}

/// One span. Places sort by start, a call before those nested in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub start_ns: u64,
    depth: u8,
    member: u32,
    chunk: u32,
    index: i32,
    pub duration_ns: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Forward,
    Backward,
}

impl From<Moment<'_>> for Spot {
    fn from(Moment { block, start_ns, duration_ns }: Moment) -> Spot {
        let chunk = block.member.trace.chunks.element_offset(block.chunk).unwrap_or(0) as u32;
        Spot { member: block.member.index as u32, chunk, start_ns, duration_ns }
    }
}

impl From<Place> for Spot {
    fn from(Place { member, chunk, start_ns, duration_ns, .. }: Place) -> Spot {
        Spot { member, chunk, start_ns, duration_ns }
    }
}

impl Place {
    pub const FIRST: Place = Place::before(0);
    pub const LAST: Place = Place::before(u64::MAX);

    /// Just before all that starts at this moment.
    pub const fn before(start_ns: u64) -> Place {
        Place { start_ns, depth: 0, member: 0, chunk: 0, index: -1, duration_ns: 0 }
    }

    /// Where a scan starts that is to leave this span out.
    pub fn beyond(self, way: Way) -> Place {
        match way {
            Way::Forward => Place { index: self.index + 1, duration_ns: 0, ..self },
            Way::Backward => Place { index: self.index - 1, duration_ns: u64::MAX, ..self },
        }
    }

    fn of(block: Block, spans: &Spans, index: usize) -> Place {
        let span = spans.spans[index];
        let start_ns = block.member.offset_ns + span.start_ns;
        let Spot { member, chunk, duration_ns, .. } =
            Moment { block, start_ns, duration_ns: span.duration_ns }.into();
        Place { start_ns, depth: span.depth, member, chunk, index: index as i32, duration_ns }
    }
}

impl Way {
    /// Reverses the order of places when going backward. It is its own inverse.
    fn orient(self, place: Place) -> Place {
        match self {
            Way::Forward => place,
            Way::Backward => Place {
                start_ns: !place.start_ns,
                depth: !place.depth,
                member: !place.member,
                chunk: !place.chunk,
                index: !place.index,
                duration_ns: !place.duration_ns,
            },
        }
    }

    fn orient_ns(self, ns: u64) -> u64 {
        if self == Way::Forward { ns } else { !ns }
    }
}

pub struct Browser<'c, 'a> {
    pub set: &'a TraceSet,
    pub cache: &'c ChunkCache<'a>,
    /// A cancelled browser's answers are partial.
    pub progress: Arc<Progress>,
}

/// The spans that a scan is for.
pub struct Wanted<Test> {
    pub track: Track,
    pub filter: Filter,
    /// Asked at most once for each template that passes the filter.
    pub test: Test,
}

impl<'a> Browser<'_, 'a> {
    pub fn query(&self, filter: Filter) -> Query<'a> {
        Query { progress: Arc::clone(&self.progress), ..self.set.query(filter) }
    }

    fn block(&self, spot: Spot) -> Option<Block<'a>> {
        let member = self.set.members.get(spot.member as usize)?;
        Some(Block { member, chunk: member.trace.chunks.get(spot.chunk as usize)? })
    }

    pub fn place(&self, spot: Spot) -> Option<Place> {
        let (block, Spot { start_ns, duration_ns, .. }) = (self.block(spot)?, spot);
        let (spans, index) = self.cache.find(Moment { block, start_ns, duration_ns })?;
        Some(Place::of(block, &spans, index))
    }

    /// `None` if there is no span at that place.
    pub fn read<T>(&self, place: Place, look: impl FnOnce(Block<'a>, &Template) -> T) -> Option<T> {
        let block = self.block(place.into())?;
        let spans = self.cache.get(block)?;
        let span = spans.spans.get(usize::try_from(place.index).ok()?)?;
        Some(look(block, &spans.template(span.template)))
    }

    /// In order of place. Decodes no chunk twice, however many overlap.
    pub fn read_all<T>(
        &self,
        mut places: Vec<Place>,
        look: impl Fn(Block<'a>, &Template) -> T,
    ) -> Vec<(Place, T)> {
        places.sort_unstable_by_key(|place| (place.member, place.chunk));
        let wanted = places.into_iter().take_while(|_| !self.progress.is_cancelled());
        let mut all: Vec<_> =
            wanted.filter_map(|place| Some((place, self.read(place, &look)?))).collect();
        all.sort_unstable_by_key(|(place, _)| *place);
        all
    }

    /// Up to `limit` spans from `from` on, that place included, the nearest first.
    pub fn scan(
        &self,
        wanted: &Wanted<impl Fn(Block<'a>, &Template) -> bool>,
        from: Place,
        way: Way,
        limit: usize,
    ) -> Vec<Place> {
        let (query, from) = (self.query(wanted.filter.clone()), way.orient(from));
        let reach = |block: &Block| {
            let ends = [block.start_ns(), block.end_ns()].map(|ns| way.orient_ns(ns));
            (ends[0].min(ends[1]), ends[0].max(ends[1]))
        };
        let mut blocks: Vec<_> =
            query.blocks(wanted.track).filter(|block| reach(block).1 >= from.start_ns).collect();
        blocks.sort_by_key(reach);
        self.progress.begin(blocks.len());
        let (mut nearest, mut scratch) = (BinaryHeap::<Place>::new(), Spans::default());
        let mut horizon_ns = u64::MAX;
        for (visited, block) in blocks.into_iter().enumerate() {
            if reach(&block).0 > horizon_ns || !self.progress.step() {
                break;
            }
            let cached = match visited < CACHED_CHUNKS {
                true => self.cache.get(block),
                false => self.cache.peek(block),
            };
            let spans = match &cached {
                Some(spans) => spans,
                None if block.read(&mut scratch) => &scratch,
                None => continue,
            };
            let (passing, count) = (query.passing(block, spans), spans.spans.len());
            let mut verdicts = vec![None; spans.templates().len()];
            // Spans are nearly in order, so this finds the nearest first and skips the rest quickly.
            for step in 0..count {
                let index = if way == Way::Forward { step } else { count - 1 - step };
                let span = &spans.spans[index];
                let at_ns = way.orient_ns(block.member.offset_ns + span.start_ns);
                let is_wanted = (from.start_ns..=horizon_ns).contains(&at_ns)
                    && passing.as_ref().is_none_or(|passing| passing[index])
                    && *verdicts[span.template as usize].get_or_insert_with(|| {
                        (wanted.test)(block, &spans.template(span.template))
                    });
                if !is_wanted {
                    continue;
                }
                let place = way.orient(Place::of(block, spans, index));
                nearest.extend((place >= from).then_some(place));
                if nearest.len() > limit {
                    nearest.pop();
                }
                if nearest.len() == limit {
                    horizon_ns = nearest.peek().map_or(0, |farthest| farthest.start_ns);
                }
            }
        }
        nearest.into_sorted_vec().into_iter().map(|place| way.orient(place)).collect()
    }

    pub fn first(
        &self,
        wanted: &Wanted<impl Fn(Block<'a>, &Template) -> bool>,
        from: Place,
        way: Way,
    ) -> Option<Place> {
        self.scan(wanted, from, way, 1).pop()
    }
}
