//! Runs the rules over one process.

use super::checker::{Checker, Found, Group};
use super::coverage::Coverage;
use super::{Finding, Needs, Site, registry, utilization};
use crate::effects::Effect;
use crate::state::{Call, Environment, Mark, Origin, Preparer, Shape, State};
use crate::{Block, InOrder, Member, Progress};
use gputrace_apis::Api;
use gputrace_formats::ProcessId;
use gputrace_formats::spans::Spans;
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
    pub findings: Vec<Finding<'a>>,
    pub coverage: Coverage,
    pub calls: u64,
    pub is_cut_short: bool,
}

/// A template, and a bit for each checker that wants its calls.
type Prepared<'a> = Option<(Shape<'a>, u64)>;

fn prepare<'a>(preparer: &mut Preparer<'a>, block: Block<'a>, spans: &Spans) -> Vec<Prepared<'a>> {
    let prepare = |call| {
        let shape = preparer.shape(block, &call)?;
        let checkers = registry::CHECKERS.iter().enumerate();
        let wanted = checkers.filter(|(_, checker)| !shape.is_inner && (checker.wants)(&shape));
        let wanted = wanted.fold(0, |bits, (index, _)| bits | 1 << index);
        (wanted != 0 || *shape.effect() != Effect::None).then_some((shape, wanted))
    };
    spans.templates().map(prepare).collect()
}

impl<'a> Job<'a> {
    pub fn run(self, deadline: Option<Instant>, progress: &Progress) -> Option<Replayed<'a>> {
        let (_, member) = self.member;
        let mut state = State::new(Environment::new(&member.trace, self.process)?);
        let mut checkers: Vec<Box<dyn Checker>> =
            registry::CHECKERS.iter().map(|checker| (checker.new)()).collect();
        let (mut found, mut calls) = (Found::default(), 0);
        let preparer = Mutex::new(Preparer::new(member));
        let is_over = || {
            progress.is_cancelled() || deadline.is_some_and(|deadline| Instant::now() > deadline)
        };
        let walked = InOrder::walk(
            self.calls.iter().copied(),
            |block, spans| {
                progress.step();
                prepare(&mut preparer.lock().expect("only one thread prepares"), block, spans)
            },
            |chunk, span, _| {
                calls += 1;
                if calls % CLOCK_PERIOD == 0 && is_over() {
                    return Err(());
                }
                if let Some((shape, wanted)) = &chunk.prepared[span.template as usize] {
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
        let origins = preparer.into_inner().ok()?.origins;
        let uses_cuda = origins.iter().any(|origin| origin.function.api != Api::OpenCl);
        let coverage = Coverage::of(member, self.process, uses_cuda, walked.is_err());
        found.has_whole_run = coverage.lacks(Needs::WholeRun).is_none();
        for checker in &mut checkers {
            checker.finish(&state, &origins, &mut found);
        }
        if walked.is_ok() {
            utilization::check(&self.device_work, state.first_work, &mut found);
        }
        found.groups.retain(|group| coverage.lacks(group.rule.needs).is_none());
        Some(Replayed {
            findings: found.groups.into_iter().map(|group| self.finding(group, &origins)).collect(),
            coverage,
            calls,
            is_cut_short: walked.is_err(),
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
    checkers: &mut [Box<dyn Checker>],
    found: &mut Found,
) {
    if state.is_poisoned && call.api() != Api::OpenCl {
        wanted &= registry::AFTER_FAULT;
    }
    state.look_up(call);
    while wanted != 0 {
        checkers[wanted.trailing_zeros() as usize].see(call, state, found);
        wanted &= wanted - 1;
    }
    state.apply(call);
}
