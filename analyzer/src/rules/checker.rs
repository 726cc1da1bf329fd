//! What a rule's code is given, and how it reports.

use super::{Rule, Severity};
use crate::state::{Call, Mark, Origin, Shape, State};
use rustc_hash::FxHashMap;

/// The code of a rule, or of a few that share their bookkeeping. There is one per process.
pub trait Checker {
    const ONLY_ADVISES: bool = false;

    /// Asked once per pattern, where addresses and handles are still placeholders.
    fn wants(call: &Shape) -> bool;

    /// Asked for each call that it wants, to pass over the usual ones in a few instructions.
    #[inline(always)]
    fn may_find(&self, _call: &Call, _state: &State) -> bool {
        true
    }

    /// `state` is as the call found it.
    fn see(&mut self, call: &Call, state: &State, found: &mut Found);

    fn finish(&mut self, _state: &State, _origins: &[Origin], _found: &mut Found) {}
}

pub struct Note {
    pub message: String,
    pub related: Vec<(Mark, &'static str)>,
}

pub fn note(message: impl Into<String>) -> Note {
    Note { message: message.into(), related: Vec::new() }
}

impl Note {
    pub fn with(mut self, mark: impl Into<Option<Mark>>, label: &'static str) -> Note {
        self.related.extend(mark.into().map(|mark| (mark, label)));
        self
    }
}

pub struct Group {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub first: Mark,
    last: Mark,
    pub note: Note,
    /// Zero once it is retracted.
    pub count: u64,
    pub cost_ns: Option<u64>,
}

/// A process's findings, by rule and origin.
#[derive(Default)]
pub struct Found {
    pub groups: Vec<Group>,
    index: FxHashMap<(*const Rule, Severity, u32), usize>,
    /// The latest call that has an error or a warning, and so needs no vaguer one.
    pub explained: Option<Mark>,
    /// Known by the time that the checkers finish.
    pub has_whole_run: bool,
}

impl Found {
    pub fn report(
        &mut self,
        rule: &'static Rule,
        at: Mark,
        describe: impl FnOnce() -> Note,
    ) -> &mut Group {
        self.report_as(rule, rule.severity, at, describe)
    }

    /// A call counts once, however many of its arguments are wrong.
    pub fn report_as(
        &mut self,
        rule: &'static Rule,
        severity: Severity,
        at: Mark,
        describe: impl FnOnce() -> Note,
    ) -> &mut Group {
        if severity > Severity::Advice
            && self.explained.is_none_or(|latest| latest.start_ns <= at.start_ns)
        {
            self.explained = Some(at);
        }
        let index = *self.index.entry((rule, severity, at.origin)).or_insert(self.groups.len());
        if self.groups.get(index).is_none_or(|group| group.count == 0) {
            let group = Group {
                rule,
                severity,
                first: at,
                last: at,
                note: describe(),
                count: 1,
                cost_ns: None,
            };
            match self.groups.get_mut(index) {
                Some(retracted) => *retracted = group,
                None => self.groups.push(group),
            }
        }
        let group = &mut self.groups[index];
        group.count += u64::from(std::mem::replace(&mut group.last, at) != at);
        group
    }

    /// Takes back an origin's latest reports, which later calls have shown to be harmless.
    pub fn retract(&mut self, rule: &'static Rule, at: Mark, times: u64) {
        if let Some(index) = self.index.get(&(std::ptr::from_ref(rule), rule.severity, at.origin)) {
            let count = &mut self.groups[*index].count;
            *count = count.saturating_sub(times);
        }
    }

    pub fn has_error_at(&self, mark: Mark) -> bool {
        self.groups
            .iter()
            .filter(|group| group.count > 0)
            .any(|group| group.first.origin == mark.origin && group.severity > Severity::Advice)
    }
}

impl Group {
    pub fn costs(&mut self, ns: u64) {
        self.cost_ns = Some(self.cost_ns.unwrap_or(0).saturating_add(ns));
    }
}

/// Calls from one origin that matter only if there are many.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub first: Mark,
    pub count: u64,
    pub cost_ns: u64,
}

impl Tally {
    pub fn add(&mut self, mark: Mark, cost_ns: u64) {
        if self.count == 0 {
            self.first = mark;
        }
        self.count += 1;
        self.cost_ns = self.cost_ns.saturating_add(cost_ns);
    }

    pub fn report(&self, rule: &'static Rule, note: Note, found: &mut Found) {
        let group = found.report(rule, self.first, || note);
        group.count = self.count;
        group.costs(self.cost_ns);
    }
}
