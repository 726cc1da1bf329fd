//! Times that are read before the work has ended.

use super::checker::Tally;
use super::prelude::*;

pub static EARLY_TIMING: Rule = Rule {
    name: "early-timing",
    severity: Warning,
    needs: History,
    summary: "An event's time was read before its work was known to have finished",
    explanation: "`cudaEventElapsedTime` and `clGetEventProfilingInfo` do not wait. If the work is still running they fail and leave \
        the variable as it was; if it happens to have finished, the same code fails on a busier day. Asking again until it \
        succeeds is fine.",
    fix: "Wait for the event first, with `cudaEventSynchronize` or `clWaitForEvents`.",
    wrong: "cudaEventRecord(stop);\ncudaEventElapsedTime(&ms, start, stop);",
    right: "cudaEventRecord(stop);\ncudaEventSynchronize(stop);\ncudaEventElapsedTime(&ms, start, stop);",
};

#[derive(Default)]
struct Reads {
    early: Tally,
    message: String,
    recorded: Mark,
    /// The last command whose time was refused. If it is asked for again, the program polls.
    refused: Option<Stamp>,
    polls: bool,
}

#[derive(Default)]
pub struct Timing(PerOrigin<Reads>);

impl Checker for Timing {
    fn wants(call: &Shape) -> bool {
        matches!(call.effect(), Effect::ReadTimes(_))
    }

    fn see(&mut self, call: &Call, state: &State, found: &mut Found) {
        let Effect::ReadTimes([_, Some(handle)]) = call.effect() else {
            return;
        };
        let event = state
            .objects
            .get(call.event_kind(), *handle, call)
            .filter(|event| event.released.is_none());
        let Some((point, recorded)) = event.and_then(|event| event.point.as_ref()) else {
            return;
        };
        let reads = self.0.at(call.mark);
        reads.polls |= reads.refused == Some(point.stamp);
        if state.order.is_done(point.stamp) || reads.polls || found.explained == Some(call.mark) {
            return;
        }
        let is_refused = call.template().status() != 0;
        reads.refused = is_refused.then_some(point.stamp);
        if reads.early.count == 0 {
            let outcome =
                if is_refused { "the call failed" } else { "it had finished only by chance" };
            reads.message = format!(
                "the time of event {handle:#x} is read before anything has waited for it; {outcome}"
            );
            reads.recorded = *recorded;
        }
        reads.early.add(call.mark, 0);
    }

    fn finish(&mut self, _: &State, _: &[Origin], found: &mut Found) {
        for reads in self.0.iter().filter(|reads| reads.early.count > 0 && !reads.polls) {
            let describe = || note(&reads.message).with(reads.recorded, "queued here");
            found.report(&EARLY_TIMING, reads.early.first, describe).count = reads.early.count;
        }
    }
}
