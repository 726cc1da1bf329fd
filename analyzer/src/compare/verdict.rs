//! What a comparison found.

use super::{Kind, Measure, SiteChange, Unit};
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Regressed,
    Undecided,
    Improved,
    /// No regression was found, or the budget is kept.
    Passed,
    /// A count that follows how long the program polled.
    Varies,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Pass,
    Regression,
    CannotJudge,
}

/// Changes are fractions: 0.1 is 10% more.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Verdict {
    pub outcome: Outcome,
    pub kind: Kind,
    pub name: String,
    pub measure: &'static str,
    pub unit: Unit,
    /// For a budget, its limit.
    pub old: u64,
    pub new: u64,
    /// `None` where there was nothing before.
    pub change: Option<f64>,
    /// `None` where the figures are exact.
    pub interval: Option<[f64; 2]>,
    /// The smallest true change that these runs would nearly always have caught.
    pub detectable: Option<f64>,
    /// Where the budget is written.
    pub budget: Option<String>,
    pub sites: Vec<SiteChange>,
    /// Orders verdicts of one outcome: the time that the subject takes in a run.
    #[serde(skip)]
    pub(super) time_ns: u64,
}

impl Verdict {
    pub(super) fn new(kind: Kind, name: &str, measure: Measure, [old, new]: [f64; 2]) -> Verdict {
        Verdict {
            outcome: Outcome::Passed,
            kind,
            name: name.into(),
            measure: measure.name(),
            unit: match measure {
                Measure::Count => Unit::of_count(kind, name),
                Measure::Latency(_) => Unit::Ns,
            },
            old: old.round() as u64,
            new: new.round() as u64,
            change: (old > 0.0).then(|| new / old - 1.0),
            interval: None,
            detectable: None,
            budget: None,
            sites: Vec::new(),
            time_ns: 0,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Comparison {
    pub old_runs: usize,
    pub new_runs: usize,
    #[serde(rename = "paired")]
    pub is_paired: bool,
    /// The options that narrowed the recording to a part of each run.
    pub window: Option<String>,
    /// Why some or all of it could not be judged.
    pub causes: Vec<String>,
    pub notes: Vec<String>,
    /// The worst first.
    pub verdicts: Vec<Verdict>,
    /// A latency that need not be decided looks slower, so more runs may still find something.
    #[serde(skip)]
    pub has_suspect: bool,
}

impl Comparison {
    pub fn decision(&self) -> Decision {
        match self.verdicts.first().map(|worst| worst.outcome) {
            Some(Outcome::Regressed) => Decision::Regression,
            Some(Outcome::Undecided) => Decision::CannotJudge,
            _ if !self.causes.is_empty() => Decision::CannotJudge,
            _ => Decision::Pass,
        }
    }

    pub fn with(&self, outcome: Outcome) -> impl Iterator<Item = &Verdict> {
        (self.verdicts.iter()).filter(move |verdict| verdict.outcome == outcome)
    }

    pub(super) fn rank(&mut self) {
        (self.verdicts)
            .sort_by_key(|verdict| (verdict.outcome, std::cmp::Reverse(verdict.time_ns)));
    }
}
