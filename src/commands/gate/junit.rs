//! Writes a comparison as JUnit XML: a case for each figure, and an error for what was not judged.

use super::wording;
use crate::text::plain;
use gputrace_analyzer::compare::{Comparison, Outcome};
use std::io::{self, Write};

pub fn write(comparison: &Comparison, out: &mut impl Write) -> io::Result<()> {
    let causes = &comparison.causes;
    let tests = comparison.verdicts.len() + causes.len();
    let failures = comparison.with(Outcome::Regressed).count();
    let errors = comparison.with(Outcome::Undecided).count() + causes.len();
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, "<testsuites>")?;
    writeln!(
        out,
        r#"  <testsuite name="gputrace gate" tests="{tests}" failures="{failures}" errors="{errors}">"#
    )?;
    if let Some(window) = &comparison.window {
        writeln!(
            out,
            r#"    <properties><property name="window" value="{window}"/></properties>"#
        )?;
    }
    for (cause, number) in causes.iter().zip(1..) {
        write_case(
            out,
            "input",
            &format!("cause {number}"),
            Some("error"),
            std::slice::from_ref(cause),
        )?;
    }
    for verdict in &comparison.verdicts {
        let problem = match verdict.outcome {
            Outcome::Regressed => Some("failure"),
            Outcome::Undecided => Some("error"),
            _ => None,
        };
        let mut lines = vec![wording::figures(verdict)];
        lines.extend(
            verdict.sites.iter().map(|site| format!("at {}", wording::site(verdict, site))),
        );
        let class = if verdict.budget.is_some() { "budget" } else { verdict.kind.name() };
        write_case(out, class, &wording::subject(verdict), problem, &lines)?;
    }
    writeln!(out, "  </testsuite>\n</testsuites>")
}

fn write_case(
    out: &mut impl Write,
    class: &str,
    name: &str,
    problem: Option<&str>,
    lines: &[String],
) -> io::Result<()> {
    let lines: Vec<_> = lines.iter().map(|line| escaped(line)).collect();
    let (message, body) = (&lines[0], lines.join("\n"));
    writeln!(out, r#"    <testcase classname="gputrace.{class}" name="{}">"#, escaped(name))?;
    match problem {
        Some(tag) => writeln!(out, r#"      <{tag} message="{message}">{body}</{tag}>"#)?,
        None => writeln!(out, "      <system-out>{body}</system-out>")?,
    }
    writeln!(out, "    </testcase>")
}

fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for c in plain(text).chars() {
        match c {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            // XML has no way to write these.
            '\u{fffe}' | '\u{ffff}' => escaped.push(char::REPLACEMENT_CHARACTER),
            _ => escaped.push(c),
        }
    }
    escaped
}
