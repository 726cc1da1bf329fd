//! A call as the state and the rules see it.

use super::signature::KernelWord;
use crate::Member;
use crate::effects::{Effect, Meaning};
use gputrace_apis::{Api, Function};
use gputrace_formats::Kernel;
use gputrace_formats::spans::{Outcome, Spans, Template};

/// Statuses that report a fault of earlier work, after which the context is lost.
const FAULTS: [&str; 11] = [
    "illegaladdress",
    "launchfailure",
    "launchfailed",
    "launchtimeout",
    "assert",
    "hardwarestackerror",
    "illegalinstruction",
    "misalignedaddress",
    "invalidaddressspace",
    "invalidpc",
    "eccuncorrectable",
];

/// Enough of a call to point at it later.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mark {
    /// Numbers the process's [`super::Origin`]s from zero.
    pub origin: u32,
    pub tid: u32,
    pub start_ns: u64,
}

/// When something was created, and when it was freed.
#[derive(Clone, Copy)]
pub struct Life {
    pub created_ns: u64,
    pub freed_ns: u64,
}

impl Life {
    pub fn between(created: Mark, freed: Mark) -> Life {
        Life { created_ns: created.start_ns, freed_ns: freed.start_ns }
    }
}

/// A call but for its times. All the calls of a pattern take turns in one.
pub struct Shape<'a> {
    pub function: &'a Function,
    pub meaning: Meaning,
    pub outcome: Outcome,
    pub origin: u32,
    pub tid: u32,
    /// Made by a CUDA or NPP function, which answers for it.
    pub is_inner: bool,
    pub failure: Option<Box<Failure>>,
    pub kernel: Option<&'a Kernel>,
    /// A CUDA launch's eight-byte arguments.
    pub words: Box<[KernelWord]>,
}

pub struct Failure {
    pub name: String,
    /// The name without its prefix, case and underscores, which the runtime and driver share.
    pub key: String,
}

impl Shape<'_> {
    pub fn api(&self) -> Api {
        self.function.api
    }

    pub fn effect(&self) -> &Effect {
        &self.meaning.effect
    }

    pub fn failed_with(&self, keys: &[&str]) -> bool {
        self.failure.as_ref().is_some_and(|failure| keys.contains(&failure.key.as_str()))
    }

    pub fn status_name(&self) -> &str {
        self.failure.as_ref().map_or("success", |failure| &failure.name)
    }

    /// The end of a message: a success is the surprise, and a status is what the user has seen.
    pub fn outcome_text(&self) -> String {
        match self.outcome {
            Outcome::Returned => {
                format!("; {} returned {}", self.function.name, self.status_name())
            }
            _ => format!("; {} never returned", self.function.name),
        }
    }

    pub fn reports_fault(&self) -> bool {
        self.api() != Api::OpenCl && self.failed_with(&FAULTS)
    }

    /// Whether it gives the device something to do.
    pub fn is_work(&self) -> bool {
        use Effect::*;
        matches!(
            self.effect(),
            Copy(_) | Fill { .. } | Launch(_) | LaunchGraph(_) | Npp(_) | Map(_)
        )
    }

    /// Whether it only asks, as a program does to see what there is.
    pub fn is_probe(&self) -> bool {
        let asks = ["Get", "Query", "Can", "Occupancy", "Is", "Peek", "cuInit", "Unload"];
        match self.effect() {
            Effect::Query(_)
            | Effect::Poll { .. }
            | Effect::ReadTimes(_)
            | Effect::NppScratch { .. } => true,
            Effect::None => asks.iter().any(|word| self.function.name.contains(word)),
            _ => false,
        }
    }

    /// The type of an OpenCL kernel's parameter. Empty where the driver does not tell.
    pub fn declared_type(&self, index: usize) -> &str {
        self.kernel.and_then(|kernel| kernel.params.get(index)).map_or("", |param| &param.type_name)
    }

    pub fn kernel_title(&self) -> String {
        match self.kernel {
            Some(kernel) => format!("kernel `{}`", crate::sites::base_name(&kernel.name)),
            None => "the kernel".into(),
        }
    }
}

pub struct Call<'c, 'a> {
    pub shape: &'c Shape<'a>,
    pub mark: Mark,
    pub duration_ns: u64,
    pub member: &'a Member,
    pub spans: &'c Spans,
    pub template: u32,
}

impl<'a> std::ops::Deref for Call<'_, 'a> {
    type Target = Shape<'a>;

    fn deref(&self) -> &Shape<'a> {
        self.shape
    }
}

impl Call<'_, '_> {
    pub fn template(&self) -> Template<'_> {
        self.spans.template(self.template)
    }

    pub fn end_ns(&self) -> u64 {
        self.mark.start_ns + self.duration_ns
    }

    pub fn name(&self) -> &str {
        &self.function.name
    }
}

/// A value for each place that calls are made from.
#[derive(Default)]
pub struct PerOrigin<T>(Vec<T>);

impl<T: Default> PerOrigin<T> {
    pub fn at(&mut self, mark: Mark) -> &mut T {
        let index = mark.origin as usize;
        if index >= self.0.len() {
            self.0.resize_with(index + 1, T::default);
        }
        &mut self.0[index]
    }

    pub fn get(&self, mark: Mark) -> Option<&T> {
        self.0.get(mark.origin as usize)
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter()
    }
}
