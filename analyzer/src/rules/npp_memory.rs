//! NPP pointers, compared with the allocations that they should lie in.

use super::npp_arguments::{NPP_NULL_POINTER, with_status};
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
        kernel faults later. Results such as a sum go to device memory too. Devices that can reach pageable memory are not reported, \
        nor is a call whose work is seen to finish without a fault, as it does on a decoded video frame or a `__managed__` variable.",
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
    explanation: "The function is not told the buffer's size, so it writes past its end. The size to compare with is the least answer \
        of the matching `GetBufferSize` function for the same length or region. Functions whose query takes something else are not \
        checked: `CrossCorr…_NormLevel`, `FilterUnsharp`, `CompressMarkerLabels`, `ResizeSqrPixel`, and the signed and absolute \
        distance transforms.",
    fix: "Allocate the number of bytes that the query returned, and ask again when the size changes.",
    wrong: "nppsSumGetBufferSize_32f_Ctx(length, &bytes, context);\nscratch = nppsMalloc_8u(16);",
    right: "scratch = nppsMalloc_8u(bytes);",
};

#[derive(Default)]
pub struct NppMemory {
    asked: FxHashMap<Box<str>, Vec<(NppSize, u64, Mark)>>,
    strays: PerOrigin<Stray>,
}

/// What became of one place's pointers that lie in no allocation.
#[derive(Clone, Copy, Default)]
enum Stray {
    #[default]
    None,
    /// Reported, and the first one's work is yet to be seen finishing.
    Queued(Stamp, Mark),
    /// The device reached them, so something that the trace does not show allocated them.
    Reached,
}

impl Stray {
    fn settle(&mut self, state: &State, found: &mut Found) {
        if let Stray::Queued(stamp, mark) = *self
            && state.order.is_done(stamp)
            && !state.has_faulted
        {
            found.retract(&NPP_HOST_POINTER, mark, u64::MAX);
            *self = Stray::Reached;
        }
    }
}

impl Checker for NppMemory {
    fn wants(call: &Shape) -> bool {
        matches!(call.effect(), Effect::Npp(_) | Effect::NppScratch { .. })
    }

    fn see(&mut self, call: &Call, state: &State, found: &mut Found) {
        match call.effect() {
            Effect::NppScratch { operation, size, bytes } => {
                let answers = self.asked.entry(operation.clone()).or_default();
                // The query may have other parameters, such as a mask, so only the least is certain.
                if answers.iter().any(|(old, least, _)| old == size && least < bytes) {
                    return;
                }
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
                        None if operand.is_scratch && operand.address == 0 => {
                            self.null_scratch(call, npp, used, found)
                        }
                        None if is_stray(operand, state) => self.stray(call, used, state, found),
                        None => {}
                    }
                }
            }
            _ => {}
        }
    }

    fn finish(&mut self, state: &State, _: &[Origin], found: &mut Found) {
        self.strays.iter().copied().for_each(|mut stray| stray.settle(state, found));
    }
}

impl NppMemory {
    fn answer(&self, npp: &NppCall) -> Option<(u64, Mark)> {
        let (answers, (_, wanted)) = (self.asked.get(&npp.operation)?, npp.size?);
        answers.iter().find(|(size, ..)| *size == wanted).map(|(_, bytes, asked)| (*bytes, *asked))
    }

    /// A filter may need no scratch memory, but a statistic always does.
    fn null_scratch(&self, call: &Call, npp: &NppCall, used: &Use, found: &mut Found) {
        let is_statistic =
            call.name().starts_with("npps") || npp.operands.iter().any(|operand| operand.is_result);
        let answer = self.answer(npp);
        if answer.map_or(is_statistic, |(bytes, _)| bytes > 0) {
            found.report(&NPP_NULL_POINTER, call.mark, || {
                with_status(call, format!("{} is null", used.title(call)))
                    .with(answer.map(|(_, asked)| asked), "its size was asked here")
            });
        }
    }

    fn stray(&mut self, call: &Call, used: &Use, state: &State, found: &mut Found) {
        let stray = self.strays.at(call.mark);
        stray.settle(state, found);
        match (*stray, state.lane) {
            (Stray::Reached, _) => return,
            (Stray::None, Some(lane)) if call.meaning.succeeded => {
                *stray = Stray::Queued(state.order.next(lane), call.mark)
            }
            _ => {}
        }
        found.report(&NPP_HOST_POINTER, call.mark, || {
            let (name, address) = (used.title(call), used.region.memory.id());
            with_status(
                call,
                format!("{name} is {address:#x}, which is not in any CUDA allocation"),
            )
        });
    }

    fn scratch(&self, call: &Call, npp: &NppCall, used: &Use, held: &Held, found: &mut Found) {
        let room = held.allocation.bytes.saturating_sub(used.offset);
        if let Some((needed, asked)) = self.answer(npp)
            && (1..needed).contains(&room)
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
                .with(asked, "the size was asked here")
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

/// Whether a pointer that lies in no known allocation should.
fn is_stray(operand: &Operand, state: &State) -> bool {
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
    address != 0
        && is_used
        && !may_be_inside
        && !is_reachable
        && !state.heap.may_have_outlived_reset(address)
}
