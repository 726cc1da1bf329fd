//! How busy each device was, and where it stood idle the longest.

use crate::{Block, Label, Location, Moment, Query};
use gputrace_apis::Api;
use gputrace_formats::spans::{Spans, Track};
use serde::Serialize;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::convert::Infallible;

const GAPS_KEPT: usize = 5;

/// One device as one process used it, from its first work to its last.
#[derive(Serialize)]
pub struct DeviceUse<'a> {
    #[serde(skip)]
    pub process: Label<'a>,
    pub rank: Option<u32>,
    pub pid: u32,
    pub api: Api,
    pub device: u64,
    pub name: Option<&'a str>,
    pub start_ns: u64,
    pub end_ns: u64,
    /// Work that overlaps counts once.
    pub busy_ns: u64,
    /// The longest first.
    pub idle_gaps: Vec<IdleGap<'a>>,
}

#[derive(Serialize)]
pub struct IdleGap<'a> {
    pub start_ns: u64,
    pub duration_ns: u64,
    /// The work that ended it, and where that was queued.
    pub ended_by: Cow<'a, str>,
    pub site: Option<Location<'a>>,
    #[serde(skip)]
    pub next: Moment<'a>,
}

impl DeviceUse<'_> {
    pub fn busy_share(&self) -> f64 {
        self.busy_ns as f64 / (self.end_ns - self.start_ns).max(1) as f64
    }
}

impl<'a> Query<'a> {
    /// Empty unless the traces were recorded with `--device`.
    pub fn device_use(&self) -> Vec<DeviceUse<'a>> {
        let mut devices = BTreeMap::new();
        let window = self.filter.window.clone().unwrap_or(0..u64::MAX);
        let works = |block: Block, spans: &Spans| -> Vec<_> {
            spans.templates().map(|span| block.work(&span)).collect()
        };
        let Ok(()) =
            self.walk::<_, Infallible>(self.blocks(Track::Device), works, |chunk, span, _| {
                let (block, Some(work)) = (chunk.block, chunk.prepared[span.template as usize])
                else {
                    return Ok(());
                };
                let next = Moment {
                    block,
                    start_ns: block.member.offset_ns + span.start_ns,
                    duration_ns: span.duration_ns,
                };
                let (start_ns, end_ns) = (
                    next.start_ns.max(window.start),
                    (next.start_ns + span.duration_ns).min(window.end),
                );
                let used = devices
                    .entry((block.process_key(), work.api, work.device))
                    .or_insert_with(|| DeviceUse {
                        process: block.task(None),
                        rank: block.member.rank(),
                        pid: block.pid(),
                        api: work.api,
                        device: work.device,
                        name: block.device(&work).map(|device| device.name.as_str()),
                        start_ns,
                        end_ns: start_ns,
                        busy_ns: 0,
                        idle_gaps: Vec::new(),
                    });
                let idle_ns = start_ns.saturating_sub(used.end_ns);
                let place = used.idle_gaps.partition_point(|gap| gap.duration_ns >= idle_ns);
                if idle_ns > 0 && place < GAPS_KEPT {
                    let span = chunk.spans.template(span.template);
                    let gap = IdleGap {
                        start_ns: used.end_ns,
                        duration_ns: idle_ns,
                        ended_by: block.name(&span),
                        site: block.location(&span),
                        next,
                    };
                    used.idle_gaps.insert(place, gap);
                    used.idle_gaps.truncate(GAPS_KEPT);
                }
                used.busy_ns += end_ns.saturating_sub(start_ns.max(used.end_ns));
                used.end_ns = used.end_ns.max(end_ns);
                Ok(())
            });
        devices.into_values().collect()
    }
}
