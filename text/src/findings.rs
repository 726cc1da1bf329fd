//! A finding in words.

use crate::{count, counted, source, time};
use gputrace_analyzer::rules::{Checked, Finding, Severity, Site};
use gputrace_analyzer::{Location, without_types};

pub fn headline(finding: &Finding) -> String {
    format!("{}[{}]: {}", finding.severity.name(), finding.rule.name, finding.message)
}

/// "app.cu:12: freed here, by cudaFree in main".
pub fn place(site: &Site) -> String {
    let place = site.location.map(|location| match (location.file, location.line) {
        (Some(file), Some(line)) => format!("{}:{line}: ", source::shortened(file)),
        _ => format!("{}: ", Location { function: None, ..location }),
    });
    let label = if site.label.is_empty() { String::new() } else { format!("{}, by ", site.label) };
    let caller = site.location.and_then(|location| location.function);
    let caller = caller.map(|function| format!(" in {}", without_types(function)));
    format!("{}{label}{}{}", place.unwrap_or_default(), site.call, caller.unwrap_or_default())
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
