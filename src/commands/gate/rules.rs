//! Makes profiles of traces, as `gputrace.toml` says to.

pub use crate::config::gate::Rules;

use crate::config::{self, Config};
use anyhow::Result;
use gputrace_analyzer::TraceSet;
use gputrace_analyzer::compare::Profile;
use std::path::{Path, PathBuf};

impl Rules {
    pub fn load(path: Option<&Path>) -> Result<Rules> {
        config::gate::read(&Config::load(path)?)
    }

    pub fn profile(&self, traces: &[PathBuf]) -> Result<Profile> {
        let mut all = Profile::default();
        for run in TraceSet::open(traces)?.into_runs() {
            all.append(&self.profile_of(&run));
        }
        Ok(all)
    }

    pub fn profile_of(&self, run: &TraceSet) -> Profile {
        let Some(mildest) = self.findings else {
            return run.profile(self.warm_up);
        };
        // A check follows each process in order, which leaves cores free.
        let (mut profile, checked) = std::thread::scope(|scope| {
            let checking = scope.spawn(|| run.check(&self.check));
            (run.profile(self.warm_up), checking.join().expect("a check does not panic"))
        });
        let findings = checked.findings.iter().filter(|it| it.severity >= mildest);
        findings.for_each(|finding| profile.add_finding(finding));
        profile
    }
}
