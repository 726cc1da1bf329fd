//! The figures of the overview and the tables, in a form that outlives the traces they are from.

use crate::context::{DAMAGED, Effect, Show};
use crate::draw::{brief, share};
use gputrace_analyzer::browse::{Place, Spot, Wanted, Way};
use gputrace_analyzer::{Block, CallTotals, Filter, Label, Query, Stats, TraceSet, show_id};
use gputrace_formats::Ending;
use gputrace_formats::spans::{Template, Track};
use gputrace_text::{command_line, notes};
use std::cmp::Reverse;

/// Each doubling of a duration is split into so many bins.
const BINS_PER_DOUBLING: f64 = 64.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Functions,
    Kernels,
    Ranges,
}

/// A function, a kernel or an NVTX range.
#[derive(Default)]
pub struct Subject {
    pub name: String,
    pub count: u64,
    pub errors: u64,
    pub total_ns: u64,
    pub max_ns: u64,
    /// The rest is known only once every chunk has been read.
    pub p50_ns: Option<u64>,
    pub p99_ns: Option<u64>,
    /// Durations in rising order, each with how many were about that long.
    pub histogram: Vec<(u64, u64)>,
    slowest: Option<Spot>,
}

impl Subject {
    pub fn new(name: &str, stats: &Stats) -> Subject {
        let latency = stats.latencies.distribution();
        let mut histogram: Vec<_> = stats.latencies.counts().collect();
        histogram.sort_unstable();
        let bin = |ns: u64| ((ns.max(1) as f64).log2() * BINS_PER_DOUBLING) as u32;
        histogram.dedup_by(|next, kept| {
            let is_alike = bin(next.0) == bin(kept.0);
            kept.1 += if is_alike { next.1 } else { 0 };
            is_alike
        });
        histogram.shrink_to_fit();
        Subject {
            name: name.into(),
            count: stats.count,
            errors: stats.errors,
            total_ns: latency.total_ns,
            max_ns: latency.max_ns,
            p50_ns: Some(latency.p50_ns),
            p99_ns: Some(latency.p99_ns),
            histogram,
            slowest: stats.slowest.map(Spot::from),
        }
    }

    fn summarised(totals: &CallTotals) -> Subject {
        let &CallTotals { name, count, errors, total_ns, max_ns, .. } = totals;
        Subject { name: name.into(), count, errors, total_ns, max_ns, ..Subject::default() }
    }

    pub fn show_slowest(&self, show: Show) -> Effect {
        if let Some(spot) = self.slowest {
            return Effect::show(spot, show);
        }
        let (name, min_ns) = (self.name.clone(), self.max_ns);
        Effect::seek(move |browser| {
            let filter = Filter { names: vec![name.clone()], min_ns, ..Filter::default() };
            let test = |block: Block, call: &Template| block.name(call) == name;
            let wanted = Wanted { track: Track::Calls, filter, test };
            let found = browser.first(&wanted, Place::FIRST, Way::Forward);
            Ok((found.ok_or(DAMAGED)?, show))
        })
    }
}

/// A thread's time in calls, or a device's time at work.
pub struct Load {
    pub name: String,
    pub doing: &'static str,
    pub busy_ns: u64,
    pub share: f64,
}

#[derive(Clone)]
pub struct Gap {
    pub start_ns: u64,
    pub duration_ns: u64,
    pub ended_by: String,
    pub next: Spot,
}

#[derive(Default)]
pub struct Figures {
    pub command: String,
    pub ending: Option<Ending>,
    pub duration_ns: u64,
    pub processes: usize,
    pub calls: u64,
    pub errors: u64,
    /// Calls that never returned.
    pub unfinished: u64,
    pub versions: Vec<String>,
    pub is_complete: bool,
    pub notes: Vec<String>,
    pub why_no_calls: String,
    /// False while only the chunks' summaries have been read.
    pub is_measured: bool,
    pub has_device_times: bool,
    /// By [`Kind`], the longest total first.
    pub subjects: [Vec<Subject>; 3],
    pub threads: Vec<Load>,
    pub devices: Vec<Load>,
    /// The longest first.
    pub gaps: Vec<Gap>,
}

