//! What a span of any track is: its name, its kernel, its stream and whether it failed.

use crate::{Block, Member};
use gputrace_apis::{Function, FunctionId, Value};
use gputrace_formats::spans::{Template, Track};
use gputrace_formats::work::{self, DeviceWork};
use gputrace_formats::{Device, Fact, Kernel, Named, TracedProcess};
use std::borrow::Cow;

pub const UNKNOWN_FUNCTION: &str = "(unknown function)";
const STREAM_HANDLES: [&str; 3] = ["cudaStream_t", "CUstream", "cl_command_queue"];

impl Member {
    pub fn rank(&self) -> Option<u32> {
        self.trace.run.as_ref()?.rank
    }

    pub fn host(&self) -> &str {
        self.trace.run.as_ref().map_or("", |run| &run.host)
    }
}

impl PartialEq for Block<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.chunk, other.chunk)
    }
}

impl<'a> Block<'a> {
    pub fn track(&self) -> Track {
        self.chunk.summary.track
    }

    pub fn end_ns(&self) -> u64 {
        self.member.offset_ns + self.chunk.summary.end_ns
    }

    pub fn process(&self) -> Option<&'a TracedProcess> {
        self.member.trace.processes.get(&self.chunk.summary.process)
    }

    /// Tells apart the processes of a set.
    pub fn process_key(&self) -> (usize, u32) {
        (self.member.index, self.chunk.summary.process.0)
    }

    pub fn is_of_process(&self, other: Block) -> bool {
        self.process_key() == other.process_key()
    }

    /// `None` for what is not a call.
    pub fn function(&self, span: &Template) -> Option<&'a Function> {
        (self.track() == Track::Calls).then(|| self.member.function(span))?
    }

    /// The ids of the functions of this kind that, by its summary, the chunk holds calls to.
    pub fn subjects_where(&self, is_wanted: impl Fn(&Function) -> bool) -> Vec<u32> {
        let (subjects, functions) =
            (&self.chunk.summary.subjects, &self.member.trace.catalog.functions);
        let is_wanted = |id: &u32| {
            self.track() == Track::Calls && functions.get(&FunctionId(*id)).is_some_and(&is_wanted)
        };
        subjects.iter().map(|totals| totals.subject).filter(is_wanted).collect()
    }

    pub fn calls_any(&self, is_wanted: impl Fn(&Function) -> bool) -> bool {
        !self.subjects_where(is_wanted).is_empty()
    }

    /// `None` for what is not device work.
    pub fn work(&self, span: &Template) -> Option<DeviceWork> {
        (self.track() == Track::Device).then(|| DeviceWork::from_words(span.payload))?
    }

    /// The kernel that a call launches, or that device work runs.
    pub fn kernel(&self, span: &Template) -> Option<&'a Kernel> {
        match self.work(span) {
            Some(work) if work.kind == work::WorkKind::Kernel => {
                self.member.trace.kernels.get(&work.kernel)
            }
            Some(_) => None,
            None => self.member.kernel(span),
        }
    }

    /// A call's function, a range's name, or device work's kernel or kind.
    pub fn name(&self, span: &Template) -> Cow<'a, str> {
        match self.track() {
            Track::Calls => {
                self.function(span).map_or(UNKNOWN_FUNCTION, |function| &function.name).into()
            }
            Track::Ranges => work::unpack_name(span.payload).into(),
            Track::Device => match self.kernel(span) {
                Some(kernel) => kernel.name.as_str().into(),
                None => self.work(span).map_or("(unknown work)", |work| work.kind.title()).into(),
            },
        }
    }

    pub fn failed(&self, span: &Template) -> bool {
        span.status() != 0
            && self.function(span).is_some_and(|function| function.is_failure(span.status()))
    }

    /// The handle that a call is given or makes, or the stream that device work ran on.
    pub fn stream(&self, span: &Template) -> Option<u64> {
        if self.track() != Track::Calls {
            return Some(self.work(span)?.stream);
        }
        let (_, call) = self.member.decode(span)?;
        call.args.iter().map(|(_, value)| value).chain([&call.result]).find_map(stream_in)
    }

    pub fn given_name(&self, what: Named, number: u64) -> Option<&'a str> {
        self.member.given_name(self.chunk.summary.process, what, number)
    }

    pub fn device(&self, work: &DeviceWork) -> Option<&'a Device> {
        self.process()?.facts.iter().find_map(|fact| match fact {
            Fact::Device(device) if (device.api, device.id) == (work.api, work.device) => {
                Some(device)
            }
            _ => None,
        })
    }
}

fn stream_in(value: &Value) -> Option<u64> {
    match value {
        Value::Handle { value, kind } => STREAM_HANDLES.contains(kind).then_some(*value),
        Value::Struct(fields) => fields.iter().find_map(|(_, value)| stream_in(value)),
        _ => None,
    }
}
