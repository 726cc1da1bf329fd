//! Runs the rules over one process.

use super::checker::{Found, Group};
use super::coverage::Coverage;
use super::registry::Checkers;
use super::{Finding, Needs, Options, Site, registry, utilization};
use crate::effects::Effect;
use crate::state::{Call, Environment, Mark, Origin, Origins, Prepared, Shape, State};
use crate::{Block, InOrder, Member};
use gputrace_apis::Api;
use gputrace_formats::ProcessId;
use std::sync::Mutex;
use std::time::Instant;

/// The clock is read once in so many calls.
const CLOCK_PERIOD: u64 = 1 << 14;

pub struct Job<'a> {
    pub member: (usize, &'a Member),
    pub process: ProcessId,
    pub calls: Vec<Block<'a>>,
    pub device_work: Vec<Block<'a>>,
}

pub struct Replayed<'a> {
    pub member: usize,
    pub findings: Vec<Finding<'a>>,
    pub coverage: Coverage,
    pub calls: u64,
    pub is_cut_short: bool,
}

/// A bit for each checker that wants a pattern's calls, or `None` if they change nothing either.
fn interest(shape: &Shape, options: &Options) -> Option<u64> {
    let wanted =
        if shape.is_inner { 0 } else { Checkers::wanting(shape, !options.may_skip_advice) };
    (wanted != 0 || *shape.effect() != Effect::None).then_some(wanted)
}

impl<'a> Job<'a> {
    pub fn run(self, deadline: Option<Instant>, options: &Options) -> Option<Replayed<'a>> {
        let progress = &options.progress;
        let (_, member) = self.member;
        let mut state = State::new(Environment::new(&member.trace, self.process)?);
        let mut checkers = Checkers::default();
        let (mut found, mut calls) = (Found::default(), 0);
        let origins = Mutex::new(Origins::default());
        let is_over = || {
            progress.is_cancelled() || deadline.is_some_and(|deadline| Instant::now() > deadline)
        };
        let is_late = is_over();
        let walked = InOrder::walk(
            self.calls.iter().copied().filter(|_| !is_late),
            |block, spans| {
                progress.step();
                Prepared::new(block, spans, &origins, |shape| interest(shape, options))
            },
            |chunk, span, _| {
                calls += 1;
                if calls % CLOCK_PERIOD == 0 && is_over() {
                    return Err(());
                }
                if let Some((shape, wanted)) = chunk.prepared.shape(&chunk.spans, span.template) {
                    let call = Call {
                        shape,
                        mark: Mark {
                            origin: shape.origin,
                            tid: shape.tid,
                            start_ns: span.start_ns,
                        },
                        duration_ns: span.duration_ns,
                        member,
                        spans: &chunk.spans,
                        template: span.template,
                    };
                    step(&call, *wanted, &mut state, &mut checkers, &mut found);
                }
                Ok(())
            },
        );
        let origins = origins.into_inner().ok()?.all;
        let uses_cuda = origins.iter().any(|origin| origin.function.api != Api::OpenCl);
        let is_cut_short = (is_late && !self.calls.is_empty())
            || walked.is_err()
            || utilization::check(&self.device_work, state.first_work, &is_over, &mut found)
                .is_err();
        let coverage = Coverage::of(&self, uses_cuda, is_cut_short);
        found.has_whole_run = coverage.lacks(Needs::WholeRun).is_none();
        checkers.finish(&state, &origins, &mut found);
        found.groups.retain(|group| group.count > 0 && coverage.lacks(group.rule.needs).is_none());
        Some(Replayed {
            member: self.member.0,
            findings: found.groups.into_iter().map(|group| self.finding(group, &origins)).collect(),
            coverage,
            calls,
            is_cut_short,
        })
    }

    fn finding(&self, group: Group, origins: &[Origin<'a>]) -> Finding<'a> {
        let (index, member) = self.member;
        let site = |(mark, label): (Mark, &'static str)| {
            let origin = &origins[mark.origin as usize];
            Site {
                call: &origin.function.name,
                label,
                location: origin.location,
                stack: origin.stack.clone(),
            }
        };
        Finding {
            rule: group.rule,
            severity: group.severity,
            message: group.note.message,
            count: group.count,
            cost_ns: group.cost_ns,
            sites: [(group.first, "")].into_iter().chain(group.note.related).map(site).collect(),
            member: index,
            pid: member.trace.pid(self.process),
            tid: group.first.tid,
            start_ns: member.offset_ns + group.first.start_ns,
        }
    }
}

#[inline]
fn step(
    call: &Call,
    mut wanted: u64,
    state: &mut State,
    checkers: &mut Checkers,
    found: &mut Found,
) {
    if state.is_poisoned && call.api() != Api::OpenCl {
        wanted &= registry::AFTER_FAULT;
    }
    state.look_up(call);
    checkers.see(wanted, call, state, found);
    state.apply(call);
}
