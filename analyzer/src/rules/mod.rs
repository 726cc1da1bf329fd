//! Finds misuse: start at [`TraceSet::check`]. Each rule's file holds its code and its documentation.

mod checker;
mod coverage;
mod registry;
mod replay;
mod rule;
mod suppression;

mod bounds;
mod capture;
mod contexts;
mod copy_speed;
mod driver;
mod failures;
mod faults;
mod freeing;
mod kernel_images;
mod launches;
mod leaks;
mod map_arguments;
mod map_lifetime;
mod npp_arguments;
mod npp_memory;
mod npp_streams;
mod races;
mod releases;
mod repetition;
mod statuses;
mod texture_bindings;
mod texture_launches;
mod texture_lifetime;
mod timing;
mod use_after_free;
mod utilization;

pub use registry::{FAMILIES, all};
pub use rule::{Checked, Family, Finding, Needs, NotChecked, Rule, Severity, Site};
pub use suppression::Suppression;

/// What the rules' files share.
mod prelude {
    pub use super::Needs::*;
    pub use super::Severity::*;
    pub use super::checker::{Checker, Found, note};
    pub use super::rule::Rule;
    pub use crate::effects::*;
    pub use crate::state::*;
    pub use gputrace_apis::Api;
}

use crate::{Progress, TraceSet};
use gputrace_formats::spans::Track;
use rayon::prelude::*;
use replay::Job;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub suppressions: Vec<Suppression>,
    /// For a caller that ignores advice: what there is of it is then incomplete.
    pub may_skip_advice: bool,
    /// Stops reading after this long. The rules that need the whole run then stay silent.
    pub time_limit: Option<Duration>,
    /// Cancelling it has the same effect as the time limit.
    pub progress: Arc<Progress>,
}

impl TraceSet {
    /// Replays every process and applies every rule.
    pub fn check(&self, options: &Options) -> Checked<'_> {
        options.progress.begin(self.blocks(Track::Calls).count());
        let deadline = options.time_limit.map(|limit| Instant::now() + limit);
        let replays: Vec<_> =
            self.jobs().into_par_iter().filter_map(|job| job.run(deadline, options)).collect();
        let (mut checked, mut findings) = (Checked::default(), Vec::new());
        let mut reasons = HashMap::new();
        checked.calls_by_member = vec![0; self.members.len()];
        for replayed in replays {
            checked.calls_by_member[replayed.member] += replayed.calls;
            checked.calls += replayed.calls;
            checked.processes += u64::from(replayed.calls > 0);
            checked.is_cut_short |= replayed.is_cut_short;
            for rule in all() {
                if let Some(reason) = replayed.coverage.lacks(rule.needs) {
                    reasons.entry(rule.name).or_insert(reason);
                }
            }
            findings.extend(replayed.findings);
        }
        let is_hidden = |finding: &Finding| {
            options.suppressions.iter().any(|suppression| suppression.hides(finding))
        };
        let (hidden, shown): (Vec<_>, Vec<_>) = findings.into_iter().partition(is_hidden);
        checked.suppressed = merge(hidden).len() as u64;
        checked.findings = merge(shown);

        let mut by_reason = BTreeMap::<_, Vec<_>>::new();
        for (rule, reason) in all().filter_map(|rule| Some((rule, *reasons.get(rule.name)?))) {
            by_reason.entry(reason).or_default().push(rule);
        }
        checked.not_checked =
            by_reason.into_iter().map(|(reason, rules)| NotChecked { reason, rules }).collect();
        checked
    }

    fn jobs(&self) -> Vec<Job<'_>> {
        let mut jobs = BTreeMap::new();
        for (index, member) in self.members.iter().enumerate() {
            for chunk in &member.trace.chunks {
                let process = chunk.summary.process;
                let job = jobs.entry((index, process)).or_insert_with(|| Job {
                    member: (index, member),
                    process,
                    calls: Vec::new(),
                    device_work: Vec::new(),
                });
                match chunk.summary.track {
                    Track::Calls => job.calls.push(crate::Block { member, chunk }),
                    Track::Device => job.device_work.push(crate::Block { member, chunk }),
                    Track::Ranges => {}
                }
            }
        }
        jobs.into_values().collect()
    }
}

/// Joins the findings of one rule at one place, whatever their process or stack, and ranks them.
fn merge(mut findings: Vec<Finding>) -> Vec<Finding> {
    // A fault comes after the mistake at the same call that explains it.
    let is_fault = |finding: &Finding| finding.rule.name == faults::DEVICE_FAULT.name;
    findings.sort_by_key(|finding| (finding.start_ns, is_fault(finding), finding.rule.name));
    let (mut merged, mut index) = (Vec::<Finding>::new(), HashMap::new());
    for finding in findings {
        let key =
            (finding.rule.name, finding.severity, finding.sites[0].call, finding.sites[0].location);
        match merged.get_mut(*index.entry(key).or_insert(usize::MAX)) {
            Some(first) => {
                first.count = first.count.saturating_add(finding.count);
                first.cost_ns =
                    first.cost_ns.map(|cost| cost.saturating_add(finding.cost_ns.unwrap_or(0)));
            }
            None => {
                index.insert(key, merged.len());
                merged.push(finding);
            }
        }
    }
    let cost = |finding: &Finding| finding.cost_ns.filter(|_| finding.severity == Severity::Advice);
    merged.sort_by_key(|finding| Reverse((finding.severity, cost(finding))));
    merged
}
