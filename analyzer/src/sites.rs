//! Where in the program a call was made.

use crate::Block;
use gputrace_formats::spans::Template;
use serde::Serialize;
use std::fmt;

/// The vendors' inline wrappers and the code that nvcc generates for `<<<>>>`.
const GLUE_FILES: [&str; 8] = [
    "/cuda_runtime.h",
    "/cuda_runtime_api.h",
    "/channel_descriptor.h",
    "/crt/device_functions.h",
    ".stub.c",
    "/CL/opencl.hpp",
    "/CL/cl2.hpp",
    "/CL/cl.hpp",
];
const GLUE_FUNCTIONS: [&str; 4] =
    ["__device_stub_", "__cudaLaunch", "cudaLaunchKernel", "cudaError cuda"];
const INSTALLED_FOLDERS: [&str; 5] =
    ["/usr/include/", "/usr/lib/", "/usr/local/cuda", "/site-packages/", "/dist-packages/"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Location<'a> {
    pub file: Option<&'a str>,
    pub line: Option<u32>,
    pub function: Option<&'a str>,
    pub module: &'a str,
    /// In the module's file. Zero where the line is known, so that one line is one location.
    pub offset: u64,
}

impl Location<'_> {
    pub(crate) fn is_glue(&self) -> bool {
        self.file.is_some_and(|file| GLUE_FILES.iter().any(|glue| file.ends_with(glue)))
            || self
                .function
                .is_some_and(|function| GLUE_FUNCTIONS.iter().any(|glue| function.contains(glue)))
    }

    pub(crate) fn is_users(&self) -> bool {
        self.file.is_some_and(|file| {
            !INSTALLED_FOLDERS
                .iter()
                .any(|folder| file.contains(folder) || self.module.contains(folder))
        })
    }
}

/// `main (app.cu:31)`, or without debug information `main (app+0x11a9)`.
impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let last_part = |path: &str| path.rsplit('/').next().unwrap_or_default().to_owned();
        let place = match (self.file, self.line) {
            (Some(file), Some(line)) => format!("{}:{line}", last_part(file)),
            _ => format!("{}+{:#x}", last_part(self.module), self.offset),
        };
        match self.function {
            Some(function) => write!(f, "{function} ({place})"),
            None => f.write_str(&place),
        }
    }
}

impl<'a> Block<'a> {
    /// The recorded frames, innermost first, inlined ones among them.
    pub fn stack(&self, call: &Template) -> Vec<Location<'a>> {
        let Some(process) = self.member.trace.processes.get(&self.chunk.summary.process) else {
            return Vec::new();
        };
        let sites = call.stack().filter_map(|address| process.sites.get(&address));
        sites
            .flat_map(|site| {
                site.frames.iter().map(|frame| Location {
                    file: frame.file.as_deref(),
                    line: frame.line,
                    function: frame.function.as_deref(),
                    module: &site.module,
                    offset: if frame.line.is_some() { 0 } else { site.offset },
                })
            })
            .collect()
    }

    /// The frame to show for a call: the innermost in the user's own source, or else the
    /// innermost that is not the vendor's glue.
    pub fn location(&self, call: &Template) -> Option<Location<'a>> {
        let stack = self.stack(call);
        if stack.len() < 2 {
            return stack.first().copied();
        }
        // nvcc also makes a host function of the kernel's name, whose line is its definition.
        let kernel = self.kernel(call).map(|kernel| base_name(&kernel.name));
        let is_kernel = |frame: &Location| match (frame.function.map(base_name), kernel) {
            (None, _) => false,
            (name, Some(_)) => name == kernel && stack.iter().any(Location::is_glue),
            // The driver cannot name a kernel that it failed to load, but the stub's name holds it.
            (Some(name), None) => {
                let mangled = format!("{}{name}", name.len());
                let mut functions = stack.iter().filter_map(|frame| frame.function);
                functions.any(|stub| stub.starts_with("__device_stub_") && stub.contains(&mangled))
            }
        };
        let callers = || stack.iter().filter(|frame| !frame.is_glue() && !is_kernel(frame));
        callers().find(|frame| frame.is_users()).or(callers().next()).or(stack.first()).copied()
    }
}

/// `scale` of `void math::scale<float>(float*)`: debug information and symbols spell the rest differently.
pub fn base_name(function: &str) -> &str {
    let function = match function.split_once("(anonymous namespace)::") {
        Some((before, after)) if !before.contains(['<', '(']) => after,
        _ => function,
    };
    function
        .split(['<', '('])
        .next()
        .unwrap_or_default()
        .rsplit([':', ' '])
        .next()
        .unwrap_or_default()
}

/// `math::Vector::scale` of `void math::Vector<float>::scale(float) const`.
pub fn without_types(function: &str) -> String {
    let function = function.replace("(anonymous namespace)::", "");
    let (mut name, mut depth) = (String::new(), 0u32);
    for letter in function.split(" [").next().unwrap_or_default().chars() {
        let is_operator = name.trim_end_matches(['<', '>', '(', '-', '=']).ends_with("operator");
        match letter {
            '<' | '>' | '(' | ')'
                if depth == 0 && is_operator && (letter != '(' || name.ends_with('r')) =>
            {
                name.push(letter)
            }
            '<' | '(' => depth += 1,
            '>' | ')' => depth = depth.saturating_sub(1),
            _ if depth == 0 => name.push(letter),
            _ => {}
        }
    }
    let name = name.replace(" const", "");
    let start = name.split("operator").next().and_then(|head| head.rfind(' '));
    name[start.map_or(0, |space| space + 1)..].into()
}

/// `math::scale<float>` of `void math::scale<float>(float*)`.
pub fn without_parameters(function: &str) -> &str {
    let function = function.strip_prefix("void ").unwrap_or(function);
    let mut open = 0;
    let opening = function.bytes().rposition(|byte| {
        open += i64::from(byte == b')') - i64::from(byte == b'(');
        open == 0
    });
    match opening {
        Some(at @ 1..) if function.ends_with(')') => &function[..at],
        _ => function,
    }
}

#[test]
fn names_lose_their_types() {
    let names = [
        ("main", "main"),
        (
            "void math::Vector<pair<int, int> >::scale(void (*)(int)) const [clone .isra.0]",
            "math::Vector::scale",
        ),
        (
            "int (anonymous namespace)::f<2>(int)::{lambda(int)#1}::operator()(int) const",
            "f::{lambda#1}::operator()",
        ),
        ("Stream::operator<<(int)", "Stream::operator<<"),
        ("Buffer<float>::operator float*() const", "Buffer::operator float*"),
    ];
    names.iter().for_each(|(name, short)| assert_eq!(without_types(name), *short));
}
