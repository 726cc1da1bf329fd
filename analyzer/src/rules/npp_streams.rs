//! The stream that NPP works on.

use super::npp_arguments::with_status;
use super::prelude::*;

pub static NPP_STREAM_CONTEXT: Rule = Rule {
    name: "npp-stream-context",
    severity: Error,
    needs: History,
    summary: "An NPP stream context is unfilled, or describes another device",
    explanation: "NPP sizes its launches and its scratch memory from these fields. Zeros are an error. Values unlike those of \
        the current device are a warning; fewer multiprocessors are fine.",
    fix: "Fill every field from `cudaGetDeviceProperties` of the stream's device.",
    wrong: "NppStreamContext context = {};\ncontext.hStream = stream;",
    right: "context.nCudaDeviceId = device;\ncontext.nMultiProcessorCount = properties.multiProcessorCount;  // and the rest",
};

pub static NPP_STREAM_SWITCH: Rule = Rule {
    name: "npp-stream-switch",
    severity: Warning,
    needs: History,
    summary: "NPP's global stream was switched while it had work pending",
    explanation: "There is one such stream for the whole process. Switching it either stalls until the old stream's work is done, \
        or leaves that work running beside calls that share its internal state.",
    fix: "Use the `_Ctx` functions, or synchronize the old stream first.",
    wrong: "nppsOrC_8u_I(1, signal, length);\nnppSetStream(other);",
    right: "nppsOrC_8u_I_Ctx(1, signal, length, context);",
};

#[derive(Default)]
pub struct NppStreams {
    last_global_work: Option<(Stamp, Mark)>,
    /// By origin: the context and the current device that were last found in order.
    cleared: PerOrigin<Option<(NppContext, Option<u64>)>>,
}

impl Checker for NppStreams {
    fn wants(call: &Shape) -> bool {
        matches!(call.effect(), Effect::Npp(_) | Effect::NppSetStream)
    }

    fn see(&mut self, call: &Call, state: &State, found: &mut Found) {
        if let Effect::Npp(npp) = call.effect() {
            match npp.context {
                Some(context) => self.check_context(call, context, state, found),
                None if call.meaning.succeeded && !state.is_captured() => {
                    self.last_global_work =
                        state.lane.map(|lane| (state.order.next(lane), call.mark));
                }
                None => {}
            }
        } else if let Some((stamp, queued)) =
            self.last_global_work.take_if(|(stamp, _)| Some(stamp.lane) != state.lane)
            && !state.order.is_done(stamp)
        {
            found.report(&NPP_STREAM_SWITCH, call.mark, || {
                note("NPP's global stream is switched before anything has waited for the work on the old one")
                    .with(queued, "queued here")
            });
        }
    }
}

impl NppStreams {
    fn check_context(
        &mut self,
        call: &Call,
        context: NppContext,
        state: &State,
        found: &mut Found,
    ) {
        let current = state.current_device(call.mark.tid);
        if *self.cleared.at(call.mark) == Some((context, current)) {
            return;
        }
        let counts = [
            ("nMultiProcessorCount", context.multiprocessors),
            ("nMaxThreadsPerMultiProcessor", context.max_threads_per_multiprocessor),
            ("nMaxThreadsPerBlock", context.max_threads_per_block),
            ("nCudaDevAttrComputeCapabilityMajor", context.compute_capability[0]),
        ];
        let actual = |limit: Limit| Some(limit.read(&state.device(call)?.attributes)? as i64);
        let [major, minor] = context.compute_capability;
        let (severity, problem) = if let Some((field, value)) =
            counts.iter().find(|(_, value)| *value <= 0)
        {
            (Error, format!("is not filled in: `{field}` is {value}"))
        } else if let Some(current) = current.filter(|current| *current as i64 != context.device) {
            (
                Warning,
                format!("is for device {}, but the current device is {current}", context.device),
            )
        } else if let [Some(real_major), Some(real_minor)] = Limit::COMPUTE_CAPABILITY.map(actual)
            && [real_major, real_minor] != [major, minor]
        {
            (
                Warning,
                format!(
                    "says compute capability {major}.{minor}, but the device has {real_major}.{real_minor}"
                ),
            )
        } else if let Some(real) =
            actual(Limit::MULTIPROCESSORS).filter(|real| *real < context.multiprocessors)
        {
            (
                Warning,
                format!(
                    "says {} multiprocessors, but the device has {real}",
                    context.multiprocessors
                ),
            )
        } else {
            *self.cleared.at(call.mark) = Some((context, current));
            return;
        };
        found.report_as(&NPP_STREAM_CONTEXT, severity, call.mark, || {
            with_status(call, format!("the stream context {problem}"))
        });
    }
}
