//! Compares runs of a program, and holds them to budgets. `docs/ci.md` explains the method.
//!
//! Runs differ far more than the calls within one do, so each run is boiled down to a [`Profile`]
//! and counts as one sample.

mod budgets;
mod calibration;
mod counts;
mod coverage;
mod latency;
mod measure;
mod noise;
mod paired;
mod policy;
mod profile;
mod scan;
mod setting;
mod sites;
mod subject;
mod times;
mod verdict;
mod waiting;

pub use budgets::Budget;
pub use calibration::{Calibration, Method, Round};
pub use paired::Paired;
pub use policy::{Policy, WarmUp};
pub use profile::{Kind, Measure, Profile, Role, Series, Statistic, Total, Unit};
pub use setting::Setting;
pub use sites::{Place, Site, SiteChange};
pub use times::{TimeChange, Times};
pub use verdict::{Comparison, Decision, Outcome, Verdict};

/// How the two sides' runs were made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Design {
    /// At different times, so the machine itself may have changed in between.
    Apart,
    /// In pairs, each in a random order.
    Paired,
}

impl Comparison {
    /// What changed, whether or not the runs are fit to be compared.
    pub fn between(old: &Profile, new: &Profile, design: Design, policy: &Policy) -> Comparison {
        let mut comparison = Comparison {
            old_runs: old.runs,
            new_runs: new.runs,
            is_paired: design == Design::Paired,
            ..Comparison::default()
        };
        comparison.causes.extend(old.flaws.iter().chain(&new.flaws).cloned());
        comparison.causes.extend(old.setting.recorded_unlike(&new.setting));
        comparison.notes.extend(old.setting.versions_unlike(&new.setting));
        if new.setting.filter.delay_ns > 0 || new.setting.filter.duration_ns.is_some() {
            let note = "counts were not compared: --delay and --duration cut each run differently";
            comparison.notes.push(note.into());
        } else {
            counts::judge(old, new, policy, &mut comparison);
        }
        if policy.compares_latency {
            latency::judge(old, new, design, policy, &mut comparison);
        }
        comparison.notes.extend(policy.idle_ignores([old, new]));
        comparison.rank();
        comparison
    }

    /// Judges only what the runs can support, and says why it judged no more.
    pub fn gate(
        old: Option<&Profile>,
        new: &Profile,
        design: Design,
        policy: &Policy,
    ) -> Comparison {
        let mut comparison = match old {
            Some(old) => Comparison::between(old, new, design, policy),
            None => Comparison {
                new_runs: new.runs,
                causes: new.flaws.clone(),
                ..Comparison::default()
            },
        };
        if !comparison.causes.is_empty() {
            (comparison.verdicts, comparison.notes) = Default::default();
            return comparison;
        }
        comparison.window = coverage::window(&new.setting.filter);
        if let Some(old) = old.filter(|_| policy.compares_latency)
            && comparison.verdicts.iter().all(|verdict| verdict.unit != Unit::Ns)
            && let Some(cause) = old.lost_to_warm_up().or_else(|| new.lost_to_warm_up())
        {
            comparison.notes.retain(|note| note != latency::NONE_COMPARED);
            comparison.causes.push(cause.into());
        }
        let hardware = old.and_then(|old| old.setting.hardware_unlike(&new.setting));
        if let Some(cause) = hardware.filter(|_| policy.compares_latency) {
            comparison.verdicts.retain(|verdict| verdict.unit != Unit::Ns);
            comparison.causes.push(format!(
                "{cause}; record the baseline on this hardware, run both versions here with --old and --new, or use --counts-only"
            ));
        }
        budgets::judge(new, policy, &mut comparison);
        if comparison.verdicts.is_empty() && comparison.causes.is_empty() {
            let cause = "nothing was left to compare; check `ignore` and the recording's options";
            comparison.causes.push(cause.into());
        }
        comparison.rank();
        comparison
    }
}
