//! Copies that take longer than they need to.

use super::checker::Tally;
use super::prelude::*;
use gputrace_formats::work::WorkKind;

/// The driver takes smaller ones at once, pinned or not.
const LARGE_BYTES: u64 = 64 << 10;
const TINY_BYTES: u64 = 4 << 10;
const LONG_RUN: u64 = 32;

pub static PAGEABLE_COPY: Rule = Rule {
    name: "pageable-copy",
    severity: Advice,
    needs: History,
    summary: "An asynchronous copy uses pageable memory",
    explanation: "The driver stages it through a pinned buffer, so the call blocks and overlaps with nothing. Copies of up to 64 KiB \
        are not reported. The cost is the time in the calls.",
    fix: "Allocate the host's side with `cudaMallocHost`, or register it. In PyTorch, use `pin_memory`.",
    wrong: "host = malloc(bytes);\ncudaMemcpyAsync(data, host, bytes, cudaMemcpyHostToDevice, stream);",
    right: "cudaMallocHost(&host, bytes);",
};

pub static STALLING_COPY: Rule = Rule {
    name: "stalling-copy",
    severity: Advice,
    needs: History,
    summary: "A synchronous copy or fill stalls other streams",
    explanation: "It runs on the default stream, which waits for every blocking stream and holds them up in turn. \
        It is reported when one of them has work that nothing has waited for. The cost is the time in the calls.",
    fix: "Use the `Async` form on the stream that the data belongs to.",
    wrong: "scale<<<blocks, 256, 0, stream>>>(data);\ncudaMemset(other, 0, bytes);",
    right: "cudaMemsetAsync(other, 0, bytes, other_stream);",
};

pub static TINY_COPIES: Rule = Rule {
    name: "tiny-copies",
    severity: Advice,
    needs: History,
    summary: "Many tiny copies are made in a row",
    explanation: "At least 32 copies of up to 4 KiB, with no other work between them. Each takes microseconds whatever its size. \
        The finding is at the place that makes most of them. The cost is the time in the calls.",
    fix: "Gather the data and copy it at once, or use a two-dimensional copy.",
    wrong: "for (int i = 0; i < n; i++) cudaMemcpy(data + i, host + i, 4, cudaMemcpyHostToDevice);",
    right: "cudaMemcpy(data, host, 4 * n, cudaMemcpyHostToDevice);",
};

#[derive(Default)]
pub struct CopySpeed {
    /// Each origin's share of the run of tiny copies, and the origins that have one.
    shares: PerOrigin<Tally>,
    sharers: Vec<Mark>,
    run_bytes: u64,
    /// What `State::work` is if nothing else has been queued since the run's last copy.
    next_work: u64,
}

impl Checker for CopySpeed {
    const ONLY_ADVISES: bool = true;

    fn wants(call: &Shape) -> bool {
        call.meaning.succeeded && matches!(call.effect(), Effect::Copy(_) | Effect::Fill { .. })
    }

    fn see(&mut self, call: &Call, state: &State, found: &mut Found) {
        if state.is_captured() {
            return;
        }
        if call.meaning.is_blocking
            && call.meaning.queue == Some(Queue::Legacy)
            && state.order.has_blocking_work()
        {
            let describe = || {
                note(format!(
                    "{} runs on the default stream, so it waits for other streams and holds them up",
                    call.name()
                ))
            };
            found.report(&STALLING_COPY, call.mark, describe).costs(call.duration_ns);
        }
        let Effect::Copy(copy) = call.effect() else {
            return;
        };
        if copy.bytes > LARGE_BYTES
            && !call.meaning.is_blocking
            && call.api() != Api::OpenCl
            && has_pageable_end(copy, state)
        {
            let describe = || {
                note(format!(
                    "{} copies {} bytes of pageable memory, so it blocks",
                    call.name(),
                    copy.bytes
                ))
            };
            found.report(&PAGEABLE_COPY, call.mark, describe).costs(call.duration_ns);
        }
        if (1..=TINY_BYTES).contains(&copy.bytes) {
            if state.work != self.next_work {
                self.end_run(found);
            }
            let share = self.shares.at(call.mark);
            if share.count == 0 {
                self.sharers.push(call.mark);
            }
            share.add(call.mark, call.duration_ns);
            self.run_bytes += copy.bytes;
            self.next_work = state.work + 1;
        }
    }

    fn finish(&mut self, _: &State, _: &[Origin], found: &mut Found) {
        self.end_run(found);
    }
}

fn has_pageable_end(copy: &Transfer, state: &State) -> bool {
    let [from, to] = [0, 1].map(|end| {
        let used = &state.uses[end];
        match used.slot.and_then(|slot| state.heap.get(slot)) {
            Some(held) => held.freed.is_none(),
            None => state.heap.may_have_outlived_reset(used.region.memory.id()),
        }
    });
    match copy.direction() {
        WorkKind::HostToDevice => !from,
        WorkKind::DeviceToHost => !to,
        WorkKind::Copy => from != to && [copy.from, copy.to].iter().all(|end| end.side.is_none()),
        _ => false,
    }
}

impl CopySpeed {
    fn end_run(&mut self, found: &mut Found) {
        let (mut run, mut most, bytes) = (Tally::default(), 0, std::mem::take(&mut self.run_bytes));
        for mark in self.sharers.drain(..) {
            let share = std::mem::take(self.shares.at(mark));
            if share.count > most {
                (run.first, most) = (share.first, share.count);
            }
            run.count += share.count;
            run.cost_ns = run.cost_ns.saturating_add(share.cost_ns);
        }
        if run.count >= LONG_RUN {
            let group = found.report(&TINY_COPIES, run.first, || {
                note(format!("{} copies in a row move {bytes} bytes in all", run.count))
            });
            group.count += run.count - 1;
            group.costs(run.cost_ns);
        }
    }
}
