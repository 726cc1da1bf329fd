//! The kernel that a call launched, and its arguments.

use crate::Member;
use gputrace_apis::Function;
use gputrace_formats::Kernel;
use gputrace_formats::attachment::MAX_ARGUMENT_BYTES;
use gputrace_formats::spans::Template;
use serde::{Serialize, Serializer};
use std::fmt;

/// The driver gives sizes, not types, so this may as well be a pointer as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KernelArgument<'a> {
    pub bytes: usize,
    /// Little-endian, and at most `MAX_ARGUMENT_BYTES`.
    pub words: &'a [u64],
}

/// Whether calls to it can carry a kernel, which a chunk's summary does not say.
pub(crate) fn may_launch(function: &Function) -> bool {
    ["Launch", "Kernel", "EnqueueTask"].iter().any(|word| function.name.contains(word))
}

impl Member {
    pub fn kernel(&self, call: &Template) -> Option<&Kernel> {
        self.trace.kernels.get(&call.launch()?.kernel)
    }

    /// Of a CUDA launch. OpenCL's are in the `clSetKernelArg` calls before it.
    pub fn kernel_arguments<'a>(&self, call: &Template<'a>) -> Vec<KernelArgument<'a>> {
        let mut rest = call.launch().map_or(&[][..], |launch| launch.arguments);
        let sizes = self
            .kernel(call)
            .into_iter()
            .flat_map(|kernel| &kernel.params)
            .map(|param| param.bytes as usize);
        let take = |bytes: usize| {
            Some(KernelArgument {
                bytes,
                words: rest.split_off(..bytes.min(MAX_ARGUMENT_BYTES).div_ceil(8).max(1))?,
            })
        };
        sizes.map_while(take).collect()
    }
}

/// Up to four bytes as a number, eight as an address, more as their words.
impl fmt::Display for KernelArgument<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.words {
            [word] if self.bytes <= 4 => write!(f, "{word}"),
            [word] => write!(f, "{word:#x}"),
            words => {
                let words: Vec<_> = words.iter().map(|word| format!("{word:#x}")).collect();
                write!(
                    f,
                    "{{{}{}}}",
                    words.join(", "),
                    if self.bytes > MAX_ARGUMENT_BYTES { ", ..." } else { "" }
                )
            }
        }
    }
}

impl Serialize for KernelArgument<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.words {
            [word] if self.bytes <= 4 => serializer.serialize_u64(*word),
            _ => serializer.collect_str(self),
        }
    }
}
