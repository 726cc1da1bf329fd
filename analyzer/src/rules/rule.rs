//! A rule's description, and what finding it looks like.

use crate::Location;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Advice,
    Warning,
    Error,
}

impl Severity {
    pub const ALL: [Severity; 3] = [Severity::Error, Severity::Warning, Severity::Advice];

    pub fn name(self) -> &'static str {
        match self {
            Severity::Advice => "advice",
            Severity::Warning => "warning",
            Severity::Error => "error",
        }
    }
}

/// What a trace must hold for a rule to be right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needs {
    /// Only the call itself.
    OneCall,
    /// Every call before it.
    History,
    /// Every call, up to a normal exit.
    WholeRun,
    /// The recording lasted as long as the process.
    LastCall,
    /// `run --device`.
    DeviceTimes,
}

/// The texts are Markdown.
#[derive(Debug, PartialEq, Eq)]
pub struct Rule {
    pub name: &'static str,
    /// The highest of its findings.
    pub severity: Severity,
    pub needs: Needs,
    pub summary: &'static str,
    pub explanation: &'static str,
    pub fix: &'static str,
    pub wrong: &'static str,
    pub right: &'static str,
}

pub struct Family {
    pub title: &'static str,
    pub rules: &'static [&'static Rule],
}

/// All the times that one place broke one rule. The details are those of the first.
#[derive(Clone, Debug)]
pub struct Finding<'a> {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub message: String,
    pub count: u64,
    /// The time that slow code took, in all.
    pub cost_ns: Option<u64>,
    /// The offending call first; never empty.
    pub sites: Vec<Site<'a>>,
    /// An index into the set's members.
    pub member: usize,
    pub pid: u32,
    pub tid: u32,
    /// On the set's time axis.
    pub start_ns: u64,
}

#[derive(Clone, Debug)]
pub struct Site<'a> {
    /// The function that was called.
    pub call: &'a str,
    /// Such as "freed here". Empty for the offending call.
    pub label: &'static str,
    pub location: Option<Location<'a>>,
    /// Innermost first.
    pub stack: Vec<Location<'a>>,
}

/// Rules that stayed silent, in some or all processes, for one reason.
#[derive(Clone, Debug)]
pub struct NotChecked {
    pub reason: &'static str,
    pub rules: Vec<&'static Rule>,
}

#[derive(Debug, Default)]
pub struct Checked<'a> {
    /// Errors, then warnings, each by time; then advice, the costliest first.
    pub findings: Vec<Finding<'a>>,
    pub not_checked: Vec<NotChecked>,
    pub suppressed: u64,
    pub calls: u64,
    /// By member of the set.
    pub calls_by_member: Vec<u64>,
    /// Those that made calls.
    pub processes: u64,
    /// The time allowed ran out before the last call.
    pub is_cut_short: bool,
}

impl Checked<'_> {
    pub fn count(&self, severity: Severity) -> u64 {
        self.findings.iter().filter(|finding| finding.severity == severity).count() as u64
    }
}
