//! How often each way of gating is wrong, by replaying it on one recorded series of runs.

use super::{Comparison, Decision, Design, Kind, Measure, Paired, Policy, Profile, Unit, Verdict};
use serde::Serialize;

/// Runs made one after the other, in a random order.
pub struct Round {
    pub unchanged: [Profile; 2],
    pub changed: Option<Profile>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    Paired,
    /// Five runs against five, half the series later.
    FiveAgainstFive,
    FiveAgainstOne,
    OneAgainstOne,
    /// Fails if any latency that the gate compares is 5% higher in the next run.
    PlainThreshold,
}

impl Method {
    pub const ALL: [Method; 5] = {
        use Method::*;
        [Paired, FiveAgainstFive, FiveAgainstOne, OneAgainstOne, PlainThreshold]
    };
}

#[derive(Clone, Debug, Serialize)]
pub struct Calibration {
    pub method: Method,
    pub is_changed: bool,
    pub comparisons: usize,
    pub failed: usize,
    pub undecided: usize,
    /// Of both sides, over all comparisons. Beyond the runs recorded, comparisons share runs.
    pub runs_used: usize,
}

impl Calibration {
    /// The latency that grew most clearly in the changed program, over all rounds.
    pub fn slowdown(rounds: &[Round], policy: &Policy) -> Option<Verdict> {
        let new: Profile =
            rounds.iter().map(|round| round.changed.as_ref()).collect::<Option<_>>()?;
        let old: Profile = rounds.iter().map(|round| &round.unchanged[0]).collect();
        let verdicts = Comparison::between(&old, &new, Design::Paired, policy).verdicts;
        let least = |verdict: &Verdict| verdict.interval.map_or(0.0, |[low, _]| low);
        let slower = verdicts.into_iter().filter(|it| it.unit == Unit::Ns && least(it) > 0.0);
        slower.max_by(|one, other| least(one).total_cmp(&least(other)))
    }

    /// `None` for a change that the rounds do not have.
    pub fn replay(
        rounds: &[Round],
        method: Method,
        is_changed: bool,
        comparisons: usize,
        max_pairs: usize,
        policy: &Policy,
    ) -> Option<Calibration> {
        let mut tally =
            Calibration { method, is_changed, comparisons, failed: 0, undecided: 0, runs_used: 0 };
        let mut coin = fastrand::Rng::with_seed(1);
        for index in 0..comparisons {
            let start = index * rounds.len() / comparisons;
            let onwards = rounds.iter().cycle().skip(start).take(rounds.len());
            // The order within a round was random, so either unchanged run may play the old one.
            let pairs = onwards.map(|round| {
                let side = coin.usize(..2);
                let other =
                    if is_changed { round.changed.as_ref()? } else { &round.unchanged[1 - side] };
                Some([&round.unchanged[side], other])
            });
            let pairs: Vec<_> = pairs.collect::<Option<_>>()?;
            let (decision, runs) = decide(&pairs, method, max_pairs, policy);
            tally.failed += usize::from(decision == Decision::Regression);
            tally.undecided += usize::from(decision == Decision::CannotJudge);
            tally.runs_used += runs;
        }
        Some(tally)
    }
}

fn decide(
    pairs: &[[&Profile; 2]],
    method: Method,
    max_pairs: usize,
    policy: &Policy,
) -> (Decision, usize) {
    let gather = |side: usize, from: usize, runs: usize| -> Profile {
        pairs.iter().skip(from).take(runs).map(|pair| pair[side]).collect()
    };
    let apart = |olds, news| {
        let (old, new) = (gather(0, 0, olds), gather(1, pairs.len() / 2, news));
        Comparison::gate(Some(&old), &new, Design::Apart, policy)
    };
    let comparison = match method {
        Method::Paired => {
            let mut paired = Paired::new(policy);
            let decided =
                (pairs.iter().take(max_pairs)).find_map(|[old, new]| paired.add(old, new));
            decided.unwrap_or_else(|| paired.comparison())
        }
        Method::FiveAgainstFive => apart(5, 5),
        Method::FiveAgainstOne => apart(5, 1),
        Method::OneAgainstOne => apart(1, 1),
        Method::PlainThreshold => return (plain_threshold(pairs[0], policy), 2),
    };
    (comparison.decision(), comparison.old_runs + comparison.new_runs)
}

fn plain_threshold([old, new]: [&Profile; 2], policy: &Policy) -> Decision {
    let latency = |profile: &Profile, kind: Kind, name: &str| {
        let series = profile.get(kind, name)?;
        Some(*series.values(Measure::Latency(policy.statistic)).first()? as f64)
    };
    let compared = Comparison::between(old, new, Design::Apart, policy).verdicts;
    let is_slower = compared.iter().filter(|it| it.unit == Unit::Ns).any(|it| {
        latency(new, it.kind, &it.name) > latency(old, it.kind, &it.name).map(|ns| 1.05 * ns)
    });
    if is_slower { Decision::Regression } else { Decision::Pass }
}
