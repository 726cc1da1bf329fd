//! Runs of one program, with a number per run for each thing measured. A baseline file holds one.

use super::{Setting, Site, WarmUp, sites};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Function,
    Kernel,
    /// The device's other work: copies, fills and maps.
    Transfer,
    Range,
    /// A [`Total`] of the whole run.
    Total,
    /// The findings of one rule.
    Finding,
}

impl Kind {
    pub fn name(self) -> &'static str {
        ["function", "kernel", "transfer", "range", "total", "finding"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Total {
    Synchronizations,
    Allocations,
    FailedCalls,
    BytesCopied,
    PeakMemory,
}

impl Total {
    pub const NAMES: [&str; 5] =
        ["synchronizations", "allocations", "failed-calls", "bytes-copied", "peak-memory"];

    pub fn name(self) -> &'static str {
        Total::NAMES[self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    Count,
    Bytes,
    Ns,
}

impl Unit {
    pub fn of_count(kind: Kind, name: &str) -> Unit {
        let sizes = [Total::BytesCopied.name(), Total::PeakMemory.name()];
        if kind == Kind::Total && sizes.contains(&name) { Unit::Bytes } else { Unit::Count }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Statistic {
    /// The mean without each call site's fastest and slowest tenths. Unlike the median it notices
    /// one slow site among many, and unlike the mean it ignores a few preempted calls.
    Typical,
    Mean,
    P50,
    P90,
    P99,
    Max,
    Total,
}

impl Statistic {
    pub const ALL: [Statistic; 7] = {
        use Statistic::*;
        [Typical, Mean, P50, P90, P99, Max, Total]
    };

    pub fn name(self) -> &'static str {
        ["typical", "mean", "p50", "p90", "p99", "max", "total"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Count,
    Latency(Statistic),
}

impl Measure {
    pub fn name(self) -> &'static str {
        match self {
            Measure::Count => "count",
            Measure::Latency(statistic) => statistic.name(),
        }
    }
}

/// What a function does, which decides how its count and its latency may vary.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Asks or selects something, as the calls around a poll do.
    #[default]
    Incidental,
    Acts,
    /// Hands work to a device, or waits for it.
    Queues,
    Polls,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Series {
    #[serde(skip_serializing_if = "is_default")]
    pub role: Role,
    /// For each run.
    pub count: Vec<u64>,
    /// For each run; zero where it had nothing past its warm-up.
    #[serde(skip_serializing_if = "is_default")]
    pub latency_ns: BTreeMap<Statistic, Vec<u64>>,
    /// For each run, with its warm-up. Only budgets need it, so a baseline does not keep it.
    #[serde(skip)]
    pub whole_ns: Vec<u64>,
    /// Of all runs: `[n, count]` is how many took at least `n` nanoseconds and under `2n`.
    #[serde(skip_serializing_if = "is_default")]
    pub histogram: Vec<[u64; 2]>,
    #[serde(skip_serializing_if = "is_default")]
    pub sites: Vec<Site>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Series {
    /// Empty where it has no such measure.
    pub fn values(&self, measure: Measure) -> &[u64] {
        match measure {
            Measure::Count => &self.count,
            Measure::Latency(statistic) => {
                self.latency_ns.get(&statistic).map_or(&[], Vec::as_slice)
            }
        }
    }

    pub(super) fn add_to_histogram(&mut self, [from_ns, count]: [u64; 2]) {
        match self.histogram.binary_search_by_key(&from_ns, |bin| bin[0]) {
            Ok(index) => self.histogram[index][1] += count,
            Err(index) => self.histogram.insert(index, [from_ns, count]),
        }
    }

    fn pad(&mut self, runs: usize) {
        let lists = self.latency_ns.values_mut().chain([&mut self.count, &mut self.whole_ns]);
        lists.for_each(|values| values.resize(runs, 0));
    }

    fn append(&mut self, earlier_runs: usize, more: &Series) {
        for statistic in more.latency_ns.keys() {
            self.latency_ns.entry(*statistic).or_default();
        }
        self.pad(earlier_runs);
        self.role = self.role.max(more.role);
        self.count.extend(&more.count);
        self.whole_ns.extend(&more.whole_ns);
        for (statistic, values) in &mut self.latency_ns {
            values.extend(more.values(Measure::Latency(*statistic)));
        }
        more.histogram.iter().for_each(|bin| self.add_to_histogram(*bin));
        more.sites.iter().for_each(|site| sites::add(&mut self.sites, site));
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub runs: usize,
    pub setting: Setting,
    pub warm_up: WarmUp,
    pub measured: BTreeMap<Kind, BTreeMap<String, Series>>,
    /// Why these runs are no evidence, a sentence each.
    #[serde(skip)]
    pub flaws: Vec<String>,
}

impl<'a> FromIterator<&'a Profile> for Profile {
    fn from_iter<I: IntoIterator<Item = &'a Profile>>(runs: I) -> Profile {
        let mut all = Profile::default();
        runs.into_iter().for_each(|run| all.append(run));
        all
    }
}

impl Profile {
    pub fn append(&mut self, more: &Profile) {
        if self.runs == 0 {
            return self.clone_from(more);
        }
        let unlike = (self.setting.recorded_unlike(&more.setting))
            .or_else(|| self.setting.hardware_unlike(&more.setting));
        self.flaws.extend(
            unlike
                .map(|how| format!("run {} does not belong with the first: {how}", self.runs + 1)),
        );
        self.flaws.extend_from_slice(&more.flaws);
        let earlier_runs = self.runs;
        for (kind, name, series) in more.all() {
            self.entry(kind, name).append(earlier_runs, series);
        }
        self.runs += more.runs;
        let all = self.measured.values_mut().flat_map(BTreeMap::values_mut);
        all.for_each(|series| series.pad(self.runs));
    }

    /// Whether each list has a number for each run, as a file that was edited may not.
    pub fn is_consistent(&self) -> bool {
        let is_whole = |series: &Series| {
            let mut lists = series.latency_ns.values().chain([&series.count]);
            lists.all(|values| values.len() == self.runs)
        };
        self.of_kind(Kind::Function).next().is_some()
            && self.runs > 0
            && self.all().all(|(_, _, series)| is_whole(series))
    }

    pub fn get(&self, kind: Kind, name: &str) -> Option<&Series> {
        self.measured.get(&kind)?.get(name)
    }

    pub(super) fn entry(&mut self, kind: Kind, name: &str) -> &mut Series {
        let named = self.measured.entry(kind).or_default();
        named.entry(name.into()).or_default()
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = (&str, &Series)> {
        let named = self.measured.get(&kind).into_iter().flatten();
        named.map(|(name, series)| (name.as_str(), series))
    }

    pub(super) fn all(&self) -> impl Iterator<Item = (Kind, &str, &Series)> {
        let of_kind = |&kind| self.of_kind(kind).map(move |(name, series)| (kind, name, series));
        self.measured.keys().flat_map(of_kind)
    }
}
