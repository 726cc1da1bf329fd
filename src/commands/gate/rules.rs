//! Makes profiles of traces, as `gputrace.toml` says to.

pub use crate::config::gate::Rules;

use crate::config::{self, Config};
use anyhow::Result;
use gputrace_analyzer::TraceSet;
use gputrace_analyzer::compare::Profile;
use gputrace_analyzer::rules::{Options, Severity};
use std::path::{Path, PathBuf};

impl Rules {
    pub fn load(path: Option<&Path>) -> Result<Rules> {
        config::gate::read(&Config::load(path)?)
    }

    pub fn profile(&self, traces: &[PathBuf]) -> Result<Profile> {
        let mut all = Profile::default();
        for runs in TraceSet::open(traces)?.into_runs().chunks(2) {
            let profile = |index| runs.get(index).map(|run| self.profile_of(run));
            let (first, second) = both(|| profile(0), || profile(1));
            for profile in first.into_iter().chain(second) {
                match all.runs {
                    0 => all = profile,
                    _ => all.append(&profile),
                }
            }
        }
        Ok(all)
    }

    pub fn profile_of(&self, run: &TraceSet) -> Profile {
        let Some(mildest) = self.findings else {
            return run.profile(self.warm_up);
        };
        let options = Options { may_skip_advice: mildest > Severity::Advice, ..self.check.clone() };
        // A check follows each process in order, which leaves cores free.
        let (mut profile, checked) = both(|| run.profile(self.warm_up), || run.check(&options));
        let findings = checked.findings.iter().filter(|it| it.severity >= mildest);
        findings.for_each(|finding| profile.add_finding(finding));
        profile
    }
}

pub fn both<A, B: Send>(one: impl FnOnce() -> A, other: impl FnOnce() -> B + Send) -> (A, B) {
    std::thread::scope(|scope| {
        let other = scope.spawn(other);
        (one(), other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
