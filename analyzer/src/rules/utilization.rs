//! Time in which the device has nothing to do.

use super::checker::Tally;
use super::prelude::*;
use crate::{Block, InOrder};

const LONG_RUN: u64 = 32;
const LONG_GAP_NS: u64 = 100_000_000;
/// Less work than this says nothing of how a program uses its device.
const ENOUGH_WORK: u64 = 100;
const LOW_PERCENT: u64 = 10;

pub static SYNC_EVERY_LAUNCH: Rule = Rule {
    name: "sync-every-launch",
    severity: Advice,
    needs: History,
    summary: "The host waits after every launch",
    explanation: "At least 32 launches in a row were each followed by a wait, with no copy between, so the device idles while each \
        next one is queued. The cost is the time in the waits, which includes the kernels' own.",
    fix: "Wait once, when the result is needed. A stream or queue already runs its kernels in order.",
    wrong: "for (;;) { step<<<blocks, 256>>>(data); cudaDeviceSynchronize(); }",
    right: "for (;;) step<<<blocks, 256>>>(data);\ncudaDeviceSynchronize();",
};

pub static IDLE_GAP: Rule = Rule {
    name: "idle-gap",
    severity: Advice,
    needs: History,
    summary: "The device had nothing to do for a long time",
    explanation: "All queued work was known to have finished, and more than 100 ms passed before the next, not counting the time \
        in allocations and builds. The cost is the length of the gaps.",
    fix: "Queue the next work before the host's own, or move that to another thread.",
    wrong: "cudaDeviceSynchronize();\nload_next_batch();\nstep<<<blocks, 256>>>(data);",
    right: "step<<<blocks, 256>>>(data);\nload_next_batch();\ncudaDeviceSynchronize();",
};

pub static LOW_UTILIZATION: Rule = Rule {
    name: "low-utilization",
    severity: Advice,
    needs: DeviceTimes,
    summary: "The device was busy for less than a tenth of the time",
    explanation: "Measured from the first kernel, copy or fill to the last, when there are at least 100 and they span 100 ms. \
        It needs `gputrace run --device`. The cost is the idle time.",
    fix: "Give each launch more work, capture the launches in a graph, or find what the host does between them in `gputrace view`.",
    wrong: "for (int row = 0; row < rows; row++) { prepare(row); step<<<1, 32>>>(data, row); }",
    right: "step<<<rows, 32>>>(data);",
};

#[derive(Default)]
pub struct Waits {
    /// Waits that each followed one launch.
    run: Tally,
    launch: Option<Mark>,
    work_at_last_wait: u64,
    /// The last call that waited or worked, and when it ended, moved on by the setup calls since.
    last: Option<(Mark, u64)>,
}

impl Checker for Waits {
    const ONLY_ADVISES: bool = true;

    fn wants(call: &Shape) -> bool {
        use Effect::*;
        call.meaning.succeeded
            && (call.is_work()
                || matches!(call.effect(), Synchronize(_) | Allocate(_) | Create(_) | Build { .. }))
    }

    fn see(&mut self, call: &Call, state: &State, found: &mut Found) {
        if let Effect::Synchronize(_) = call.effect() {
            match (
                state.work - std::mem::replace(&mut self.work_at_last_wait, state.work),
                self.launch,
            ) {
                (0, _) => return,
                (1, Some(_)) => self.run.add(call.mark, call.duration_ns),
                _ => self.end_run(found),
            }
        } else if call.is_work() {
            if let Some((last, end_ns)) = self.last
                && let gap_ns @ LONG_GAP_NS.. = call.mark.start_ns.saturating_sub(end_ns)
                && state.order.is_idle()
            {
                let describe = || {
                    note(format!(
                        "the device has nothing to do for {} ms before this call",
                        gap_ns / 1_000_000
                    ))
                    .with(last, "idle since here")
                };
                found.report(&IDLE_GAP, call.mark, describe).costs(gap_ns);
            }
            if matches!(call.effect(), Effect::Launch(_) | Effect::Npp(_)) {
                self.launch = Some(call.mark);
            } else {
                self.end_run(found);
                self.launch = None;
            }
        } else {
            self.last
                .iter_mut()
                .for_each(|(_, end_ns)| *end_ns = end_ns.saturating_add(call.duration_ns));
            return;
        }
        self.last = Some((call.mark, call.end_ns()));
    }

    fn finish(&mut self, _: &State, _: &[Origin], found: &mut Found) {
        self.end_run(found);
    }
}

impl Waits {
    fn end_run(&mut self, found: &mut Found) {
        let run = std::mem::take(&mut self.run);
        if run.count >= LONG_RUN {
            let describe = || {
                note(format!("the host waits after each of {} launches in a row", run.count))
                    .with(self.launch, "launched here")
            };
            let group = found.report(&SYNC_EVERY_LAUNCH, run.first, describe);
            group.count += run.count - 1;
            group.costs(run.cost_ns);
        }
    }
}

/// Of all the process's devices together. It fails if the time for it runs out.
pub fn check(
    device_work: &[Block],
    first_work: Option<Mark>,
    is_over: &dyn Fn() -> bool,
    found: &mut Found,
) -> Result<(), ()> {
    let count: u64 = device_work.iter().map(|block| u64::from(block.chunk.summary.count)).sum();
    let Some(first) = first_work.filter(|_| count >= ENOUGH_WORK) else {
        return Ok(());
    };
    let (mut start_ns, mut end_ns, mut busy_ns) = (u64::MAX, 0, 0);
    InOrder::walk(
        device_work.iter().copied(),
        |_, _| (),
        |_, span, index| {
            let until_ns = span.start_ns + span.duration_ns;
            busy_ns += until_ns.saturating_sub(span.start_ns.max(end_ns));
            (start_ns, end_ns) = (start_ns.min(span.start_ns), end_ns.max(until_ns));
            if index == 0 && is_over() { Err(()) } else { Ok(()) }
        },
    )?;
    let whole_ns = end_ns.saturating_sub(start_ns);
    let percent = 100.0 * busy_ns as f64 / whole_ns as f64;
    if whole_ns >= LONG_GAP_NS && percent < LOW_PERCENT as f64 {
        let message = format!(
            "the device is busy for only {percent:.1}% of the {} ms from this first work to the last",
            whole_ns / 1_000_000
        );
        found.report(&LOW_UTILIZATION, first, || note(message)).costs(whole_ns - busy_ns);
    }
    Ok(())
}
