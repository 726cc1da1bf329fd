//! NPP pointers, compared with the allocations that they should lie in.

use super::npp_arguments::with_status;
use super::prelude::*;
use rustc_hash::FxHashMap;

/// Of one operation, for as many sizes.
const REMEMBERED_QUERIES: usize = 16;

pub static NPP_HOST_POINTER: Rule = Rule {
    name: "npp-host-pointer",
    severity: Error,
    needs: History,
    summary: "An NPP function was given host memory",
    explanation: "The pointer lies in nothing that CUDA allocated, registered or imported. The call returns success, and its \
        kernel faults later. Results such as a sum go to device memory too. Devices that can reach pageable memory are not reported.",
    fix: "Pass device, managed or pinned memory, and copy to and from it.",
    wrong: "Npp8u signal[256];\nnppsOrC_8u_I_Ctx(1, signal, 256, context);",
    right: "Npp8u *signal = nppsMalloc_8u(256);\nnppsOrC_8u_I_Ctx(1, signal, 256, context);",
};

pub static NPP_PITCH: Rule = Rule {
    name: "npp-pitch",
    severity: Warning,
    needs: History,
    summary: "An NPP image's step is not the pitch of its allocation",
    explanation: "`nppiMalloc` and `cudaMallocPitch` pad their rows. With another step, every row but the first is taken from \
        the wrong place. A multiple of the pitch, which skips rows, is fine.",
    fix: "Pass the step that the allocator returned.",
    wrong: "Npp8u *image = nppiMalloc_8u_C1(100, 100, &step);\nnppiOrC_8u_C1IR_Ctx(1, image, 100, size, context);",
    right: "nppiOrC_8u_C1IR_Ctx(1, image, step, size, context);",
};

pub static NPP_SCRATCH: Rule = Rule {
    name: "npp-scratch",
    severity: Error,
    needs: History,
    summary: "An NPP scratch buffer is smaller than NPP asked for",
    explanation: "The function is not told the buffer's size, so it writes past its end. The size to compare with is the answer \
        of the matching `GetBufferSize` function for the same length or region.",
    fix: "Allocate the number of bytes that the query returned, and ask again when the size changes.",
    wrong: "nppsSumGetBufferSize_32f_Ctx(length, &bytes, context);\nscratch = nppsMalloc_8u(16);",
    right: "scratch = nppsMalloc_8u(bytes);",
};

#[derive(Default)]
pub struct NppMemory {
    asked: FxHashMap<Box<str>, Vec<(NppSize, u64, Mark)>>,
}

impl Checker for NppMemory {
    fn wants(call: &Shape) -> bool {
        matches!(call.effect(), Effect::Npp(_) | Effect::NppScratch { .. })
    }

    fn see(&mut self, call: &Call, state: &State, found: &mut Found) {
        match call.effect() {
            Effect::NppScratch { operation, size, bytes } => {
                let answers = self.asked.entry(operation.clone()).or_default();
                answers.retain(|(old, ..)| old != size);
                answers.insert(0, (*size, *bytes, call.mark));
                answers.truncate(REMEMBERED_QUERIES);
            }
            Effect::Npp(npp) => {
                for (operand, used) in npp.operands.iter().zip(&state.uses) {
                    match used.slot.and_then(|slot| state.heap.get(slot)) {
                        Some(held) if held.freed.is_some() => {}
                        Some(held) if operand.is_scratch => {
                            self.scratch(call, npp, used, held, found)
                        }
                        Some(held) => pitch(call, operand, used, held, found),
                        None => unknown(call, operand, used, state, found),
                    }
                }
            }
            _ => {}
        }
    }
}

impl NppMemory {
    fn scratch(&self, call: &Call, npp: &NppCall, used: &Use, held: &Held, found: &mut Found) {
        let mut answers = self.asked.get(&npp.operation).into_iter().flatten();
        let room = held.allocation.bytes.saturating_sub(used.offset);
        if let Some((_, needed, asked)) =
            answers.find(|(size, ..)| Some(*size) == npp.size.map(|(_, size)| size))
            && (1..*needed).contains(&room)
        {
            found.report(&NPP_SCRATCH, call.mark, || {
                with_status(
                    call,
                    format!(
                        "{} has room for {room} bytes, but NPP asked for {needed}",
                        used.title(call)
                    ),
                )
                .with(held.created, "allocated here")
                .with(*asked, "the size was asked here")
            });
        }
    }
}

fn pitch(call: &Call, operand: &Operand, used: &Use, held: &Held, found: &mut Found) {
    if let (Some(rows), pitch @ 1..) = (operand.rows, held.allocation.pitch)
        && rows.count > 1
        && !rows.is_overlapping()
        && !(rows.step as u64).is_multiple_of(pitch)
    {
        found.report(&NPP_PITCH, call.mark, || {
            with_status(
                call,
                format!(
                    "the step of {} is {}, but its allocation's pitch is {pitch}",
                    used.title(call),
                    rows.step
                ),
            )
            .with(held.created, "allocated here")
        });
    }
}

fn unknown(call: &Call, operand: &Operand, used: &Use, state: &State, found: &mut Found) {
    /// How far memory of unknown size, such as a device variable, is taken to reach.
    const REACH: u64 = 1 << 36;
    let address = operand.address;
    let below = state.heap.below(address).map(|(_, held)| held.allocation);
    let may_be_inside =
        below.is_some_and(|below| below.bytes == 0 && address - below.memory.id() < REACH);
    let devices = || state.environment.devices(Api::Cuda);
    let is_reachable = devices().any(|device| Limit::PAGEABLE_ACCESS.of(Some(device)).is_some());
    // Of the other pointers, some are on the host by design and some are not read.
    let is_used = operand.is_required || operand.is_result;
    if address != 0 && is_used && !may_be_inside && !is_reachable {
        found.report(&NPP_HOST_POINTER, call.mark, || {
            with_status(
                call,
                format!(
                    "{} is {address:#x}, which is not in any CUDA allocation",
                    used.title(call)
                ),
            )
        });
    }
}
