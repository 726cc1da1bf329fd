//! A finding in words.

use crate::{count, counted, source, time};
use gputrace_analyzer::rules::{Checked, Finding, Severity, Site};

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

pub fn figures(finding: &Finding) -> Option<String> {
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
