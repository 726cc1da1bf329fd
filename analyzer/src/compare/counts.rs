//! Judges counts: exactly where every run agrees, and by their spread where they do not.

use super::noise::{Estimate, mean};
use super::{Comparison, Kind, Measure, Outcome, Policy, Profile, Role, Series, Verdict, sites};
use std::collections::BTreeSet;

/// A poll comes with a few other calls: select the device, flush, clear the error.
const CALLS_PER_POLL: f64 = 8.0;

fn numbers(series: &Series, runs: usize) -> Vec<f64> {
    let mut counts: Vec<_> = series.count.iter().map(|count| *count as f64).collect();
    counts.resize(runs, 0.0);
    counts
}

fn polls(profile: &Profile) -> f64 {
    let polling =
        (profile.of_kind(Kind::Function)).filter(|(_, series)| series.role == Role::Polls);
    polling.map(|(_, series)| mean(&numbers(series, profile.runs))).sum()
}

pub(super) fn judge(old: &Profile, new: &Profile, policy: &Policy, into: &mut Comparison) {
    let mut subjects = BTreeSet::new();
    for kind in [Kind::Function, Kind::Total, Kind::Finding] {
        let names = old.of_kind(kind).chain(new.of_kind(kind)).map(|(name, _)| name);
        subjects.extend(names.filter(|name| !policy.ignores(name)).map(|name| (kind, name)));
    }
    let (absent, more_polls) = (Series::default(), polls(new) - polls(old));
    for &(kind, name) in &subjects {
        let [was, is] = [old, new].map(|profile| profile.get(kind, name).unwrap_or(&absent));
        let (before, after) = (numbers(was, old.runs), numbers(is, new.runs));
        let means = [mean(&before), mean(&after)];
        let mut verdict = Verdict::new(kind, name, Measure::Count, means);

        let is_constant = |counts: &[f64]| counts.iter().all(|count| *count == counts[0]);
        let is_exact = is_constant(&before) && is_constant(&after);
        // Counts are whole, so those that vary at all are uncertain by at least one.
        let estimate = Estimate::apart(&before, &after, if is_exact { 0.0 } else { 1.0 });
        let tolerance = if kind == Kind::Finding { 0.0 } else { policy.count_tolerance };
        let margin = estimate.margin(subjects.len()).max(tolerance * means[0]);
        if !is_exact && means[0] > 0.0 {
            let interval = estimate.interval(subjects.len());
            verdict.interval = Some(interval.map(|difference| (difference / means[0]).max(-1.0)));
            verdict.detectable = Some(estimate.detectable(margin) / means[0]);
        }

        let per_poll = estimate.difference / more_polls;
        verdict.outcome = match was.role.max(is.role) {
            Role::Polls => Outcome::Varies,
            Role::Incidental
                if kind == Kind::Function && per_poll > 0.0 && per_poll <= CALLS_PER_POLL =>
            {
                Outcome::Varies
            }
            _ if estimate.difference > margin => Outcome::Regressed,
            _ if estimate.difference < -margin => Outcome::Improved,
            _ => Outcome::Passed,
        };
        if verdict.outcome == Outcome::Regressed {
            verdict.sites = sites::behind(was, is, Measure::Count);
        }
        into.verdicts.push(verdict);
    }
}
