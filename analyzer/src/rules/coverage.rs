//! Whether a process's trace holds what a rule needs.

use super::Needs;
use super::replay::Job;
use gputrace_apis::Api;
use gputrace_formats::{Ending, Fact, Obstacle, Problem};

pub struct Coverage {
    history: Option<&'static str>,
    ending: Option<&'static str>,
    exit: Option<&'static str>,
    device_times: Option<&'static str>,
}

fn first(reasons: &[(bool, &'static str)]) -> Option<&'static str> {
    reasons.iter().find(|(applies, _)| *applies).map(|(_, reason)| *reason)
}

impl Coverage {
    /// To be called once the process's calls have been read, which is when damage shows.
    pub fn of(job: &Job, uses_cuda: bool, is_cut_short: bool) -> Coverage {
        let (_, member) = job.member;
        let trace = &member.trace;
        let filter = trace.run.as_ref().map(|run| run.filter.clone()).unwrap_or_default();
        let process = trace.processes.get(&job.process);
        let loss = process.map(|process| process.loss).unwrap_or_default();
        let hides_calls = |fact: &Fact| {
            use Obstacle::*;
            matches!(fact, Fact::Untraced(part) if matches!(part.obstacle, PatchingForbidden | Unreadable | LoaderUnwatched))
        };
        let calls_unknown = |fact: &Fact| matches!(fact, Fact::Untraced(part) if part.obstacle == Obstacle::UnknownCalled);
        let lacks_api = uses_cuda
            && !filter.apis.is_empty()
            && ![Api::Cudart, Api::Cuda, Api::Npp].iter().all(|api| filter.apis.contains(api));
        let is_damaged =
            member.problems().iter().any(|problem| matches!(problem, Problem::Damaged { .. }));
        Coverage {
            history: first(&[
                (is_damaged || trace.run.is_none(), "parts of the trace are damaged"),
                (
                    lacks_api || !filter.include.is_empty() || !filter.exclude.is_empty(),
                    "a filter left calls out",
                ),
                (filter.delay_ns > 0 || filter.has_range(), "only a part of the run was recorded"),
                (trace.discarded_calls > 0, "the flight recorder discarded older calls"),
                (loss.calls > 0 || loss.damaged_stretches > 0, "calls were lost"),
                (
                    process.is_some_and(|process| process.facts.iter().any(hides_calls)),
                    "a library could not be traced",
                ),
                (
                    process.is_some_and(|process| process.facts.iter().any(calls_unknown)),
                    "the program called functions that gputrace does not know",
                ),
            ]),
            ending: first(&[
                (is_cut_short, "only the start of the trace was read"),
                (trace.finished_at_ns.is_none(), "the end of the trace is missing"),
                (filter.duration_ns.is_some(), "only a part of the run was recorded"),
            ]),
            exit: first(&[(
                matches!(trace.ending, Some(Ending::Signalled(_))),
                "the program was ended by a signal",
            )]),
            device_times: first(&[
                (!filter.device && job.device_work.is_empty(), "it was recorded without --device"),
                (loss.device_work > 0, "device times were lost"),
            ]),
        }
    }

    /// Why a rule with these needs must stay silent.
    pub fn lacks(&self, needs: Needs) -> Option<&'static str> {
        match needs {
            Needs::OneCall => None,
            Needs::History => self.history,
            Needs::WholeRun => self.history.or(self.ending).or(self.exit),
            Needs::LastCall => self.ending,
            Needs::DeviceTimes => self.device_times.or(self.history).or(self.ending),
        }
    }
}
