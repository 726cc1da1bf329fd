//! The searches that the timeline's keys start.

use crate::context::{Effect, Show, place};
use gputrace_analyzer::browse::{Place, Spot, Wanted, Way};
use gputrace_analyzer::{Block, Filter, Lane, LaneKind};
use gputrace_formats::spans::{Template, Track};

/// From the chosen span, or else from a moment.
pub fn neighbour(lane: Lane, chosen: Option<Spot>, at_ns: u64, way: Way) -> Effect {
    Effect::seek(move |browser| {
        let track = match lane.kind {
            LaneKind::Calls { .. } => Track::Calls,
            LaneKind::Ranges { .. } => Track::Ranges,
            LaneKind::Stream { .. } => Track::Device,
        };
        let pid = browser.set.members[lane.member].trace.pid(lane.process);
        let filter = Filter { pids: vec![pid], ..Filter::default() };
        let test = |block: Block, span: &Template| Lane::of(block, span) == lane;
        let from = chosen.and_then(|spot| browser.place(spot));
        let from = from.map_or(Place::before(at_ns), |place| place.beyond(way));
        let found = browser.first(&Wanted { track, filter, test }, from, way);
        Ok((found.ok_or("this lane has no more")?, Show::Nearby))
    })
}

/// The log has only calls, so device work leads to the call that queued it, and a range to its
/// thread's next call.
pub fn open(spot: Spot) -> Effect {
    Effect::seek(move |browser| {
        let place = place(browser, spot)?;
        let first_inside = || {
            let (track, pid, tid) =
                browser.read(place, |block, span| (block.track(), block.pid(), span.key.tid))?;
            let filter = Filter { pids: vec![pid], tids: vec![tid], ..Filter::default() };
            let wanted =
                Wanted { track: Track::Calls, filter, test: |_: Block, _: &Template| true };
            (track == Track::Ranges)
                .then(|| browser.first(&wanted, Place::before(place.start_ns), Way::Forward))?
        };
        Ok((browser.cause(place).or_else(first_inside).unwrap_or(place), Show::Details))
    })
}
