//! Memory that two streams or queues use with nothing to order them.

use super::prelude::*;

pub static UNORDERED_ACCESS: Rule = Rule {
    name: "unordered-access",
    severity: Warning,
    needs: History,
    summary: "Two streams or queues use one range with nothing ordering them",
    explanation: "One of them writes, and no event, synchronization or default stream comes between. Copies, fills, maps, unmaps and NPP calls \
        have known ranges, and a sub-buffer's bytes are its parent's. A kernel's is unknown, so it conflicts only with a command on the whole allocation; and it counts as \
        writing only when that command comes after it and the pointer is known not to be const, or is an OpenCL kernel's only \
        possible output.",
    fix: "Record an event after the first and make the other stream wait for it, or use one stream.",
    wrong: "cudaMemcpyAsync(data, host, bytes, cudaMemcpyHostToDevice, upload);\nscale<<<blocks, 256, 0, compute>>>(data);",
    right: "cudaEventRecord(uploaded, upload);\ncudaStreamWaitEvent(compute, uploaded);\nscale<<<blocks, 256, 0, compute>>>(data);",
};

pub static EARLY_FREE: Rule = Rule {
    name: "early-free",
    severity: Error,
    needs: History,
    summary: "A free does not come after the memory's last use",
    explanation: "`cudaFreeAsync` waits only for its own stream. The pool can hand the memory out again while another stream still uses it. \
        `clSVMFree` waits for nothing; for fine-grained memory, through which a kernel can signal its end, that is a warning.",
    fix: "Free on the stream of the last use, or make the freeing stream wait for an event recorded after it. \
        In OpenCL, wait first or use `clEnqueueSVMFree`.",
    wrong: "scale<<<blocks, 256, 0, compute>>>(data);\ncudaFreeAsync(data, other);",
    right: "scale<<<blocks, 256, 0, compute>>>(data);\ncudaFreeAsync(data, compute);",
};

#[derive(Default)]
pub struct Races;

impl Checker for Races {
    fn wants(call: &Shape) -> bool {
        let is_queued = call.meaning.queue.is_some();
        call.meaning.succeeded
            && match call.effect() {
                Effect::Free { kind: MemoryKind::Shared, .. } => !call.meaning.is_blocking,
                Effect::Free { .. } => is_queued,
                _ => is_queued && call.is_work(),
            }
    }

    #[inline(always)]
    fn may_find(&self, call: &Call, state: &State) -> bool {
        state.used.by_other_lanes || matches!(call.effect(), Effect::Free { .. })
    }

    fn see(&mut self, call: &Call, state: &State, found: &mut Found) {
        if state.is_captured() || state.lane.is_some_and(|lane| state.order.is_gated(lane)) {
            return;
        }
        if let Effect::Free { memory, .. } = call.effect() {
            return free(call, *memory, state, found);
        }
        for (used, held) in state.live_uses() {
            // The usual case, which needs no ranges.
            if held.parent.is_none() && unordered(held, state).next().is_none() {
                continue;
            }
            if let Some((owner, reach)) = used.reach(&state.heap)
                && let Some(owner) = state.heap.get(owner)
                && let Some(access) =
                    unordered(owner, state).find(|access| conflicts(access, used, reach))
            {
                found.report(&UNORDERED_ACCESS, call.mark, || {
                    let verb = match access.mode {
                        Mode::Reads => "reading",
                        Mode::Unknown => "using",
                        Mode::Unmaps => "unmapping",
                        _ => "writing",
                    };
                    note(format!(
                        "{}, which another {} may still be {verb}",
                        used.title_in(held, call),
                        queue_noun(call)
                    ))
                    .with(access.mark, "its work was queued here")
                });
            }
        }
    }
}

fn queue_noun(call: &Call) -> &'static str {
    if call.api() == Api::OpenCl { "queue" } else { "stream" }
}

/// The accesses that may not have finished when the call in hand takes effect, the latest first.
fn unordered<'s>(held: &'s Held, state: &'s State) -> impl Iterator<Item = &'s Access> {
    held.accesses.iter().rev().filter(|access| match state.lane {
        Some(lane) => !state.order.precedes(access.stamp, lane),
        None => !state.order.is_done(access.stamp),
    })
}

fn free(call: &Call, memory: Memory, state: &State, found: &mut Found) {
    if let Some((_, held)) = state.heap.find(memory, call)
        && let Some(access) = unordered(held, state).find(|access| access.mode != Mode::Unmaps)
    {
        let is_queued = state.lane.is_some();
        let severity = if is_queued || held.allocation.needs_mapping() { Error } else { Warning };
        found.report_as(&EARLY_FREE, severity, call.mark, || {
            let which = if is_queued { "another" } else { "a" };
            note(format!(
                "{} is freed while {which} {} may still use it",
                held.title(),
                queue_noun(call)
            ))
            .with(access.mark, "used here")
            .with(held.created, "allocated here")
        });
    }
}

fn conflicts(earlier: &Access, later: &Use, reach: Reach) -> bool {
    let covers = |a: [u64; 2], b: [u64; 2]| a[0] <= b[0] && b[1] <= a[1] && a[0] < a[1];
    let (a, b) = (earlier.reach.bytes, reach.bytes);
    let overlaps = match (earlier.reach.is_exact, reach.is_exact) {
        (true, true) => a[0] < b[1] && b[0] < a[1],
        (true, false) => covers(a, b),
        (false, true) => covers(b, a),
        // Two kernels may each take their own part.
        (false, false) => false,
    };
    let has_written = match earlier.mode {
        Mode::Writes | Mode::Unmaps => true,
        Mode::Either => !later.is_kernels(),
        _ => false,
    };
    overlaps && (has_written || later.mode == Mode::Writes)
}
