//! A latency that both sides have often enough to compare, on the scale of its logarithm.

use super::noise::{Estimate, trim};
use super::{Design, Kind, Measure, Policy, Profile, Role, Series, Statistic, WarmUp};

/// With fewer timed calls in a run, a latency is that of a cold start, unless it is long.
const FEWEST_CALLS: u64 = 5;
const LONG_NS: f64 = 10e6;
/// What cache misses add to any call on another day. Releasing an event takes 150 ns, or 600 if
/// the driver's thread that last touched it happens to run on a far core.
const CACHE_JITTER_NS: f64 = 2000.0;
/// How much more than the drift one run may differ from one other.
const UNSEEN_SPREAD: f64 = 2.4;

pub struct Subject<'a> {
    pub kind: Kind,
    pub name: &'a str,
    pub series: [&'a Series; 2],
    /// Each side's latency in each run that has one.
    runs: [Vec<f64>; 2],
    pub centres: [f64; 2],
    pub calls: f64,
}

impl<'a> Subject<'a> {
    pub fn new(
        kind: Kind,
        name: &'a str,
        series: [&'a Series; 2],
        design: Design,
        measure: Measure,
    ) -> Option<Self> {
        let values = series.map(|series| series.values(measure));
        let runs = [0, 1].map(|side| {
            let has_partner = |run| design == Design::Apart || values[1 - side].get(run) > Some(&0);
            let kept =
                values[side].iter().enumerate().filter(|(run, ns)| **ns > 0 && has_partner(*run));
            kept.map(|(_, ns)| *ns as f64).collect::<Vec<_>>()
        });
        let fewest_runs = if design == Design::Paired { 2 } else { 1 };
        (runs.iter().all(|runs| runs.len() >= fewest_runs)).then_some(())?;
        let per_run = |series: &Series, counts: &mut dyn Iterator<Item = u64>| {
            counts.fold(0, u64::saturating_add) / series.count.len() as u64
        };
        let timed =
            |series: &Series| per_run(series, &mut series.histogram.iter().map(|bin| bin[1]));
        let subject = Subject {
            kind,
            name,
            series,
            centres: runs.each_ref().map(|runs| trim(logs(runs, 0.0)).0.exp()),
            runs,
            calls: per_run(series[1], &mut series[1].count.iter().copied()).max(1) as f64,
        };
        let is_steady = series.map(timed).iter().all(|timed| *timed >= FEWEST_CALLS);
        // A lone call may be slow only because it compiled its kernel.
        let is_long = |side: usize| subject.centres[side] >= LONG_NS;
        let is_work = kind != Kind::Function || subject.queues();
        let is_long_work = is_work && is_long(1) && (is_long(0) || subject.calls > 1.0);
        (series[1].role != Role::Polls && (is_steady || is_long_work)).then_some(subject)
    }

    pub fn queues(&self) -> bool {
        self.series[1].role == Role::Queues
    }

    pub fn time_ns(&self) -> f64 {
        self.calls * self.centres[0].max(self.centres[1])
    }

    /// The estimate, and what was added to each latency first so that short ones do not swing.
    pub fn estimate(&self, design: Design, policy: &Policy) -> (Estimate, f64) {
        let [old, new] = &self.runs;
        if design == Design::Paired {
            let differences = old.iter().zip(new).map(|(old, new)| (new / old).ln());
            return (Estimate::paired(differences.collect()), 0.0);
        }
        let jitter_ns = policy.jitter_ns as f64;
        let is_host_only = self.kind == Kind::Function && !self.queues();
        let shift = if is_host_only { jitter_ns.min(CACHE_JITTER_NS) } else { jitter_ns };
        let allowance =
            policy.drift.ln_1p() + UNSEEN_SPREAD.ln() / (old.len() + new.len() - 1) as f64;
        (Estimate::apart(&logs(old, shift), &logs(new, shift), allowance), shift)
    }
}

impl Profile {
    /// Says so if no latency can be compared because of the warm-up, and not for want of calls.
    /// A warm-up in calls always leaves half of them.
    pub fn lost_to_warm_up(&self) -> Option<&'static str> {
        let typical = Measure::Latency(Statistic::Typical);
        let is_left = self.all().any(|(kind, name, series)| {
            Subject::new(kind, name, [series; 2], Design::Apart, typical).is_some()
        });
        let had_enough = self.of_kind(Kind::Function).any(|(_, series)| {
            series.role != Role::Polls && series.count.iter().any(|count| *count >= FEWEST_CALLS)
        });
        let took_all = self.all().all(|(_, _, series)| series.histogram.is_empty());
        (matches!(self.warm_up, WarmUp::Ns(1..)) && !is_left && (had_enough || took_all)).then_some(
            "the `warm-up` leaves no latency to compare; shorten it, run the program for longer, or gate with --counts-only",
        )
    }
}

fn logs(values: &[f64], shift: f64) -> Vec<f64> {
    values.iter().map(|value| (value + shift).ln()).collect()
}
