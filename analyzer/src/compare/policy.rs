//! What the user can set about a comparison.

use super::{Budget, Profile, Statistic};
use gputrace_apis::Api;
use gputrace_formats::Filter;
use serde::{Deserialize, Serialize};

/// What is left out of latencies. Counts include it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WarmUp {
    /// Of each function, kernel or range in each process, but never more than half of them.
    Calls(u64),
    /// From the start of the recording.
    Ns(u64),
}

impl Default for WarmUp {
    fn default() -> WarmUp {
        WarmUp::Calls(5)
    }
}

#[derive(Clone, Debug)]
pub struct Policy {
    /// The slowdown that must not pass. Setting it also demands that of runs made apart.
    pub threshold: Option<f64>,
    pub statistic: Statistic,
    pub compares_latency: bool,
    /// How much slower the machine itself may be on another day.
    pub drift: f64,
    /// What the scheduler may add, on another day, to a call that hands work to a device.
    pub jitter_ns: u64,
    pub count_tolerance: f64,
    /// Patterns for what is not compared. Budgets still apply to it.
    pub ignore: Vec<String>,
    pub budgets: Vec<Budget>,
    /// Every function that can be recorded.
    pub functions: Vec<(Api, &'static str)>,
}

impl Default for Policy {
    fn default() -> Policy {
        Policy {
            threshold: None,
            statistic: Statistic::Typical,
            compares_latency: true,
            drift: 0.25,
            jitter_ns: 20_000,
            count_tolerance: 0.0,
            ignore: Vec::new(),
            budgets: Vec::new(),
            functions: Vec::new(),
        }
    }
}

impl Policy {
    pub(super) fn threshold(&self) -> f64 {
        self.threshold.unwrap_or(0.1)
    }

    pub(super) fn ignores(&self, name: &str) -> bool {
        self.ignore.iter().any(|pattern| names(pattern, name))
    }

    /// A note for each pattern of `ignore` that names nothing in these runs, nor a function or a rule.
    pub(super) fn idle_ignores(&self, profiles: [&Profile; 2]) -> Vec<String> {
        let known = || {
            let measured = profiles.into_iter().flat_map(Profile::all).map(|(_, name, _)| name);
            let rules = crate::rules::all().map(|rule| rule.name);
            measured.chain(rules).chain(self.functions.iter().map(|(_, name)| *name))
        };
        let note = |pattern: &String| {
            let distance = |name: &&str| strsim::levenshtein(pattern, name);
            let nearest = known().map(short_name).min_by_key(distance)?;
            Some(format!("`{pattern}` in `ignore` matches nothing; the nearest is `{nearest}`"))
        };
        let is_idle = |pattern: &&String| !known().any(|name| names(pattern, name));
        self.ignore.iter().filter(is_idle).filter_map(note).collect()
    }
}

fn short_name(name: &str) -> &str {
    if name.contains('(') { crate::sites::base_name(name) } else { name }
}

/// A kernel also goes by its name without namespace, template arguments and parameters.
pub(super) fn names(pattern: &str, name: &str) -> bool {
    Filter::matches(pattern, name) || Filter::matches(pattern, crate::sites::base_name(name))
}
