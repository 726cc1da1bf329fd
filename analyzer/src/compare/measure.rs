//! Boils one run down to a profile.

use super::scan::{Row, RowKey, Rows};
use super::setting::{self, Setting};
use super::{Kind, Place, Profile, Series, Site, Statistic, Total, WarmUp, sites};
use crate::rules::Finding;
use crate::{Latencies, Location, Member, TraceSet};
use std::collections::BTreeMap;

/// Of a run's calls, at each end.
const TRIMMED: f64 = 0.1;

impl TraceSet {
    /// Each trace is a run, but a job's ranks make one together: a rank's second trace belongs to
    /// the second run.
    pub fn into_runs(self) -> Vec<TraceSet> {
        let (mut alone, mut jobs) = (Vec::new(), Vec::<Vec<Member>>::new());
        let mut seen = BTreeMap::<u32, usize>::new();
        for member in self.members {
            let Some(rank) = member.rank() else {
                alone.push(vec![member]);
                continue;
            };
            let run = seen.entry(rank).or_default();
            jobs.resize_with(jobs.len().max(*run + 1), Vec::new);
            jobs[*run].push(member);
            *run += 1;
        }
        alone.into_iter().chain(jobs).map(TraceSet::new).collect()
    }

    /// Takes the whole set as one run.
    pub fn profile(&self, warm_up: WarmUp) -> Profile {
        let mut profile = Profile { runs: 1, warm_up, ..Profile::default() };
        let mut rows = Rows::of(self, warm_up);
        // The rows of one subject, and among them those of one process, follow each other.
        for subject in rows.chunk_by_mut(|(a, _), (b, _)| (a.kind, &a.name) == (b.kind, &b.name)) {
            (subject.chunk_by_mut(|(a, _), (b, _)| a.process == b.process))
                .for_each(|rows| end_warm_up(rows, warm_up));
            add_subject(&mut profile, subject);
        }
        for (key, row) in &rows {
            for (total, amount) in Row::TOTALS.into_iter().zip(row.totals) {
                profile.count(Kind::Total, total.name(), amount, key.location);
            }
        }
        let peaks = self.everything().memory_use().into_iter();
        for (bytes, location) in peaks.map(|it| (it.peak_bytes, it.peak_site)).chain([(0, None)]) {
            profile.count(Kind::Total, Total::PeakMemory.name(), bytes, location);
        }
        let overview = self.overview();
        profile.setting = Setting::of(self, &overview);
        profile.flaws = setting::flaws(self, &overview);
        profile
    }
}

impl Profile {
    /// To a profile of the one run that was checked.
    pub fn add_finding(&mut self, finding: &Finding) {
        let at = finding.sites.first().and_then(|site| site.location);
        self.count(Kind::Finding, finding.rule.name, finding.count, at);
    }

    fn count(&mut self, kind: Kind, name: &str, count: u64, at: Option<Location>) {
        let series = self.entry(kind, name);
        series.count = vec![count.saturating_add(series.count.first().copied().unwrap_or(0))];
        if let Some(place) = at.filter(|_| count > 0).map(Place::from) {
            sites::add(&mut series.sites, &Site { place, count, time_ns: 0 });
        }
    }
}

/// Each site held back its earliest calls. Those that were not among the very first now count.
fn end_warm_up(rows: &mut [(RowKey, Row)], warm_up: WarmUp) {
    let WarmUp::Calls(calls) = warm_up else {
        return;
    };
    let mut held = Vec::new();
    for (index, (_, row)) in rows.iter_mut().enumerate() {
        held.extend(row.earliest.drain().map(|span| (span, index)));
    }
    held.sort_unstable();
    let half = rows.iter().map(|(_, row)| row.count).sum::<u64>() / 2;
    for ((_, duration_ns), index) in held.into_iter().skip(calls.min(half) as usize) {
        rows[index].1.latencies.record(duration_ns);
    }
}

fn add_subject(profile: &mut Profile, rows: &mut [(RowKey, Row)]) {
    let mut series = Series { count: vec![0], whole_ns: vec![0], ..Series::default() };
    // Sites with too few calls to trim are trimmed together.
    let (mut all, mut rare, mut typical_sum) = (Latencies::default(), Latencies::default(), 0.0);
    for (key, row) in rows.iter_mut() {
        series.role = series.role.max(row.role);
        series.count[0] += row.count;
        series.whole_ns[0] = series.whole_ns[0].saturating_add(row.whole_ns);
        let latencies = std::mem::take(&mut row.latencies);
        let (typical_ns, timed) = (trimmed_mean(&latencies), latencies.count() as f64);
        if let Some(place) = key.location.filter(|_| row.count > 0).map(Place::from) {
            let (count, time_ns) = (row.count, (typical_ns * row.count as f64) as u64);
            sites::add(&mut series.sites, &Site { place, count, time_ns });
        }
        if timed * TRIMMED < 1.0 {
            rare.merge(latencies);
        } else {
            typical_sum += typical_ns * timed;
            all.merge(latencies);
        }
    }
    typical_sum += trimmed_mean(&rare) * rare.count() as f64;
    all.merge(rare);
    for (duration_ns, count) in all.counts() {
        series.add_to_histogram([duration_ns.checked_ilog2().map_or(0, |bit| 1 << bit), count]);
    }
    let value = |statistic| match statistic {
        Statistic::Typical => (typical_sum / all.count() as f64).round() as u64,
        Statistic::Mean => all.total_ns() / all.count(),
        Statistic::P50 => all.quantile(0.5),
        Statistic::P90 => all.quantile(0.9),
        Statistic::P99 => all.quantile(0.99),
        Statistic::Max => all.distribution().max_ns,
        Statistic::Total => all.total_ns(),
    };
    if all.count() > 0 {
        // Zero stands for a run without any.
        series.latency_ns = Statistic::ALL.map(|it| (it, vec![value(it).max(1)])).into();
    }
    *profile.entry(rows[0].0.kind, &rows[0].0.name) = series;
}

fn trimmed_mean(latencies: &Latencies) -> f64 {
    let mut counts: Vec<_> = latencies.counts().collect();
    counts.sort_unstable();
    let all = latencies.count();
    let first = ((all as f64 * TRIMMED).ceil() as u64).min(all.saturating_sub(1) / 2);
    let (end, mut rank, mut sum) = (all - first, 0, 0.0);
    for (duration_ns, count) in counts {
        let kept = (rank + count).min(end).saturating_sub(rank.max(first));
        sum += kept as f64 * duration_ns as f64;
        rank += count;
    }
    sum / (end - first).max(1) as f64
}
