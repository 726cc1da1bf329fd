//! A chunk boiled down to buckets of time, which draw exactly as its spans would in any grid
//! whose cells are no narrower than they are.

use super::{Lane, LaneKind};
use crate::Block;
use gputrace_formats::spans::{Span, Spans, Template, Track};
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::ops::Range;

/// The spans of one lane that lie wholly in one bucket, or one span that does not.
#[derive(Clone, Copy)]
pub struct Bucket {
    /// These three are of the longest span.
    pub start_ns: u64,
    pub duration_ns: u64,
    pub name: u32,
    pub count: u32,
    pub errors: u32,
    pub busy_ns: u64,
}

#[derive(Default)]
pub struct Digest<'a> {
    /// Buckets are `1 << shift` nanoseconds wide.
    pub shift: u32,
    pub lanes: Vec<(Lane, Vec<Bucket>)>,
    pub names: Vec<Cow<'a, str>>,
}

impl Lane {
    pub fn of(block: Block, span: &Template) -> Lane {
        let (tid, depth) = (span.key.tid, span.key.depth);
        let kind = match block.work(span) {
            Some(work) => {
                LaneKind::Stream { api: work.api, device: work.device, stream: work.stream }
            }
            None if block.track() == Track::Ranges => LaneKind::Ranges { tid, depth },
            None => LaneKind::Calls { tid, depth },
        };
        Lane { member: block.member.index, process: block.chunk.summary.process, kind }
    }
}

impl<'a> Digest<'a> {
    /// With about `buckets` buckets in a lane, or with every span if there are no more than that.
    pub fn coarse(block: Block<'a>, spans: &Spans, buckets: usize) -> Self {
        let shift = match spans.spans.len() <= buckets {
            true => 0,
            false => super::shift_for(block.end_ns() - block.start_ns(), buckets),
        };
        Digest::new(block, spans, shift, 0..u64::MAX)
    }

    pub fn new(block: Block<'a>, spans: &Spans, shift: u32, window: Range<u64>) -> Self {
        let mut digest = Digest { shift, ..Digest::default() };
        let (mut lanes, mut names) = (FxHashMap::default(), FxHashMap::default());
        let mut known = vec![None; spans.templates().len()];
        for &Span { template, start_ns, duration_ns, .. } in &spans.spans {
            let start_ns = block.member.offset_ns + start_ns;
            let last_ns = start_ns + duration_ns.saturating_sub(1);
            if start_ns >= window.end || last_ns < window.start {
                continue;
            }
            let (lane, name, errors) = *known[template as usize].get_or_insert_with(|| {
                let span = spans.template(template);
                let lane = *lanes.entry(Lane::of(block, &span)).or_insert_with_key(|lane| {
                    digest.lanes.push((*lane, Vec::new()));
                    digest.lanes.len() - 1
                });
                let next = names.len() as u32;
                (lane, *names.entry(block.name(&span)).or_insert(next), block.failed(&span).into())
            });
            let (buckets, place) = (&mut digest.lanes[lane].1, start_ns >> shift);
            match buckets.last_mut() {
                Some(bucket)
                    if last_ns >> shift == place
                        && bucket.start_ns >> shift == place
                        && bucket.last_ns() >> shift == place =>
                {
                    bucket.count += 1;
                    bucket.errors += errors;
                    bucket.busy_ns = bucket.busy_ns.saturating_add(duration_ns);
                    if (duration_ns, bucket.start_ns) > (bucket.duration_ns, start_ns) {
                        (bucket.start_ns, bucket.duration_ns, bucket.name) =
                            (start_ns, duration_ns, name);
                    }
                }
                _ => buckets.push(Bucket {
                    start_ns,
                    duration_ns,
                    name,
                    count: 1,
                    errors,
                    busy_ns: duration_ns,
                }),
            }
        }
        digest.lanes.iter_mut().for_each(|(_, buckets)| buckets.shrink_to_fit());
        digest.names.resize(names.len(), "".into());
        for (name, index) in names {
            digest.names[index as usize] = name;
        }
        digest
    }
}

impl Bucket {
    /// The last nanosecond of its longest span.
    pub fn last_ns(&self) -> u64 {
        self.start_ns + self.duration_ns.saturating_sub(1)
    }
}
