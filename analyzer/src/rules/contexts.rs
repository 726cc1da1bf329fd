//! CUDA contexts that a process should not have, or cannot use.

use super::prelude::*;
use gputrace_apis::FunctionId;
use gputrace_formats::spans::Track;
use std::collections::BTreeSet;

pub static CUDA_AFTER_FORK: Rule = Rule {
    name: "cuda-after-fork",
    severity: Error,
    needs: OneCall,
    summary: "A forked child used CUDA after its parent had started it",
    explanation: "The driver's state does not survive `fork`, so every call in the child fails. Even `cudaGetDeviceCount` in the parent starts CUDA.",
    fix: "Fork before the first CUDA call, or `exec` in the child. In Python, use the `spawn` start method.",
    wrong: "cudaFree(0);\nif (fork() == 0) cudaMalloc(&data, bytes);",
    right: "if (fork() == 0) cudaMalloc(&data, bytes);",
};

pub static STRAY_CONTEXT: Rule = Rule {
    name: "stray-context",
    severity: Warning,
    needs: WholeRun,
    summary: "A process that works on another device made a context on device 0",
    explanation: "A thread is on device 0 until it chooses one, and most runtime calls create a context where they are. \
        Each takes hundreds of megabytes, and every rank of a job adds one to the same GPU.",
    fix: "Call `cudaSetDevice` first, in every thread, or give each process one GPU with CUDA_VISIBLE_DEVICES.",
    wrong: "cudaMallocHost(&staging, bytes);\ncudaSetDevice(rank);",
    right: "cudaSetDevice(rank);\ncudaMallocHost(&staging, bytes);",
};

#[derive(Default)]
pub struct AfterFork(Option<Mark>);

impl Checker for AfterFork {
    fn wants(call: &Shape) -> bool {
        call.failed_with(&["initializationerror", "notinitialized"]) && !call.is_probe()
    }

    fn see(&mut self, call: &Call, state: &State, found: &mut Found) {
        let Environment { process, trace, .. } = &state.environment;
        let is_cuda = |subject| {
            trace
                .catalog
                .functions
                .get(&FunctionId(subject))
                .is_some_and(|function| function.api != Api::OpenCl)
        };
        let parent_used_cuda = || {
            trace.chunks.iter().map(|chunk| &chunk.summary).any(|summary| {
                Some(summary.process) == process.forked_from
                    && summary.track == Track::Calls
                    && summary.start_ns < call.mark.start_ns
                    && summary.subjects.iter().any(|totals| is_cuda(totals.subject))
            })
        };
        if self.0.is_some() || (process.forked_from.is_some() && parent_used_cuda()) {
            let is_flood = self.0.is_some();
            let group = found.report(&CUDA_AFTER_FORK, *self.0.get_or_insert(call.mark), || {
                note(format!(
                    "{} returned {} in a child that was forked after its parent had used CUDA",
                    call.name(),
                    call.status_name()
                ))
            });
            group.count += u64::from(is_flood);
            found.explained = Some(call.mark);
        }
    }
}

#[derive(Default)]
pub struct StrayContext {
    first: Option<Mark>,
    selected: Option<Mark>,
    /// `None` stands for a driver context on an unknown device.
    worked_on: BTreeSet<Option<u64>>,
}

fn is_devices_work(call: &Shape) -> bool {
    call.is_work()
        || matches!(call.effect(), Effect::Allocate(allocation) if allocation.kind.takes_device_memory())
}

impl Checker for StrayContext {
    fn wants(call: &Shape) -> bool {
        use Effect::*;
        let needs_context = matches!(
            call.effect(),
            Allocate(_)
                | Create(_)
                | Synchronize(_)
                | Query(crate::effects::Query::FreeMemory)
                | SelectDevice(1..)
        ) || call.function.name == "cudaFree";
        call.meaning.succeeded
            && call.api() != Api::OpenCl
            && (is_devices_work(call) || needs_context && call.api() == Api::Cudart)
    }

    fn see(&mut self, call: &Call, state: &State, _: &mut Found) {
        if let Effect::SelectDevice(_) = call.effect() {
            self.selected.get_or_insert(call.mark);
        } else if is_devices_work(call) {
            self.worked_on.insert(state.current_device(call.mark.tid));
        } else if self.first.is_none() && !state.selected_devices.contains_key(&call.mark.tid) {
            self.first = Some(call.mark);
        }
    }

    fn finish(&mut self, _: &State, _: &[Origin], found: &mut Found) {
        if let (Some(first), Some(Some(device @ 1..))) = (self.first, self.worked_on.first()) {
            let message = format!(
                "this call made a context on device 0, and the process works on device {device}"
            );
            found.report(&STRAY_CONTEXT, first, || {
                note(message).with(self.selected, "the device was chosen here")
            });
        }
    }
}
