//! The rows of the timeline: its lanes, under the names of their processes, threads and streams.

use gputrace_analyzer::{Lane, LaneKind, TraceSet, show_id};
use gputrace_apis::Api;
use gputrace_formats::Named;

#[derive(Clone, Copy, PartialEq)]
pub enum Line {
    /// The title of this lane's process.
    Process(Lane),
    Lane(Lane),
    Blank,
}

impl Line {
    pub fn lane(&self) -> Option<Lane> {
        if let Line::Lane(lane) = self { Some(*lane) } else { None }
    }
}

/// Each thread's ranges stand above its calls. Threads and streams stand apart if there is room.
pub fn arrange(lanes: &[Lane], room: usize) -> Vec<Line> {
    let mut lanes = lanes.to_vec();
    let thread = |lane: &Lane| match lane.kind {
        LaneKind::Ranges { tid, .. } | LaneKind::Calls { tid, .. } => u64::from(tid),
        LaneKind::Stream { .. } => u64::MAX,
    };
    lanes.sort_by_key(|lane| (lane.member, lane.process, thread(lane), lane.kind));
    let processes: Vec<_> = lanes
        .chunk_by(|one, next| (one.member, one.process) == (next.member, next.process))
        .collect();
    let mut lines = Vec::new();
    for own in &processes {
        lines.extend((processes.len() > 1).then_some(Line::Process(own[0])));
        for group in own.chunk_by(|one, next| thread(one) == thread(next) && thread(one) < u64::MAX)
        {
            lines.extend(group.iter().copied().map(Line::Lane).chain([Line::Blank]));
        }
    }
    if lines.len() > room {
        lines.retain(|line| *line != Line::Blank);
    }
    lines
}

pub fn process_title(set: &TraceSet, lane: Lane) -> String {
    let member = &set.members[lane.member];
    let identity = member.trace.processes.get(&lane.process).map(|process| &process.identity);
    let program = identity.and_then(|it| it.executable.rsplit('/').next()).unwrap_or_default();
    let rank = member.rank().map(|rank| format!("rank {rank}, ")).unwrap_or_default();
    format!("{rank}pid {} {program}", member.trace.pid(lane.process))
}

/// What NVTX named it, or else its number.
pub fn lane_title(set: &TraceSet, lane: Lane) -> String {
    let given =
        |what, id| set.members[lane.member].given_name(lane.process, what, id).map(String::from);
    match lane.kind {
        LaneKind::Ranges { tid, depth: 0 } => format!("nvtx {tid}"),
        LaneKind::Calls { tid, depth: 0 } => {
            given(Named::Thread, tid.into()).unwrap_or(format!("thread {tid}"))
        }
        LaneKind::Ranges { .. } | LaneKind::Calls { .. } => "  nested".into(),
        LaneKind::Stream { api: Api::OpenCl, stream, .. } => {
            format!("queue …{:06x}", stream & 0xff_ffff)
        }
        LaneKind::Stream { api, device, stream } => {
            let name = given(Named::Stream, stream).unwrap_or(format!("stream {stream}"));
            format!("gpu{} {name}", show_id(api, device))
        }
    }
}
