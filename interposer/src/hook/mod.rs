//! The way of a call: a patched entry, a stub, the thunk, and a record in the thread's ring.

mod call;
mod capture;
mod context;
mod island;
mod lane;
mod pool;
mod quick;
mod relocate;
mod thunk;
pub mod tls;
mod unwind;

pub use context::{attach_to_launcher, current_cause, is_in_call, with_lane};
pub use island::{Island, Refusal, Target, redirect, retarget_calls};
pub use pool::{forget_lanes, prepare};
pub use thunk::Frame;
pub use unwind::forget_rules;

use crate::actions::{Action, Unknown};
use crate::process;
use core::ops::Range;
use gputrace_apis::{
    Api, FunctionId,
    plan::{Check, Plan, Returns, Slot},
};
use gputrace_ring::record::{Header, Kind, PREFIX_WORDS};
use gputrace_ring::{Clock, Filter};
use lane::Origin;
use quick::Quick;

/// Of a stack that `--backtrace` asks for.
const MAX_CALLERS: usize = 96;
/// Passes all argument registers through, and records none.
const UNSEEN: Plan = Plan {
    words: &[],
    reads: &[],
    stack_words: 0,
    uses_float_registers: true,
    result: Returns::Nothing,
    status: Check::None,
    overlap: None,
};

/// All that the thunk knows about one hooked function. A quick call reads only the first line.
#[repr(C, align(64))]
pub struct Hook {
    /// Behaves as the function did before it was patched.
    pub original: usize,
    /// The gate bits that let a call pass through.
    gates: u32,
    stack_words: u8,
    uses_float_registers: bool,
    /// The thread's bits that let a call pass through.
    muted_by: u8,
    /// The thread's bits while the function runs.
    mutes_children: u8,
    /// The `Enter` header at depth zero.
    header: Header,
    origin: Origin,
    quick: Quick,
    pub plan: &'static Plan<'static>,
    /// The code of the library that holds the function.
    pub library: Range<usize>,
    pub api: Api,
    clock: Clock,
    pub action: Action,
    callers: u8,
    /// False where the function is hooked only for its action.
    selected: bool,
    folds_own_calls: bool,
    folds_runtime_callers: bool,
    lendable: Option<(Slot, Option<Slot>)>,
}

impl Hook {
    /// `None` where the function can be left alone.
    pub fn new(function: FunctionId, library: Range<usize>) -> Option<Hook> {
        let filter = &process::session().filter;
        let (api, name) = (gputrace_tables::api(function), gputrace_tables::name(function));
        let (selected, action) = (filter.selects(api, name), Action::of(api, name));
        if !selected && !action.ignores_filter() {
            return None;
        }
        let (plan, callers) = (gputrace_tables::plan(function), callers(filter, api, name));
        let folds_driver =
            !filter.nested && (filter.apis.is_empty() || filter.apis.contains(&Api::Cudart));
        // A runtime function that is left out by name has no hook to fold its driver calls.
        let folds_runtime_callers = api == Api::Cuda && folds_driver && !filter.exclude.is_empty();
        let is_plain = action == Action::None
            && callers == 0
            && !folds_runtime_callers
            && process::session().clock == Clock::Counter;
        let bare = Hook::for_action(api, action, plan, library);
        Some(Hook {
            muted_by: bare.muted_by
                | if api == Api::Cuda && action == Action::None { tls::INSIDE_RUNTIME } else { 0 },
            header: Header::new(Kind::Enter, 0, PREFIX_WORDS + 1 + plan.words.len(), function.0),
            mutes_children: if api == Api::Cudart && folds_driver {
                tls::INSIDE_RUNTIME
            } else {
                0
            },
            quick: if is_plain { Quick::of(plan) } else { Quick::NEVER },
            selected,
            callers,
            folds_own_calls: !filter.nested,
            folds_runtime_callers,
            ..bare
        })
    }

    /// For a function of CUPTI, none of which has arguments on the stack.
    pub fn yielding_cupti() -> Hook {
        Hook::for_action(Api::Cuda, Action::YIELDS_CUPTI, &UNSEEN, 0..0)
    }

    /// The thunk jumps to such a function, so its stack arguments stay where they are.
    pub fn unknown(api: Api, function: Unknown, library: Range<usize>) -> Hook {
        Hook::for_action(api, Action::Unknown(function), &UNSEEN, library)
    }

    fn for_action(
        api: Api,
        action: Action,
        plan: &'static Plan<'static>,
        library: Range<usize>,
    ) -> Hook {
        // Never `RecorderGone`: what an action began, such as hiding a queue's profiling, goes on.
        let gates = if action.ignores_pause() { 0 } else { !0 };
        Hook {
            original: 0,
            gates,
            muted_by: tls::INSIDE_TRACER,
            origin: Origin::new(library.start, api),
            stack_words: plan.stack_words,
            uses_float_registers: plan.uses_float_registers,
            api,
            quick: Quick::NEVER,
            header: Header(0),
            plan,
            library,
            mutes_children: 0,
            clock: process::session().clock,
            action,
            lendable: capture::lendable(plan),
            callers: 0,
            selected: false,
            folds_own_calls: false,
            folds_runtime_callers: false,
        }
    }

    /// The address at which calls of this hook are handled.
    pub fn handler() -> usize {
        thunk::address()
    }
}

/// How many return addresses to record beyond the call's own. Header wrappers and nvcc's launch
/// stubs hide the user's line a few frames up; the cheapest functions have neither.
fn callers(filter: &Filter, api: Api, name: &str) -> u8 {
    const WRAPPED_IN_CUDA: [&str; 9] = [
        "Launch",
        "Malloc",
        "HostAlloc",
        "Texture",
        "Surface",
        "Symbol",
        "cudaFunc",
        "cudaEventCreate",
        "cudaCreateChannelDesc",
    ];
    const WRAPPED_IN_OPENCL: [&str; 3] = ["clEnqueue", "clCreate", "clBuild"];
    match api {
        _ if filter.backtrace.iter().any(|pattern| Filter::matches(pattern, name)) => {
            MAX_CALLERS as u8
        }
        Api::Cudart if WRAPPED_IN_CUDA.iter().any(|part| name.contains(part)) => 4,
        Api::OpenCl if WRAPPED_IN_OPENCL.iter().any(|start| name.starts_with(start)) => 2,
        _ => 0,
    }
}
