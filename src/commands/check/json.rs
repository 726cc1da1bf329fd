//! Findings for scripts.

use gputrace_analyzer::rules::{Checked, Finding, Site};
use gputrace_analyzer::{Overview, TraceSet};
use serde_json::{Value, json};

pub fn all(set: &TraceSet, checked: &Checked, overview: &Overview) -> Value {
    let not_checked = checked.not_checked.iter().flat_map(|skipped| {
        skipped.rules.iter().map(|rule| json!({"rule": rule.name, "reason": skipped.reason}))
    });
    json!({
        "findings": checked.findings.iter().map(|one| finding(set, one)).collect::<Value>(),
        "not_checked": not_checked.collect::<Value>(),
        "suppressed": checked.suppressed,
        "total_calls": checked.calls,
        "complete": overview.gaps.is_empty(),
    })
}

fn finding(set: &TraceSet, finding: &Finding) -> Value {
    json!({
        "rule": finding.rule.name,
        "severity": finding.severity,
        "count": finding.count,
        "message": finding.message,
        "fix": finding.rule.fix,
        "cost_ns": finding.cost_ns,
        "trace": set.members[finding.member].path.to_string_lossy(),
        "pid": finding.pid,
        "tid": finding.tid,
        "start_ns": finding.start_ns,
        "sites": finding.sites.iter().map(site).collect::<Value>(),
    })
}

fn site(site: &Site) -> Value {
    json!({
        "call": site.call,
        "file": site.location.and_then(|location| location.file),
        "line": site.location.and_then(|location| location.line),
        "function": site.location.and_then(|location| location.function),
        "module": site.location.map(|location| location.module),
        "label": Some(site.label).filter(|label| !label.is_empty()),
    })
}
