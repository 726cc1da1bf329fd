//! Memory that two streams or queues use with nothing to order them.

use super::prelude::*;

pub static UNORDERED_ACCESS: Rule = Rule {
    name: "unordered-access",
    severity: Warning,
    needs: History,
    summary: "Two streams or queues use one range with nothing ordering them",
    explanation: "One of them writes, and no event, synchronization or default stream comes between. Copies, fills and NPP calls \
        have known ranges. A kernel's is unknown, so it conflicts only with a command on the whole allocation; and it counts as \
        writing only when that command comes after it and the pointer is not const.",
    fix: "Record an event after the first and make the other stream wait for it, or use one stream.",
    wrong: "cudaMemcpyAsync(data, host, bytes, cudaMemcpyHostToDevice, upload);\nscale<<<blocks, 256, 0, compute>>>(data);",
    right: "cudaEventRecord(uploaded, upload);\ncudaStreamWaitEvent(compute, uploaded);\nscale<<<blocks, 256, 0, compute>>>(data);",
};

pub static EARLY_FREE: Rule = Rule {
    name: "early-free",
    severity: Error,
    needs: History,
    summary: "A stream-ordered free does not come after the memory's last use",
    explanation: "`cudaFreeAsync` waits only for its own stream. The pool can hand the memory out again while another stream still uses it.",
    fix: "Free on the stream of the last use, or make the freeing stream wait for an event recorded after it.",
    wrong: "scale<<<blocks, 256, 0, compute>>>(data);\ncudaFreeAsync(data, other);",
    right: "scale<<<blocks, 256, 0, compute>>>(data);\ncudaFreeAsync(data, compute);",
};

#[derive(Default)]
pub struct Races;

impl Checker for Races {
    fn wants(call: &Shape) -> bool {
        call.meaning.succeeded
            && call.meaning.queue.is_some()
            && (call.is_work() || matches!(call.effect(), Effect::Free { .. }))
    }

    fn see(&mut self, call: &Call, state: &State, found: &mut Found) {
        let Some(lane) =
            state.lane.filter(|lane| !state.is_captured() && !state.order.is_gated(*lane))
        else {
            return;
        };
        let is_unordered = |access: &&Access| !state.order.precedes(access.stamp, lane);
        let queue = if call.api() == Api::OpenCl { "queue" } else { "stream" };
        if let Effect::Free { memory, .. } = call.effect()
            && let Some((_, held)) = state.heap.find(*memory, call)
            && let Some(access) = held.accesses.iter().rfind(is_unordered)
        {
            found.report(&EARLY_FREE, call.mark, || {
                note(format!("{} is freed while another {queue} may still use it", held.title()))
                    .with(access.mark, "used here")
                    .with(held.created, "allocated here")
            });
        }
        for (used, held) in state.live_uses() {
            if let Some(access) = held
                .accesses
                .iter()
                .rev()
                .filter(is_unordered)
                .find(|access| conflicts(access, used, held))
            {
                found.report(&UNORDERED_ACCESS, call.mark, || {
                    let verb = if access.mode == Mode::Reads { "reading" } else { "writing" };
                    note(format!(
                        "{}, which another {queue} may still be {verb}",
                        used.title_in(held, call)
                    ))
                    .with(access.mark, "its work was queued here")
                });
            }
        }
    }
}

fn conflicts(earlier: &Access, later: &Use, held: &Held) -> bool {
    let is_whole = |[start, end]: [u64; 2]| start == 0 && end >= held.allocation.bytes && end > 0;
    let overlaps = match (earlier.bytes, later.bytes(held)) {
        (Some(a), Some(b)) => a[0] < b[1] && b[0] < a[1],
        (Some(known), None) | (None, Some(known)) => is_whole(known),
        (None, None) => false,
    };
    let is_result_read = earlier.mode == Mode::Either && !later.is_kernels();
    overlaps && (earlier.mode == Mode::Writes || later.mode == Mode::Writes || is_result_read)
}
