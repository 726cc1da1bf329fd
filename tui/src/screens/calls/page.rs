//! The stretch of the log around one place.

use super::terms::Scope;
use crate::draw::{Row, brief, cut, moment, text};
use crate::screens::details::ending;
use crate::theme::{ACCENT, BAD, FAINT, GOOD, PLAIN, WARNING};
use gputrace_analyzer::Block;
use gputrace_analyzer::browse::{Browser, Place, Role, Way};
use gputrace_formats::spans::Template;
use gputrace_text::time;

/// Slower calls stand out.
const SLOW_NS: u64 = 1_000_000;

#[derive(Clone, PartialEq)]
pub struct Request {
    pub scope: Scope,
    pub anchor: Place,
    /// How many calls on either side.
    pub reach: usize,
}

pub struct Call {
    name: String,
    tid: u32,
    depth: u8,
    arguments: String,
    kernel: Option<String>,
    ending: Option<(String, bool)>,
    site: Option<String>,
    role: Option<Role>,
}

pub struct Page {
    pub calls: Vec<(Place, Call)>,
    pub has_first: bool,
    pub has_last: bool,
}

impl Page {
    pub fn read(browser: &Browser, Request { scope, anchor, reach }: &Request) -> Page {
        let wanted = scope.wanted();
        let later = browser.scan(&wanted, *anchor, Way::Forward, *reach);
        let earlier = browser.scan(&wanted, anchor.beyond(Way::Backward), Way::Backward, *reach);
        let (has_first, has_last) = (earlier.len() < *reach, later.len() < *reach);
        let describe = |block: Block, call: &Template| {
            let role = if let Scope::Life(life) = scope { life.role(block, call) } else { None };
            Call { role, ..Call::of(block, call) }
        };
        Page { calls: browser.read_all([earlier, later].concat(), describe), has_first, has_last }
    }

    /// That of the first call from `place` on, or else of the last.
    pub fn index_of(&self, place: Place) -> usize {
        let before = self.calls.partition_point(|(other, _)| *other < place);
        before.min(self.calls.len().saturating_sub(1))
    }
}

impl Call {
    pub fn of(block: Block, call: &Template) -> Call {
        let record = block.call_record(call);
        Call {
            name: block.name(call).into_owned(),
            tid: call.key.tid,
            depth: call.key.depth,
            arguments: record.args.map(|args| args.to_string()).unwrap_or_default(),
            kernel: record.kernel.map(|kernel| kernel.into()),
            ending: ending(block, call, &record.result),
            site: record.site.map(|site| site.to_string()),
            role: None,
        }
    }

    /// The text that a search looks in.
    pub fn searched(self) -> String {
        let rest = [self.kernel, self.ending.map(|(ending, _)| ending), self.site];
        let parts: Vec<_> =
            [self.name, self.arguments].into_iter().chain(rest.into_iter().flatten()).collect();
        parts.join(" ")
    }

    pub fn row(&self, place: Place, start_width: usize) -> Row {
        let slowness = if place.duration_ns >= SLOW_NS { WARNING } else { PLAIN };
        let mut row = Row::from(vec![
            text(format!("{:>1$}", moment(place.start_ns, 1000), start_width), FAINT),
            text(format!("{:>9}", time(place.duration_ns)), slowness),
            text(format!(" {:>7}  ", self.tid), FAINT),
        ]);
        row.extend(self.role.map(|role| {
            text(format!("{:9}", role.title()), if role == Role::Used { FAINT } else { GOOD })
        }));
        let failure = self.ending.as_ref().filter(|(_, is_bad)| *is_bad);
        let name = format!("{}{}", "  ".repeat(self.depth.into()), self.name);
        row.push_span(text(name, if failure.is_some() { BAD } else { PLAIN }));
        row.extend(failure.map(|(ending, _)| text(format!(" {ending}"), BAD)));
        let kernel = self.kernel.iter().map(|kernel| cut(&brief(kernel), 60));
        row.extend(kernel.map(|kernel| text(format!(" {kernel}"), ACCENT)));
        row.push_span(text(format!(" {}", self.arguments), FAINT));
        row
    }
}
