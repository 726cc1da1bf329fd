//! Where and how a run was recorded, and whether it is evidence at all.

use crate::{Member, Overview, TraceSet};
use gputrace_formats::spans::Track;
use gputrace_formats::{Ending, Fact, Filter, Obstacle};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    /// Processors and devices. A host stands in for a processor that its trace does not name.
    pub hardware: BTreeSet<String>,
    pub versions: BTreeSet<String>,
    /// How many traces make a run.
    pub ranks: usize,
    pub filter: Filter,
    /// What kept whole libraries, or device work, from being traced.
    pub obstacles: BTreeSet<Obstacle>,
}

impl Setting {
    pub(super) fn of(set: &TraceSet, overview: &Overview) -> Setting {
        let mut hardware = BTreeSet::new();
        for member in &set.members {
            let processor = member.trace.processor.clone();
            hardware.insert(processor.unwrap_or_else(|| format!("host {}", member.host())));
            for fact in member.trace.processes.values().flat_map(|it| &it.facts) {
                if let Fact::Device(device) = fact {
                    hardware.insert(device.name.clone());
                }
            }
        }
        let run = set.members.first().and_then(|first| first.trace.run.as_ref());
        Setting {
            hardware,
            ranks: set.members.len(),
            versions: (overview.versions.iter())
                .map(|version| format!("{} {}", version.name, version.version))
                .collect(),
            filter: run.map(|run| run.filter.clone()).unwrap_or_default(),
            obstacles: (overview.untraced.iter())
                .filter(|part| {
                    part.functions.is_empty() && part.obstacle != Obstacle::StrippedLibrary
                })
                .map(|part| part.obstacle)
                .collect(),
        }
    }

    pub fn hardware_unlike(&self, new: &Setting) -> Option<String> {
        contrast(&self.hardware, &new.hardware).map(|contrast| {
            format!("latencies from different hardware cannot be compared ({contrast})")
        })
    }

    pub(super) fn versions_unlike(&self, new: &Setting) -> Option<String> {
        contrast(&self.versions, &new.versions)
            .map(|contrast| format!("libraries changed ({contrast})"))
    }

    pub(super) fn recorded_unlike(&self, new: &Setting) -> Option<String> {
        if let Some(obstacle) = self.obstacles.symmetric_difference(&new.obstacles).next() {
            return Some(format!("only one side was partly untraced: {}", obstacle.explanation()));
        }
        if self.ranks != new.ranks {
            return Some(format!(
                "a run had {} ranks before and has {} now; give every rank's trace",
                self.ranks, new.ranks
            ));
        }
        let (a, b) = (&self.filter, &new.filter);
        let options = [
            ("--api", a.apis == b.apis),
            ("--include", a.include == b.include),
            ("--exclude", a.exclude == b.exclude),
            ("--delay", a.delay_ns == b.delay_ns),
            ("--duration", a.duration_ns == b.duration_ns),
            ("--profiler-range", a.profiler_range == b.profiler_range),
            ("--nested", a.nested == b.nested),
            ("NVTX range", a.nvtx_range == b.nvtx_range),
            ("--device", a.device == b.device),
        ];
        let (option, _) = options.into_iter().find(|(_, is_same)| !is_same)?;
        Some(format!("the runs were recorded with a different {option}; record them all alike"))
    }
}

fn contrast(old: &BTreeSet<String>, new: &BTreeSet<String>) -> Option<String> {
    let only = |one: &BTreeSet<String>, other| {
        let names: Vec<_> = one.difference(other).map(String::as_str).collect();
        if names.is_empty() { "nothing else".into() } else { names.join(", ") }
    };
    (old != new).then(|| format!("before: {}; now: {}", only(old, new), only(new, old)))
}

/// Why a run is no evidence: it is partial, or its program failed.
pub(super) fn flaws(set: &TraceSet, overview: &Overview) -> Vec<String> {
    let mut flaws = overview.gaps.clone();
    let about = |member: &Member, flaw: &str| format!("{}: {flaw}", member.path.display());
    flaws.extend((set.members.iter()).filter_map(|member| Some(about(member, &flaw(member)?))));
    if set.blocks(Track::Calls).next().is_none() {
        let flaw = "it holds no GPU calls; `gputrace report` gives the likely reason";
        flaws.extend(set.members.first().map(|first| about(first, flaw)));
    }
    flaws
}

fn flaw(member: &Member) -> Option<String> {
    let trace = &member.trace;
    let mut totals = trace.chunks.iter().flat_map(|chunk| &chunk.summary.subjects);
    match trace.ending {
        Some(Ending::Exited(code)) if code != 0 => {
            Some(format!("the program failed with status {code}"))
        }
        Some(Ending::Signalled(signal)) => {
            Some(format!("the program was killed by signal {signal}"))
        }
        None if totals.any(|totals| totals.unfinished > 0) => {
            Some("the program ended in the middle of a call".into())
        }
        _ if trace.discarded_calls > 0 => {
            Some("a flight recorder discarded some of its calls; record without one".into())
        }
        _ => None,
    }
}
