//! Findings in the manner of a compiler's messages.

use super::source::{self, Sources};
use crate::text::{count, counted, notes, plain, time};
use gputrace_analyzer::rules::{Checked, Finding, Severity, Site};
use gputrace_analyzer::{Overview, TraceSet};

pub fn all(set: &TraceSet, checked: &Checked, overview: &Overview, caveats: &[String]) -> String {
    let (mut lines, mut sources) = (Vec::new(), Sources::default());
    for finding in &checked.findings {
        lines.push(headline(finding));
        for site in &finding.sites {
            lines.push(format!("  --> {}", place(site)));
            let quoted = sources.line(&set.members[finding.member], site);
            lines.extend(quoted.map(|(number, text)| format!("{number:>9} | {text}")));
        }
        let process = (overview.processes > 1).then(|| {
            format!(
                "first in process {} of {}",
                finding.pid,
                set.members[finding.member].path.display()
            )
        });
        lines.extend(figures(finding).into_iter().chain(process).map(|line| format!("  = {line}")));
        lines.extend([format!("  = fix: {}", finding.rule.fix), String::new()]);
    }
    for skipped in &checked.not_checked {
        let names: Vec<_> = skipped.rules.iter().map(|rule| rule.name).collect();
        lines.push(format!("not checked, because {}: {}", skipped.reason, names.join(", ")));
    }
    lines.extend_from_slice(caveats);
    if checked.calls == 0 {
        lines.push(format!(
            "nothing to check, as no GPU calls were recorded: {}",
            notes::why_no_calls(set, overview)
        ));
    } else {
        lines.push(format!("{} in {}", totals(checked), counted(checked.calls, "call")));
    }
    if let Some(first) = checked.findings.first() {
        lines.push(format!("see more with `gputrace explain {}`", first.rule.name));
    }
    if checked
        .findings
        .iter()
        .any(|finding| finding.sites[0].location.is_none_or(|location| location.line.is_none()))
    {
        lines.push("for source lines, build with -g; for calls that a library makes, record with --backtrace".into());
    }
    lines.iter().map(|line| plain(line) + "\n").collect()
}

pub fn headline(finding: &Finding) -> String {
    format!("{}[{}]: {}", finding.severity.name(), finding.rule.name, finding.message)
}

pub fn place(site: &Site) -> String {
    let call = site.call;
    let place = match site.location {
        Some(location) => match (location.file, location.line) {
            (Some(file), Some(line)) => {
                let caller = location.function.map(|function| format!(" in {function}"));
                format!("{}:{line}: {call}{}", source::shortened(file), caller.unwrap_or_default())
            }
            _ => format!("{call} in {location}"),
        },
        None => call.into(),
    };
    if site.label.is_empty() { place } else { format!("{place}: {}", site.label) }
}

fn figures(finding: &Finding) -> Option<String> {
    let times = (finding.count > 1).then(|| format!("{} times", count(finding.count)));
    let cost = finding.cost_ns.map(|ns| format!("cost {}", time(ns)));
    let parts: Vec<_> = times.into_iter().chain(cost).collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// "2 errors, 1 piece of advice".
pub fn totals(checked: &Checked) -> String {
    let part = |severity| match (severity, checked.count(severity)) {
        (_, 0) => None,
        (Severity::Advice, number) => Some(format!("{} of advice", counted(number, "piece"))),
        (_, number) => Some(counted(number, severity.name())),
    };
    let parts: Vec<_> = Severity::ALL.into_iter().filter_map(part).collect();
    let shown = if parts.is_empty() { "no findings".into() } else { parts.join(", ") };
    match checked.suppressed {
        0 => shown,
        hidden => format!("{shown} ({} suppressed)", count(hidden)),
    }
}
