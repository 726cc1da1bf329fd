//! OpenCL's objects, kernels and events.

use super::args::{Args, Named, Reader, create, word};
use super::{
    Argument, Creation, Detail, Effect, Launch, Meaning, Object, ObjectKind as Kind, Query, Queue,
    Scope,
};
use gputrace_apis::Value;

const OUT_OF_ORDER: u64 = 1;

pub fn reader(name: &str) -> Option<Reader> {
    Some(match name {
        "clEnqueueNDRangeKernel" | "clEnqueueTask" => |call| {
            Some(Effect::Launch(Box::new(Launch {
                function: call.number("kernel")?,
                grid: call.triple("global_work_size", 1).unwrap_or([1; 3]),
                block: call.triple("local_work_size", 1),
                shared_bytes: 0,
            })))
        },
        "clFinish" => |_| Some(Effect::Synchronize(Scope::Queue)),
        "clWaitForEvents" => {
            |call| Some(Effect::Synchronize(Scope::Events(call.words("event_list").into())))
        }
        "clSetEventCallback" => |call| Some(Effect::Callback(call.first())),
        "clGetEventProfilingInfo" => |call| Some(Effect::ReadTimes([None, Some(call.first())])),
        "clGetEventInfo"
        | "clGetCommandQueueInfo"
        | "clGetMemObjectInfo"
        | "clGetImageInfo"
        | "clGetKernelInfo"
        | "clGetProgramInfo"
        | "clGetSamplerInfo" => information,

        "clCreateContext" | "clCreateContextFromType" => {
            |call| create(Kind::ClContext, call.result(), Detail::None)
        }
        "clCreateCommandQueue" | "clCreateCommandQueueWithProperties" => queue,
        "clCreateSampler" | "clCreateSamplerWithProperties" => {
            |call| create(Kind::ClSampler, call.result(), Detail::None)
        }
        "clCreateUserEvent" | "clCreateEventFromGLsync" | "clCreateEventFromEGLSync" => {
            |call| create(Kind::ClEvent, call.result(), Detail::ForeignEvent)
        }
        "clCreateKernel" => {
            |call| create(Kind::ClKernel, call.result(), Detail::Kernel { program: call.first() })
        }
        "clCloneKernel" => {
            |call| create(Kind::ClKernel, call.result(), Detail::CloneOf(call.first()))
        }
        "clCreateKernelsInProgram" => |call| {
            let mut handles = call.words("kernels");
            handles.retain(|handle| *handle != 0);
            Some(Effect::Create(Box::new(Creation {
                kind: Kind::ClKernel,
                handles,
                detail: Detail::Kernel { program: call.first() },
            })))
        },
        name if name.starts_with("clCreateProgram") || name == "clLinkProgram" => |call| {
            create(
                Kind::ClProgram,
                call.result(),
                Detail::Program { lengths: call.words("lengths") },
            )
        },
        "clBuildProgram" | "clCompileProgram" => {
            |call| Some(Effect::Build { program: call.first() })
        }
        "clSetKernelArg" | "clSetKernelArgSVMPointer" | "clSetKernelArgMemPointerINTEL" => argument,
        name if name.strip_prefix("clRetain").and_then(kind_named).is_some() => |call| {
            Some(Effect::Retain(call.object(kind_named(call.name().strip_prefix("clRetain")?)?)))
        },
        name if name.strip_prefix("clRelease").and_then(kind_named).is_some() => |call| {
            Some(Effect::Release(call.object(kind_named(call.name().strip_prefix("clRelease")?)?)))
        },
        name if name.starts_with("clEnqueue") => |_| Some(Effect::Enqueue),
        _ => return None,
    })
}

/// By the end of a function's name, or by a type's.
fn kind_named(name: &str) -> Option<Kind> {
    Some(match name {
        "Context" | "cl_context" => Kind::ClContext,
        "CommandQueue" | "cl_command_queue" => Kind::ClQueue,
        "MemObject" | "cl_mem" => Kind::ClMemory,
        "Program" | "cl_program" => Kind::ClProgram,
        "Kernel" => Kind::ClKernel,
        "Event" => Kind::ClEvent,
        "Sampler" => Kind::ClSampler,
        _ => return None,
    })
}

fn information(call: &Args) -> Option<Effect> {
    match (call.get("param_name")?.as_str()?, call.get("param_value")?) {
        ("CL_EVENT_COMMAND_EXECUTION_STATUS", status) => Some(Effect::Poll {
            scope: Scope::Events([call.first()].into()),
            is_done: status.as_i64().is_some_and(|status| status <= 0),
        }),
        (_, &Value::Handle { value, kind }) => {
            Some(Effect::Query(Query::Handle(Object { kind: kind_named(kind)?, handle: value })))
        }
        _ => None,
    }
}

fn queue(call: &Args) -> Option<Effect> {
    let properties = call.get("properties")?;
    let is_flags = |property: &&Value| {
        property.field("key").and_then(Value::as_str) == Some("CL_QUEUE_PROPERTIES")
    };
    let listed = properties.items().iter().find(is_flags).map(|property| property.word("value"));
    let detail = Detail::Queue {
        device: call.word("device"),
        is_in_order: listed.unwrap_or(word(properties)) & OUT_OF_ORDER == 0,
    };
    create(Kind::ClQueue, call.result(), detail)
}

fn argument(call: &Args) -> Option<Effect> {
    let value = match (call.number("arg_size"), call.get("arg_value")?) {
        (None, pointer) => Argument::Pointer(word(pointer)),
        (Some(bytes), Value::Null) => Argument::LocalBytes(bytes),
        (Some(8), bytes) => Argument::Word(word(bytes)),
        _ => Argument::Other,
    };
    Some(Effect::SetArgument { kernel: call.first(), index: call.number("arg_index")?, value })
}

/// Fills in the queue and the events.
pub fn place(call: &Args, meaning: &mut Meaning) {
    let name = call.name();
    if let Effect::Allocate(allocation) = &meaning.effect {
        // `clSVMAlloc` has no status.
        meaning.succeeded &= allocation.memory.id() != 0;
    } else if name == "clMemBlockingFreeINTEL" {
        meaning.is_blocking = true;
    } else if name.starts_with("clEnqueue") || name == "clFinish" {
        let queue = call.number("command_queue").or_else(|| call.words("queues").first().copied());
        meaning.queue = queue.map(Queue::OpenCl);
        meaning.is_blocking =
            call.word("blocking_read|blocking_write|blocking_map|blocking_copy|blocking") != 0;
        meaning.waits_for = call.words("event_wait_list|event_list").into();
        meaning.event = call.number("event");
    }
}
