//! The way of a call: a patched entry, a stub, the thunk, and a record in the thread's ring.

mod call;
mod capture;
mod island;
mod lane;
mod pool;
mod relocate;
mod thunk;
pub mod tls;

pub use island::{Island, Refusal, Target, redirect, retarget_calls};
pub use pool::{forget_lanes, prepare};
pub use thunk::Frame;

use crate::actions::Action;
use core::ops::Range;
use gputrace_apis::{
    Api, FunctionId,
    plan::{Plan, Slot},
};
use gputrace_ring::Gate;
use gputrace_ring::record::{Header, Kind, PREFIX_WORDS};

/// All that the thunk knows about one hooked function.
#[repr(C)]
pub struct Hook {
    /// Behaves as the function did before it was patched.
    pub original: usize,
    /// The gate and thread bits that let a call pass through.
    mute: u32,
    stack_words: u8,
    uses_float_registers: bool,
    pub api: Api,
    pub action: Action,
    /// The `Enter` header at depth zero.
    header: Header,
    plan: &'static Plan<'static>,
    /// The code of the library that holds the function.
    pub library: Range<usize>,
    /// The thread's bits while the function runs.
    mutes_children: u32,
    /// False where the function is hooked only for its action.
    selected: bool,
    folds_own_calls: bool,
    lendable: Option<(Slot, Option<Slot>)>,
}

impl Hook {
    /// `None` where the function can be left alone.
    pub fn new(function: FunctionId, library: Range<usize>) -> Option<Hook> {
        let filter = &crate::process::session().filter;
        let (api, name) = (
            gputrace_tables::api(function),
            gputrace_tables::name(function),
        );
        let (selected, action) = (filter.selects(api, name), Action::of(api, name));
        if !selected && !action.is_essential() {
            return None;
        }
        let plan = gputrace_tables::plan(function);
        let gates = if action.is_essential() {
            Gate::RecorderGone as u32
        } else {
            tls::GATES
        };
        let foldable = if api == Api::Cuda && !action.is_essential() {
            tls::INSIDE_RUNTIME
        } else {
            0
        };
        Some(Hook {
            original: 0,
            mute: gates | foldable | tls::INSIDE_TRACER,
            stack_words: plan.stack_words,
            uses_float_registers: plan.uses_float_registers,
            api,
            action,
            header: Header::new(
                Kind::Enter,
                0,
                PREFIX_WORDS + 1 + plan.words.len(),
                function.0,
            ),
            plan,
            library,
            mutes_children: if api == Api::Cudart && !filter.nested {
                tls::INSIDE_RUNTIME
            } else {
                0
            },
            selected,
            folds_own_calls: !filter.nested,
            lendable: capture::lendable(plan),
        })
    }

    /// The address at which calls of this hook are handled.
    pub fn handler() -> usize {
        thunk::address()
    }
}
