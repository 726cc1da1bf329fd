//! Failed calls that no other rule explains, and calls that never returned.

use super::checker::Tally;
use super::prelude::*;
use super::statuses;
use gputrace_formats::spans::Outcome;
use gputrace_formats::{Ending, Fact};

const HANG_NS: u64 = 500_000_000;

pub static FAILED_CALL: Rule = Rule {
    name: "failed-call",
    severity: Warning,
    needs: OneCall,
    summary: "A call failed and the program carried on",
    explanation: "A copy, launch, wait or release that fails does nothing, so the work after it runs on stale data. \
        A failed allocation, build or setting is only advice, because programs try those and fall back. \
        Queries that fail, and a failure after which the program only cleans up, are not reported.",
    fix: "Check the status, and correct the cause or stop.",
    wrong: "cudaEventRecord(NULL, stream);\nscale<<<blocks, 256, 0, stream>>>(data);",
    right: "if (cudaEventRecord(event, stream) != cudaSuccess) abort();\nscale<<<blocks, 256, 0, stream>>>(data);",
};

pub static UNFINISHED_CALL: Rule = Rule {
    name: "unfinished-call",
    severity: Warning,
    needs: LastCall,
    summary: "A call never returned",
    explanation: "The process crashed inside the call, or hung in it until it was killed. \
        A background thread that is still waiting when the program exits with status 0 is not reported, \
        nor is a call that had run for under half a second when the program was interrupted.",
    fix: "For a hang, find the work or event that the call waits for. For a crash, check the call's host pointers.",
    wrong: "cl_event ready = clCreateUserEvent(context, NULL);\nclWaitForEvents(1, &ready);",
    right: "clSetUserEventStatus(ready, CL_COMPLETE);\nclWaitForEvents(1, &ready);",
};

#[derive(Default)]
struct Failed {
    tally: Tally,
    /// As it was when the program last went on to other work.
    carried_on: Option<(Tally, Mark)>,
    message: String,
    is_request: bool,
    earlier_request: Option<Mark>,
}

#[derive(Default)]
pub struct Failures {
    failed: PerOrigin<Failed>,
    unanswered: Vec<Mark>,
    last_request: Option<Mark>,
}

fn is_request(call: &Shape) -> bool {
    use Effect::*;
    matches!(
        call.effect(),
        None | Allocate(_) | Create(_) | Build { .. } | SelectDevice(_) | SelectContext(_)
    )
}

fn carries_on(call: &Shape) -> bool {
    call.is_work() || matches!(call.effect(), Effect::Synchronize(_) | Effect::Allocate(_))
}

impl Checker for Failures {
    fn wants(call: &Shape) -> bool {
        carries_on(call)
            || call.outcome == Outcome::Unfinished
            || (call.failure.is_some() && !call.is_probe())
    }

    #[inline(always)]
    fn may_find(&self, call: &Call, _: &State) -> bool {
        !self.unanswered.is_empty() || call.failure.is_some() || call.outcome == Outcome::Unfinished
    }

    fn see(&mut self, call: &Call, state: &State, found: &mut Found) {
        if !self.unanswered.is_empty()
            && carries_on(call)
            && let retried = state.retried_launch(call)
            && (retried.is_none() || call.meaning.succeeded)
        {
            for mark in self.unanswered.drain(..) {
                let failed = self.failed.at(mark);
                let tried = if failed.is_request { Some(call.mark) } else { retried };
                if tried.is_some_and(|tried| tried.origin == mark.origin) && call.meaning.succeeded
                {
                    // It made room, or asked for less, and tried again.
                    failed.tally = failed.carried_on.map(|(tally, _)| tally).unwrap_or_default();
                } else {
                    failed.carried_on =
                        Some((failed.tally, failed.carried_on.map_or(call.mark, |(_, next)| next)));
                }
            }
        }
        if call.outcome == Outcome::Unfinished {
            unfinished(call, state, found);
        } else if call.failure.is_some()
            && found.explained != Some(call.mark)
            && !statuses::needs_no_report(call)
        {
            self.add(call, state);
        }
    }

    fn finish(&mut self, _: &State, _: &[Origin], found: &mut Found) {
        for failed in self.failed.iter() {
            if let Some((tally, next)) = failed.carried_on {
                let severity = if failed.is_request { Advice } else { Warning };
                let describe = || {
                    note(&failed.message)
                        .with(failed.earlier_request, "this failed before it")
                        .with(next, "carried on here")
                };
                found.report_as(&FAILED_CALL, severity, tally.first, describe).count = tally.count;
            }
        }
    }
}

impl Failures {
    fn add(&mut self, call: &Call, state: &State) {
        let failed = self.failed.at(call.mark);
        if failed.tally.count == 0 {
            failed.message = describe(call, state);
            failed.is_request = is_request(call);
            failed.earlier_request = self.last_request.filter(|_| !failed.is_request);
        }
        failed.tally.add(call.mark, 0);
        if failed.is_request {
            self.last_request = Some(call.mark);
        }
        if !self.unanswered.iter().any(|mark| mark.origin == call.mark.origin) {
            self.unanswered.push(call.mark);
        }
    }
}

fn describe(call: &Call, state: &State) -> String {
    let detail = match call.effect() {
        Effect::Allocate(allocation) => {
            Some(format!(" ({} bytes were asked for)", allocation.bytes))
        }
        Effect::Build { program: built } => {
            state.environment.facts.iter().find_map(|fact| match fact {
                Fact::BuildLog { program, log } if program == built => {
                    Some(format!(" ({})", log.lines().find(|line| line.contains("error"))?.trim()))
                }
                _ => None,
            })
        }
        _ => None,
    };
    let hint = statuses::hint(call).map(|hint| format!(": {hint}"));
    format!(
        "{} failed with {}{}{}",
        call.name(),
        call.status_name(),
        hint.unwrap_or_default(),
        detail.unwrap_or_default()
    )
}

/// SIGHUP, SIGINT, SIGKILL and SIGTERM come from outside, in whichever call the program is.
fn is_interruption(signal: i32) -> bool {
    [1, 2, 9, 15].contains(&signal)
}

fn unfinished(call: &Call, state: &State, found: &mut Found) {
    let environment = &state.environment;
    let is_background = call.mark.tid != environment.process.pid;
    let how = match environment.trace.ending {
        Some(Ending::Exited(0)) if is_background => return,
        Some(Ending::Signalled(signal))
            if is_interruption(signal) && call.duration_ns < HANG_NS =>
        {
            return;
        }
        Some(Ending::Signalled(signal)) => format!("; the command was ended by signal {signal}"),
        _ => String::new(),
    };
    found.report(&UNFINISHED_CALL, call.mark, || {
        note(format!("{} never returned{how}", call.name()))
    });
}
