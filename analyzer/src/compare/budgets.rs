//! Holds runs to absolute limits.

use super::policy::names;
use super::{Comparison, Kind, Measure, Outcome, Policy, Profile, Series, Verdict, sites};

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
    let mut unmatched = Vec::new();
    let wanted = |budget: &&Budget| policy.compares_latency || budget.measure == Measure::Count;
    for budget in policy.budgets.iter().filter(wanted) {
        let matching =
            || (profile.of_kind(budget.kind)).filter(|(name, _)| names(&budget.pattern, name));
        let before = into.verdicts.len();
        into.verdicts.extend(matching().filter_map(|(name, series)| verdict(budget, name, series)));
        if into.verdicts.len() > before {
            continue;
        }
        if budget.expects_none {
            let never = Series { count: vec![0], ..Series::default() };
            into.verdicts.extend(verdict(budget, &budget.pattern, &never));
            continue;
        }
        let remedy = match budget.kind {
            _ if matching().next().is_some() => "all of it lies in the warm-up",
            Kind::Kernel | Kind::Transfer if !profile.setting.filter.device => {
                "record with --device"
            }
            _ => "`gputrace report` lists what ran",
        };
        let Budget { place, pattern, .. } = budget;
        unmatched.push(format!(
            "{place}: the budget for `{pattern}` matches no {}; {remedy}",
            budget.kind.name()
        ));
    }
    unmatched.dedup();
    into.causes.extend(unmatched);
}

/// The median run decides, and of two the worse.
fn verdict(budget: &Budget, name: &str, series: &Series) -> Option<Verdict> {
    let mut values = series.values(budget.measure).to_vec();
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
