//! Findings with their source, in a form that outlives the traces they are from.

use crate::context::{Effect, Show};
use crate::draw::{Row, brief, cut, excerpt, text};
use crate::theme::{FAINT, PLAIN};
use gputrace_analyzer::rules::{Checked, Finding, Rule, Severity, Site};
use gputrace_analyzer::{Location, Member, TraceSet};
use gputrace_text::findings::{figures, place, totals};
use gputrace_text::source::{Sources, shortened};
use ratatui::style::Style;

pub struct Found {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub message: String,
    pub figures: Option<String>,
    /// Each call that it names, and the lines under that.
    pub sites: Vec<(String, Vec<Row>)>,
    thread: (usize, u32, u32),
    start_ns: u64,
}

pub struct Findings {
    pub all: Vec<Found>,
    pub totals: String,
    /// Why some rules stayed silent.
    pub notes: Vec<String>,
}

impl Findings {
    pub fn of(set: &TraceSet, checked: &Checked) -> Findings {
        let mut sources = Sources::default();
        let all = checked.findings.iter().map(|finding| Found::of(set, finding, &mut sources));
        let notes = checked.not_checked.iter().map(|skipped| {
            let rules = gputrace_text::counted(skipped.rules.len() as u64, "rule");
            format!("{rules} not checked, because {}", skipped.reason)
        });
        Findings { all: all.collect(), totals: totals(checked), notes: notes.collect() }
    }
}

impl Found {
    fn of<'a>(set: &TraceSet, finding: &Finding<'a>, sources: &mut Sources<'a>) -> Found {
        let sites = finding.sites.iter().map(|site| {
            let member = &set.members[finding.member];
            let function = site.location.and_then(|at| at.function).map(|it| cut(&brief(it), 60));
            let location = site.location.map(|at| Location { function: function.as_deref(), ..at });
            let title = place(&Site { location, stack: Vec::new(), ..*site });
            (title, Found::source(sources, member, site.location, &site.stack))
        });
        Found {
            rule: finding.rule,
            severity: finding.severity,
            message: finding.message.clone(),
            figures: figures(finding),
            sites: sites.collect(),
            thread: (finding.member, finding.pid, finding.tid),
            start_ns: finding.start_ns,
        }
    }

    /// The source around a call, or why there is none, and then its stack.
    pub fn source<'a>(
        sources: &mut Sources<'a>,
        member: &Member,
        location: Option<Location<'a>>,
        stack: &[Location],
    ) -> Vec<Row> {
        let Some(location) = location else {
            return vec![text("The trace does not say where this was called.", FAINT).into()];
        };
        let mut lines = match (sources.around(member, location, 2), location.file) {
            (Some(lines), _) => excerpt(lines, location.line),
            (None, Some(file)) => {
                let why = format!("Not here, or changed since the run: {}", shortened(file));
                vec![text(why, FAINT).into()]
            }
            (None, None) => {
                let module = location.module.rsplit('/').next().unwrap_or_default();
                vec![text(format!("No source: {module} has no debug info."), FAINT).into()]
            }
        };
        // The frames inside the call site are the vendor's own, and matter least.
        let inside = stack.iter().position(|frame| *frame == location).unwrap_or(0);
        let callers = stack[inside..].iter().filter(|frame| **frame != location);
        lines.extend(callers.map(|caller| Found::frame("from", caller, PLAIN)));
        lines.extend(stack[..inside].iter().rev().map(|inner| Found::frame("via ", inner, FAINT)));
        lines
    }

    /// The place first, since a function's name can fill a screen.
    pub fn frame(joint: &str, frame: &Location, style: Style) -> Row {
        let place = Location { function: None, ..*frame };
        let function =
            frame.function.map(|function| text(format!(" in {}", brief(function)), FAINT));
        [text(format!("{joint} "), FAINT), text(place.to_string(), style)]
            .into_iter()
            .chain(function)
            .collect()
    }

    pub fn show(&self, show: Show) -> Effect {
        let ((member, pid, tid), start_ns) = (self.thread, self.start_ns);
        Effect::seek(move |browser| {
            let call = browser.call_at(member, pid, tid, start_ns);
            Ok((call.ok_or("this finding's call is not in the trace")?, show))
        })
    }
}
