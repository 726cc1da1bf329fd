//! Findings as SARIF 2.1.0, which code review tools show beside the source.

use crate::commands::explain;
use crate::text::source::shortened;
use gputrace_analyzer::rules::{self, Checked, Finding, Rule, Severity, Site};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn log(checked: &Checked, caveats: &[String]) -> Value {
    let skipped = checked.not_checked.iter().flat_map(|skipped| {
        skipped
            .rules
            .iter()
            .map(|rule| format!("{} was not checked, because {}", rule.name, skipped.reason))
    });
    let notes = skipped
        .chain(caveats.iter().cloned())
        .map(|text| json!({"level": "note", "message": message(&text)}));
    json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "gputrace",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules::all().map(descriptor).collect::<Value>(),
            }},
            "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": notes.collect::<Value>()}],
            "results": checked.findings.iter().map(result).collect::<Value>(),
        }],
    })
}

fn level(severity: Severity) -> &'static str {
    if severity == Severity::Advice { "note" } else { severity.name() }
}

/// Brackets would otherwise let a traced program's text pass for a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", "] (")})
}

fn descriptor(rule: &Rule) -> Value {
    json!({
        "id": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.explanation},
        "help": {"text": rule.fix, "markdown": explain::markdown(rule)},
        "defaultConfiguration": {"level": level(rule.severity)},
    })
}

fn result(finding: &Finding) -> Value {
    let related = finding.sites.iter().enumerate().skip(1).map(|(id, site)| {
        let mut related = location(site);
        related["id"] = id.into();
        related
    });
    json!({
        "ruleId": finding.rule.name,
        "ruleIndex": rules::all().position(|rule| rule.name == finding.rule.name),
        "level": level(finding.severity),
        "message": message(&finding.message),
        "occurrenceCount": finding.count,
        "locations": [location(&finding.sites[0])],
        "relatedLocations": related.collect::<Value>(),
        "properties": {"cost_ns": finding.cost_ns},
    })
}

fn location(site: &Site) -> Value {
    let text = if site.label.is_empty() {
        site.call.into()
    } else {
        format!("{}: {}", site.call, site.label)
    };
    let mut location = json!({"message": message(&text)});
    let Some(place) = site.location else {
        return location;
    };
    let path = shortened(place.file.unwrap_or(place.module));
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    location["physicalLocation"] = json!({"artifactLocation": {"uri": format!("{scheme}{}", utf8_percent_encode(path, ESCAPED))}});
    if let Some(line @ 1..) = place.file.and(place.line) {
        location["physicalLocation"]["region"] = json!({"startLine": line});
    }
    if let Some(function) = place.function {
        location["logicalLocations"] =
            json!([{"fullyQualifiedName": function, "kind": "function"}]);
    }
    location
}