impl Figures {
    /// Reads no chunk.
    pub fn at_a_glance(set: &TraceSet) -> Figures {
        let (overview, first) = (set.overview(), set.members.first().map(|member| &member.trace));
        let run = first.and_then(|trace| trace.run.as_ref());
        let versions = overview.versions.iter().map(|it| format!("{} {}", it.name, it.version));
        let totals = set.call_totals();
        Figures {
            command: run.map(|run| command_line(&run.command)).unwrap_or_default(),
            ending: first.and_then(|trace| trace.ending),
            duration_ns: overview.duration_ns,
            processes: overview.processes,
            versions: versions.collect(),
            is_complete: overview.gaps.is_empty(),
            notes: notes::all(set, &overview),
            why_no_calls: notes::why_no_calls(set, &overview),
            has_device_times: set.blocks(Track::Device).next().is_some(),
            calls: totals.iter().map(|function| function.count).sum(),
            errors: totals.iter().map(|function| function.errors).sum(),
            unfinished: totals.iter().map(|function| function.unfinished).sum(),
            subjects: [totals.iter().map(Subject::summarised).collect(), Vec::new(), Vec::new()],
            ..Figures::default()
        }
    }

    pub fn of(query: &Query) -> Figures {
        let profile = query.profile();
        // After the profile, which finds any damage inside chunks.
        let mut figures = Figures::at_a_glance(query.set);
        figures.is_measured = true;
        figures.subjects = [
            profile.calls.iter().map(|((name, _), stats)| Subject::new(name, stats)).collect(),
            profile.kernels.iter().map(|(name, stats)| Subject::new(&brief(name), stats)).collect(),
            profile.ranges.iter().map(|range| Subject::new(&range.name, &range.own)).collect(),
        ];
        let is_crowded = figures.processes > 1;
        for (thread, stats) in &profile.threads {
            let name = match thread {
                Label::Task { tid: Some(tid), .. } if !is_crowded => format!("thread {tid}"),
                other => other.to_string(),
            };
            let busy_ns = stats.latencies.total_ns();
            let share = share(busy_ns, figures.duration_ns);
            figures.threads.push(Load { name, doing: "in calls", busy_ns, share });
        }
        for used in &profile.devices {
            let model = used
                .name
                .map_or(format!("device {}", show_id(used.api, used.device)), String::from);
            figures.devices.push(Load {
                name: if is_crowded { format!("{}, {model}", used.process) } else { model },
                doing: "at work",
                busy_ns: used.busy_ns,
                share: share(used.busy_ns, figures.duration_ns),
            });
            figures.gaps.extend(used.idle_gaps.iter().map(|gap| Gap {
                start_ns: gap.start_ns,
                duration_ns: gap.duration_ns,
                ended_by: brief(&gap.ended_by),
                next: gap.next.into(),
            }));
        }
        figures.gaps.sort_by_key(|gap| Reverse(gap.duration_ns));
        figures
    }

    /// Takes all from a newer glance but what only measuring gives.
    pub fn update(&mut self, glance: Figures) {
        let Figures { is_measured, subjects, threads, devices, gaps, .. } = std::mem::take(self);
        *self = match is_measured {
            true => Figures { is_measured, subjects, threads, devices, gaps, ..glance },
            false => glance,
        };
    }

    pub fn of_kind(&self, kind: Kind) -> &[Subject] {
        &self.subjects[kind as usize]
    }

    /// The function of the slowest call.
    pub fn slowest(&self) -> Option<&Subject> {
        self.of_kind(Kind::Functions).iter().max_by_key(|function| function.max_ns)
    }
}
