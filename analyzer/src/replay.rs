//! The arguments of OpenCL launches, found by replaying the `clSetKernelArg` calls before them.

use crate::Block;
use crate::effects::{Argument, Detail, Effect, Interpreter};
use gputrace_apis::{Function, Value};
use gputrace_formats::KernelParam;
use gputrace_formats::spans::{Spans, Template};
use rustc_hash::FxHashMap;

/// Far more than any device allows.
const MAX_ARGUMENTS: usize = 4096;

/// What a call does to kernels' arguments.
pub enum Step {
    Set {
        kernel: u64,
        index: usize,
        value: Value<'static>,
    },
    /// A new kernel may have the handle of an old one.
    Create {
        kernels: Vec<u64>,
        copy_of: Option<u64>,
    },
    Launch {
        kernel: u64,
        id: Option<u64>,
    },
}

/// `value` is `Absent` if the trace lacks the call that set it.
pub struct SetArgument<'a> {
    /// Empty unless the driver tells.
    pub name: &'a str,
    pub value: Value<'static>,
}

pub fn launches(function: &Function) -> bool {
    matches!(function.name.as_str(), "clEnqueueNDRangeKernel" | "clEnqueueTask")
}

pub fn changes_arguments(function: &Function) -> bool {
    ["clSetKernelArg", "clCreateKernel", "clCloneKernel"]
        .iter()
        .any(|start| function.name.starts_with(start))
}

/// One for each template. Those that are not used get none.
pub fn steps(block: Block, spans: &Spans, is_used: &[bool]) -> Vec<Option<Box<Step>>> {
    let mut interpreter = Interpreter::new(block.member);
    let mut step = |call: Template| {
        let function = block.function(&call)?;
        let takes_effect = changes_arguments(function) && call.returned() && !block.failed(&call);
        match (takes_effect || launches(function)).then(|| interpreter.meaning(&call))?.effect {
            Effect::Launch(launch) => Some(Step::Launch {
                kernel: launch.function,
                id: call.launch().map(|launch| launch.kernel),
            }),
            Effect::Create(creation) => {
                let copy_of =
                    if let Detail::CloneOf(kernel) = creation.detail { Some(kernel) } else { None };
                Some(Step::Create { kernels: creation.handles, copy_of })
            }
            Effect::SetArgument { kernel, index, value } => {
                let index = usize::try_from(index).ok().filter(|index| *index < MAX_ARGUMENTS)?;
                Some(Step::Set { kernel, index, value: value_of(block, &call, value) })
            }
            _ => None,
        }
    };
    let templates = spans.templates().zip(is_used);
    templates.map(|(call, is_used)| is_used.then(|| step(call))?.map(Box::new)).collect()
}

fn value_of(block: Block, call: &Template, argument: Argument) -> Value<'static> {
    match argument {
        Argument::Word(word) | Argument::Pointer(word) => {
            Value::Bytes { bytes: word.to_le_bytes().into(), cut: false }
        }
        Argument::LocalBytes(bytes) => {
            Value::Struct(gputrace_apis::Fields(vec![("local_bytes", Value::Unsigned(bytes))]))
        }
        Argument::Other => {
            let mut args = block.member.decode(call).into_iter().flat_map(|(_, call)| call.args.0);
            match args.find(|(name, _)| *name == "arg_value") {
                Some((_, Value::Bytes { bytes, cut })) => Value::Bytes { bytes, cut },
                _ => Value::Absent,
            }
        }
    }
}

/// Bytes as the number that they are, where the kernel's parameter has a known type.
fn typed(value: &Value<'static>, param: Option<&KernelParam>) -> Value<'static> {
    let (Value::Bytes { bytes, .. }, Some(word), Some(param)) = (value, value.as_u64(), param)
    else {
        return value.clone();
    };
    match (param.type_name.trim_start_matches("const "), bytes.len()) {
        ("float", 4) => Value::F32(f32::from_bits(word as u32)),
        ("double", 8) => Value::F64(f64::from_bits(word)),
        ("char" | "short" | "int" | "long", size) => {
            Value::Signed((word << (64 - 8 * size)) as i64 >> (64 - 8 * size))
        }
        ("ulong", _) => Value::Unsigned(word),
        _ => value.clone(),
    }
}

#[derive(Default)]
pub struct Replay(FxHashMap<((usize, u32), u64), Vec<Value<'static>>>);

impl Replay {
    pub fn apply(&mut self, block: Block, step: &Step) {
        let process = block.process_key();
        match step {
            Step::Set { kernel, index, value } => {
                let values = self.0.entry((process, *kernel)).or_default();
                values.resize(values.len().max(index + 1), Value::Absent);
                values[*index] = value.clone();
            }
            Step::Create { kernels, copy_of } => {
                let values = copy_of
                    .and_then(|kernel| self.0.get(&(process, kernel)))
                    .cloned()
                    .unwrap_or_default();
                self.0.extend(kernels.iter().map(|kernel| ((process, *kernel), values.clone())));
            }
            Step::Launch { .. } => {}
        }
    }

    /// Leaves `arguments` as it is unless `step` is a launch.
    pub fn arguments<'a>(
        &self,
        block: Block<'a>,
        step: &Step,
        arguments: &mut Vec<SetArgument<'a>>,
    ) {
        let Step::Launch { kernel, id } = step else {
            return;
        };
        let values = self.0.get(&(block.process_key(), *kernel)).map_or(&[][..], Vec::as_slice);
        let described = id.and_then(|id| block.member.trace.kernels.get(&id));
        let params = described.map_or(&[][..], |kernel| &kernel.params);
        arguments.extend((0..values.len().max(params.len()).min(MAX_ARGUMENTS)).map(|index| {
            SetArgument {
                name: params.get(index).map_or("", |param| &param.name),
                value: typed(values.get(index).unwrap_or(&Value::Absent), params.get(index)),
            }
        }));
    }
}

/// `factor=1.5`, or only the value.
impl std::fmt::Display for SetArgument<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        if !self.name.is_empty() {
            write!(f, "{}=", self.name.escape_debug())?;
        }
        self.value.fmt(f)
    }
}
