//! What a call does, in the same terms for every API. Start at [`Block::meanings`].

mod args;
mod cuda;
mod cuda_copies;
mod cuda_memory;
mod cuda_textures;
mod effect;
mod identities;
mod memory;
mod npp;
mod npp_operands;
mod opencl;
mod opencl_memory;

pub use args::base_name;
pub use effect::*;
pub use memory::*;
pub use npp::{NppCall, NppContext, NppSize};
pub use npp_operands::{Operand, Rows};

use crate::{Block, Member};
use args::{Args, Reader};
use gputrace_apis::{Api, Function, FunctionId};
use gputrace_formats::spans::{Spans, Template};
use rustc_hash::FxHashMap;

/// Where work is queued.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Queue {
    /// CUDA's default stream, which waits for the blocking streams and they for it.
    Legacy,
    /// The calling thread's own default stream.
    PerThread,
    Stream(u64),
    /// Whichever stream `nppSetStream` last chose.
    NppGlobal,
    OpenCl(u64),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Meaning {
    /// What the call was asked to do. If it failed, what it would have written is zero.
    pub effect: Effect,
    pub succeeded: bool,
    pub queue: Option<Queue>,
    /// A copy, fill, map or free in its synchronous form.
    pub is_blocking: bool,
    /// The events that an OpenCL command waits for.
    pub waits_for: Box<[u64]>,
    /// The event that an OpenCL command created.
    pub event: Option<u64>,
}

/// Works out meanings, remembering which functions have one.
pub struct Interpreter<'a> {
    member: &'a Member,
    functions: FxHashMap<FunctionId, Option<(&'a Function, Option<Reader>)>>,
}

impl<'a> Interpreter<'a> {
    pub fn new(member: &'a Member) -> Self {
        Interpreter { member, functions: FxHashMap::default() }
    }

    /// Each effect is told once: what a CUDA or NPP call does through other calls is its own, and
    /// they have none. The exception is the kernels that an NPP function launches.
    pub fn meaning(&mut self, call: &Template) -> Meaning {
        let is_wanted = |function: &Function| {
            call.key.depth == 0 || function.api == Api::OpenCl || call.launch().is_some()
        };
        self.read(call, is_wanted)
    }

    /// The meaning whether or not another call made this one.
    pub fn own_meaning(&mut self, call: &Template) -> Meaning {
        self.read(call, |_| true)
    }

    fn read(&mut self, call: &Template, is_wanted: impl Fn(&Function) -> bool) -> Meaning {
        let known = self.functions.entry(call.function()).or_insert_with(|| {
            let function = self.member.function(call)?;
            Some((function, reader(function)))
        });
        let Some((function, reader)) = *known else {
            return Meaning::default();
        };
        let mut meaning = Meaning {
            succeeded: call.returned() && !function.is_failure(call.status()),
            ..Meaning::default()
        };
        if let Some(reader) = reader.filter(|_| is_wanted(function)) {
            let args = Args::new(self.member, function, call);
            meaning.effect = reader(&args).unwrap_or_default();
            match function.api {
                Api::Cudart | Api::Cuda => cuda::place(&args, &mut meaning),
                Api::Npp => npp::place(&args, &mut meaning),
                Api::OpenCl => opencl::place(&args, &mut meaning),
            }
        }
        meaning
    }
}

fn reader(function: &Function) -> Option<Reader> {
    let name = base_name(&function.name);
    match function.api {
        Api::Cudart | Api::Cuda => cuda::reader(name)
            .or_else(|| cuda_memory::reader(name))
            .or_else(|| cuda_copies::reader(name))
            .or_else(|| cuda_textures::reader(name)),
        Api::Npp => npp::reader(name),
        Api::OpenCl => opencl_memory::reader(name).or_else(|| opencl::reader(name)),
    }
}

impl Block<'_> {
    /// One for each template of a chunk of calls; a span's `template` is the index.
    pub fn meanings(&self, spans: &Spans) -> Vec<Meaning> {
        let mut interpreter = Interpreter::new(self.member);
        spans.templates().map(|call| interpreter.meaning(&call)).collect()
    }
}
