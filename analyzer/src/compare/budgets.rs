//! Holds runs to absolute limits.

use super::policy::names;
use super::{Comparison, Kind, Measure, Outcome, Policy, Profile, Series, Statistic, Verdict};
use super::{coverage, sites};

/// Applies to each function, kernel or range that matches, on its own.
#[derive(Clone, Debug, PartialEq)]
pub struct Budget {
    /// Where it is written.
    pub place: String,
    pub kind: Kind,
    pub pattern: String,
    pub measure: Measure,
    pub limit: u64,
    /// It forbids a function that is known to exist, so matching nothing is no sign of a typo.
    pub expects_none: bool,
}

pub(super) fn judge(profile: &Profile, policy: &Policy, into: &mut Comparison) {
    let mut causes = Vec::new();
    let wanted = |budget: &&Budget| policy.compares_latency || budget.measure == Measure::Count;
    let idle_window = into.window.as_deref().filter(|_| !coverage::holds_work(profile));
    for budget in policy.budgets.iter().filter(wanted) {
        let mut verdicts: Vec<_> = (matching(budget, profile))
            .filter_map(|(name, series)| verdict(budget, name, series))
            .collect();
        // Such a budget is kept by what did not happen.
        let rests_on_absence =
            budget.kind == Kind::Total || (budget.expects_none && verdicts.is_empty());
        let cause = if let Some(why) = coverage::hidden(budget, profile, policy) {
            Some(format!("cannot be checked: {why}"))
        } else if let Some(window) = idle_window.filter(|_| rests_on_absence) {
            Some(format!(
                "cannot be checked: the window of {window} holds no work for a device; widen it"
            ))
        } else if verdicts.is_empty() && !budget.expects_none {
            let remedy = remedy(budget, profile, into.window.as_deref());
            Some(format!("matches no {}; {remedy}", budget.kind.name()))
        } else {
            None
        };
        if let Some(cause) = cause {
            causes.push(format!("{}: the budget for `{}` {cause}", budget.place, budget.pattern));
            // What was recorded can break a budget, but cannot show that it is kept.
            verdicts.retain(|verdict| verdict.outcome == Outcome::Regressed);
        } else if verdicts.is_empty() {
            let never = Series { count: vec![0], ..Series::default() };
            verdicts.extend(verdict(budget, &budget.pattern, &never));
        }
        into.verdicts.extend(verdicts);
    }
    causes.dedup();
    into.causes.extend(causes);
}

fn matching<'a>(
    budget: &'a Budget,
    profile: &'a Profile,
) -> impl Iterator<Item = (&'a str, &'a Series)> {
    profile.of_kind(budget.kind).filter(|(name, _)| names(&budget.pattern, name))
}

/// For a budget that found nothing to limit.
fn remedy(budget: &Budget, profile: &Profile, window: Option<&str>) -> String {
    let was_timed = |(_, series): (_, &Series)| series.whole_ns.iter().any(|ns| *ns > 0);
    let needs_device = budget.kind == Kind::Transfer
        || (budget.kind == Kind::Kernel && budget.measure != Measure::Count);
    match window {
        _ if matching(budget, profile).any(was_timed) => "all of it lies in the warm-up".into(),
        _ if needs_device && !profile.setting.filter.device => "record with --device".into(),
        Some(window) => format!("only the window of {window} was recorded"),
        None => "`gputrace report` lists what ran".into(),
    }
}

/// The median run decides, and of two the worse.
fn verdict(budget: &Budget, name: &str, series: &Series) -> Option<Verdict> {
    let mut values = match budget.measure {
        Measure::Latency(Statistic::Total) => series.whole_ns.clone(),
        measure => series.values(measure).to_vec(),
    };
    values.retain(|value| budget.measure == Measure::Count || *value > 0);
    values.sort_unstable();
    let (value, limit) = (*values.get(values.len() / 2)?, budget.limit);
    let mut verdict = Verdict::new(budget.kind, name, budget.measure, [limit as f64, value as f64]);
    verdict.budget = Some(budget.place.clone());
    if value > limit {
        verdict.outcome = Outcome::Regressed;
        verdict.sites = sites::behind(&Series::default(), series, budget.measure);
    }
    Some(verdict)
}
