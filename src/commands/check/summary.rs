//! The top findings, for the summary after `run`.

use crate::config::Config;
use crate::text::findings::{figures, headline, place, totals};
use crate::text::{command_line, count};
use gputrace_analyzer::TraceSet;
use gputrace_analyzer::rules::{Finding, Severity};
use std::time::Duration;

const SHOWN: usize = 3;
/// The program has ended and its user is waiting.
const TIME_LIMIT: Duration = Duration::from_millis(100);

/// Advice is worth a place if it cost a millisecond, and a hundredth of the run.
fn matters(finding: &Finding, run_ns: u64) -> bool {
    let least_ns = (run_ns / 100).max(1_000_000);
    finding.severity > Severity::Advice || finding.cost_ns.is_some_and(|ns| ns >= least_ns)
}

pub fn lines(set: &TraceSet, run_ns: u64) -> Vec<String> {
    let mut lines = Vec::new();
    let settings = Config::load(None).and_then(|config| config.check());
    let settings =
        settings.map_err(|error| lines.push(format!("no findings are suppressed: {error:#}")));
    let mut options = settings.unwrap_or_default().options;
    options.time_limit = Some(TIME_LIMIT);
    let checked = set.check(&options);
    for finding in checked.findings.iter().filter(|finding| matters(finding, run_ns)).take(SHOWN) {
        let figures = figures(finding).map(|figures| format!(" ({figures})")).unwrap_or_default();
        lines.extend([headline(finding), format!("  --> {}{figures}", place(&finding.sites[0]))]);
    }
    if checked.is_cut_short || !checked.findings.is_empty() {
        let part = if checked.is_cut_short {
            format!(" in the first {} calls", count(checked.calls))
        } else {
            String::new()
        };
        let path = command_line(&[set.members[0].path.display().to_string()]);
        lines.push(format!("{}{part}; see all with `gputrace check {path}`", totals(&checked)));
    }
    lines
}
