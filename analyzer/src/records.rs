//! All of a span but its times, under the names that `dump` and the exports give it.

use crate::{Block, KernelArgument, Location};
use gputrace_apis::{Api, Fields, Value};
use gputrace_formats::spans::{Outcome, Template};
use gputrace_formats::work::{RangeKind, WorkKind};
use gputrace_formats::{Filter, Named};
use serde::{Serialize, Serializer};
use std::borrow::Cow;

#[derive(Clone, Copy, Serialize)]
pub struct Origin<'a> {
    /// Only where several traces are read together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rank: Option<u32>,
    pub pid: u32,
    pub tid: u32,
}

#[derive(Serialize)]
pub struct CallRecord<'a, 't> {
    /// These two, `result` and `args` are lacking where the function's definition is damaged.
    pub name: Option<&'a str>,
    pub api: Option<Api>,
    #[serde(flatten)]
    pub origin: Origin<'a>,
    pub depth: u8,
    #[serde(serialize_with = "in_hex")]
    pub return_address: u64,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unwound: bool,
    pub result: Value<'a>,
    pub args: Option<Fields<'a>>,
    pub site: Option<Location<'a>>,
    /// Only for the calls that `--backtrace` chose.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stack: Vec<Location<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kernel: Option<&'a str>,
    /// CUDA's. OpenCL's depend on earlier calls: see [`crate::Query::log`].
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kernel_args: Vec<KernelArgument<'t>>,
}

#[derive(Serialize)]
pub struct RangeRecord<'a> {
    pub name: Cow<'a, str>,
    pub kind: Option<RangeKind>,
    #[serde(flatten)]
    pub origin: Origin<'a>,
    pub depth: u8,
}

#[derive(Serialize)]
pub struct WorkRecord<'a> {
    pub kind: WorkKind,
    pub name: Cow<'a, str>,
    pub api: Api,
    #[serde(flatten)]
    pub origin: Origin<'a>,
    pub device: u64,
    pub stream: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stream_name: Option<&'a str>,
    pub bytes: u64,
    pub site: Option<Location<'a>>,
}

fn in_hex<S: Serializer>(address: &u64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{address:#x}"))
}

/// As users see it: CUDA numbers its devices and streams, and OpenCL has handles.
pub fn show_id(api: Api, id: u64) -> String {
    match api {
        Api::OpenCl => format!("{id:#x}"),
        _ => id.to_string(),
    }
}

impl WorkRecord<'_> {
    /// The stream, and for CUDA its device too.
    pub fn place(&self) -> String {
        match self.api {
            Api::OpenCl => self.stream_title(),
            _ => format!("device {}, {}", self.device, self.stream_title()),
        }
    }

    /// `stream 7`, `stream 7 (loader)` or `queue 0x55d0`.
    pub fn stream_title(&self) -> String {
        let noun = if self.api == Api::OpenCl { "queue" } else { "stream" };
        let name = self.stream_name.map(|name| format!(" ({name})"));
        format!("{noun} {}{}", show_id(self.api, self.stream), name.unwrap_or_default())
    }
}

impl<'a> Block<'a> {
    fn origin(&self, span: &Template) -> Origin<'a> {
        Origin {
            host: self.member.has_company.then(|| self.member.host()),
            rank: self.member.rank(),
            pid: self.pid(),
            tid: span.key.tid,
        }
    }

    pub fn call_record<'t>(&self, call: &Template<'t>) -> CallRecord<'a, 't> {
        let (function, decoded) = self.member.decode(call).unzip();
        let (args, result) = decoded.map(|call| (call.args, call.result)).unzip();
        let (name, run) = (function.map(|function| function.name.as_str()), &self.member.trace.run);
        let mut backtraced = run.iter().flat_map(|run| &run.filter.backtrace);
        let has_stack =
            backtraced.any(|pattern| Filter::matches(pattern, name.unwrap_or_default()));
        CallRecord {
            name,
            api: function.map(|function| function.api),
            origin: self.origin(call),
            depth: call.key.depth,
            return_address: call.site,
            unwound: call.key.outcome == Outcome::Unwound,
            result: result.unwrap_or(Value::Absent),
            args,
            site: self.location(call),
            stack: if has_stack { self.stack(call) } else { Vec::new() },
            kernel: self.kernel(call).map(|kernel| kernel.name.as_str()),
            kernel_args: self.member.kernel_arguments(call),
        }
    }

    pub fn range_record(&self, range: &Template) -> RangeRecord<'a> {
        RangeRecord {
            name: self.name(range),
            kind: RangeKind::from_subject(range.key.subject),
            origin: self.origin(range),
            depth: range.key.depth,
        }
    }

    pub fn work_record(&self, span: &Template) -> Option<WorkRecord<'a>> {
        let work = self.work(span)?;
        Some(WorkRecord {
            kind: work.kind,
            name: self.name(span),
            api: work.api,
            origin: self.origin(span),
            device: work.device,
            stream: work.stream,
            stream_name: self.given_name(Named::Stream, work.stream),
            bytes: work.bytes,
            site: self.location(span),
        })
    }
}
