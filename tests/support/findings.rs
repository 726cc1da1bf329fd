//! `gputrace check`'s JSON, and the findings that a program's comments ask for.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde::Deserialize;

use super::{gputrace, repo_path};

#[derive(Debug, Deserialize)]
pub struct Checked {
    pub findings: Vec<Finding>,
    pub not_checked: Vec<NotChecked>,
    pub suppressed: u64,
}

#[derive(Debug, Deserialize)]
pub struct Finding {
    pub rule: String,
    pub severity: String,
    pub count: u64,
    pub message: String,
    pub cost_ns: Option<u64>,
    pub sites: Vec<Site>,
}

#[derive(Debug, Deserialize)]
pub struct Site {
    pub call: String,
    pub file: Option<String>,
    pub line: Option<usize>,
}

#[derive(Debug, Deserialize)]
pub struct NotChecked {
    pub rule: String,
    pub reason: String,
}

#[track_caller]
pub fn check(trace: &Path, options: &[&str]) -> Checked {
    let command = gputrace(["check", "--format", "json", "--fail-on", "never"]);
    serde_json::from_str(&command.args(options).arg(trace).run().success().stdout).unwrap()
}

impl Checked {
    pub fn rules(&self) -> Vec<&str> {
        self.findings.iter().map(|finding| &*finding.rule).collect()
    }

    pub fn errors_and_warnings(&self) -> Vec<&Finding> {
        self.findings.iter().filter(|finding| finding.severity != "advice").collect()
    }
}

/// A line of `tests/programs/rules/` that ends in `// <- RULE`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Planted {
    pub file: String,
    pub case: String,
    pub line: usize,
    pub rule: String,
}

impl Planted {
    pub fn all_in(file: &str) -> BTreeSet<Planted> {
        let source = fs::read_to_string(repo_path("tests/programs/rules").join(file)).unwrap();
        let (mut planted, mut case) = (BTreeSet::new(), "");
        for (index, line) in source.lines().enumerate() {
            if let Some(rest) = line.strip_prefix("CASE(") {
                case = rest.split(')').next().unwrap();
            } else if let Some((_, rule)) = line.split_once("// <- ") {
                planted.insert(Planted {
                    file: file.into(),
                    case: case.into(),
                    line: index + 1,
                    rule: rule.into(),
                });
            }
        }
        planted
    }

    pub fn is_where(&self, finding: &Finding) -> bool {
        let site = &finding.sites[0];
        site.line == Some(self.line)
            && site.file.as_ref().is_some_and(|file| file.ends_with(&self.file))
    }

    pub fn is(&self, finding: &Finding) -> bool {
        finding.rule == self.rule && self.is_where(finding)
    }
}
