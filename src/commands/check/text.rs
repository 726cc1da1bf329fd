//! Findings in the manner of a compiler's messages.

use crate::text::findings::{figures, headline, place, totals};
use crate::text::source::Sources;
use crate::text::{counted, notes, plain};
use gputrace_analyzer::rules::{Checked, Finding};
use gputrace_analyzer::{Overview, TraceSet};
use std::collections::BTreeSet;

pub fn all(set: &TraceSet, checked: &Checked, overview: &Overview, caveats: &[String]) -> String {
    let (mut lines, mut sources) = (Vec::new(), Sources::default());
    for finding in &checked.findings {
        lines.push(headline(finding));
        for site in &finding.sites {
            lines.push(format!("  --> {}", place(site)));
            let quoted = sources.line(&set.members[finding.member], site);
            lines.extend(quoted.map(|(number, text)| format!("{number:>9} | {text}")));
        }
        let process = (checked.processes > 1).then(|| {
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
    let hints: BTreeSet<_> =
        checked.findings.iter().filter_map(|finding| line_hint(set, finding)).collect();
    lines.extend(hints.into_iter().map(String::from));
    lines.iter().map(|line| plain(line) + "\n").collect()
}

/// How to get the source line that a finding lacks.
fn line_hint(set: &TraceSet, finding: &Finding) -> Option<&'static str> {
    let site = &finding.sites[0];
    let run = set.members[finding.member].trace.run.as_ref();
    let has_stack = site.stack.len() > 1 && run.is_some_and(|run| !run.filter.backtrace.is_empty());
    site.location.is_none_or(|location| location.line.is_none()).then_some(if has_stack {
        "for source lines, build with -g; stacks hold only native frames, so the lines of a Python or other script never appear"
    } else {
        "for source lines, build with -g; for calls that a library makes, record with --backtrace"
    })
}
