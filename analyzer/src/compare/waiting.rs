//! Waiting for a device that moved between calls: without a synchronize, the next blocking call
//! waits in its place, and is no worse for that.

use super::noise::mean;
use super::subject::Subject;
use super::{Design, Kind, Measure, Profile, Role, Series, Statistic};

pub(super) struct Waiting<'a> {
    statistic: Statistic,
    /// The time that calls no longer take, for each old run.
    lost_ns: Vec<f64>,
    /// By all the calls that may have taken it over.
    gained_ns: f64,
    /// The function that lost the most.
    pub source: &'a str,
}

impl<'a> Waiting<'a> {
    /// Calls that vanished lost their time. Those that remain lost some only if they are among
    /// `faster`, or else the noise of one function would excuse a slowdown of another.
    pub fn between(
        [old, new]: [&'a Profile; 2],
        subjects: &[Subject],
        faster: &[&str],
        design: Design,
        statistic: Statistic,
    ) -> Option<Waiting<'a>> {
        let mut waiting =
            Waiting { statistic, lost_ns: vec![0.0; old.runs], gained_ns: 0.0, source: "" };
        let (absent, mut most_ns) = (Series::default(), 0.0);
        for (name, was) in old.of_kind(Kind::Function).filter(|(_, it)| it.role == Role::Queues) {
            let is = new.get(Kind::Function, name).unwrap_or(&absent);
            let lost_in = |run: usize| {
                let [old_calls, old_ns] = waiting.figures(was, Some(run));
                let [calls, ns] = waiting.figures(is, (design == Design::Paired).then_some(run));
                let kept_ns = if faster.contains(&name) { ns } else { old_ns };
                old_calls * old_ns - calls.min(old_calls) * kept_ns
            };
            let lost_ns: Vec<_> = (0..old.runs).map(lost_in).collect();
            if mean(&lost_ns) > most_ns {
                (most_ns, waiting.source) = (mean(&lost_ns), name);
            }
            waiting.lost_ns.iter_mut().zip(lost_ns).for_each(|(all, ns)| *all += ns.max(0.0));
        }
        waiting.gained_ns = subjects.iter().map(|subject| waiting.gain_ns(subject)).sum();
        (most_ns > 0.0).then_some(waiting)
    }

    /// How many times the latency counts and what it is, in one run or on average.
    fn figures(&self, series: &Series, run: Option<usize>) -> [f64; 2] {
        let [calls, ns] = [Measure::Count, Measure::Latency(self.statistic)].map(|measure| {
            let values = series.values(measure);
            match run {
                Some(run) => values.get(run).map_or(0.0, |value| *value as f64),
                None => mean(&values.iter().map(|value| *value as f64).collect::<Vec<_>>()),
            }
        });
        [if self.statistic == Statistic::Total { calls.min(1.0) } else { calls }, ns]
    }

    fn gain_ns(&self, subject: &Subject) -> f64 {
        let [calls, _] = self.figures(subject.series[1], None);
        let [old_ns, new_ns] = subject.centres;
        if subject.queues() { calls * (new_ns - old_ns).max(0.0) } else { 0.0 }
    }

    /// The subject's old latencies, had it always done its share of that waiting. The time is
    /// shared by what each call gained, so it is credited only once.
    pub fn credited(&self, subject: &Subject) -> Option<Series> {
        (self.gain_ns(subject) > 0.0).then_some(())?;
        let [old_ns, new_ns] = subject.centres;
        let share = (new_ns - old_ns) / self.gained_ns.max(mean(&self.lost_ns));
        let mut series = subject.series[0].clone();
        let runs = series.latency_ns.get_mut(&self.statistic)?.iter_mut().zip(&self.lost_ns);
        for (ns, lost_ns) in runs.filter(|(ns, _)| **ns > 0) {
            *ns = ns.saturating_add((share * lost_ns) as u64);
        }
        Some(series)
    }
}
