//! Launches, streams, events and other objects of the CUDA runtime and driver.

use super::args::{Args, Named, Reader, create};
use super::{Detail, Effect, Launch, Meaning, ObjectKind as Kind, Query, Queue, Scope};

const NON_BLOCKING: u64 = 1;

/// The runtime's and the driver's names mostly differ only in this.
pub fn without_prefix(name: &str) -> &str {
    name.strip_prefix("cuda").or(name.strip_prefix("cu")).unwrap_or(name)
}

pub fn reader(name: &str) -> Option<Reader> {
    Some(match without_prefix(name) {
        "LaunchKernel" | "LaunchCooperativeKernel" => |call| launch(call, call),
        "LaunchKernelEx" | "LaunchKernelExC" => |call| launch(call, call.get("config")?),
        "GraphLaunch" => |call| Some(Effect::LaunchGraph(call.first())),
        "MemPrefetchAsync" | "GraphUpload" | "StreamAttachMemAsync" => |_| Some(Effect::Enqueue),
        "LaunchHostFunc"
        | "StreamAddCallback"
        | "StreamWriteValue32"
        | "StreamWriteValue64"
        | "SignalExternalSemaphoresAsync" => |_| Some(Effect::Signal),
        "StreamWaitValue32"
        | "StreamWaitValue64"
        | "StreamBatchMemOp"
        | "WaitExternalSemaphoresAsync" => |_| Some(Effect::Await),

        "DeviceSynchronize"
        | "ThreadSynchronize"
        | "CtxSynchronize"
        | "ExecutionCtxSynchronize" => |_| Some(Effect::Synchronize(Scope::Device)),
        "StreamSynchronize" => |_| Some(Effect::Synchronize(Scope::Queue)),
        "EventSynchronize" => {
            |call| Some(Effect::Synchronize(Scope::Events([call.first()].into())))
        }
        "StreamQuery" => |call| poll(call, Scope::Queue),
        "EventQuery" => |call| poll(call, Scope::Events([call.first()].into())),
        "EventRecord" | "EventRecordWithFlags" => |call| Some(Effect::RecordEvent(call.first())),
        "StreamWaitEvent" | "CtxWaitEvent" | "GreenCtxWaitEvent" | "ExecutionCtxWaitEvent" => {
            |call| call.number("event|hEvent").map(Effect::WaitEvent)
        }
        "CtxRecordEvent" | "GreenCtxRecordEvent" | "ExecutionCtxRecordEvent" => {
            |call| call.number("event|hEvent").map(Effect::RecordEvent)
        }
        "EventElapsedTime" => |call| {
            Some(Effect::ReadTimes(["start|hStart", "end|hEnd"].map(|name| call.number(name))))
        },

        "StreamCreate"
        | "StreamCreateWithFlags"
        | "StreamCreateWithPriority"
        | "GreenCtxStreamCreate"
        | "ExecutionCtxStreamCreate" => |call| {
            let is_blocking = call.word("flags|Flags") & NON_BLOCKING == 0;
            call.creates(Kind::Stream, Detail::Stream { is_blocking })
        },
        "EventCreate" | "EventCreateWithFlags" => |call| call.creates(Kind::Event, Detail::None),
        "IpcOpenEventHandle" | "EventCreateFromEGLSync" => {
            |call| call.creates(Kind::Event, Detail::ForeignEvent)
        }
        "GraphCreate" | "GraphClone" => |call| call.creates(Kind::Graph, Detail::None),
        "GraphInstantiate" | "GraphInstantiateWithFlags" | "GraphInstantiateWithParams" => {
            |call| call.creates(Kind::GraphExec, Detail::None)
        }
        "ModuleLoad" | "ModuleLoadData" | "ModuleLoadDataEx" | "ModuleLoadFatBinary" => {
            |call| create(Kind::Module, call.first(), Detail::None)
        }
        "StreamDestroy" => |call| Some(Effect::Release(call.object(Kind::Stream))),
        "EventDestroy" => |call| Some(Effect::Release(call.object(Kind::Event))),
        "GraphDestroy" => |call| Some(Effect::Release(call.object(Kind::Graph))),
        "GraphExecDestroy" => |call| Some(Effect::Release(call.object(Kind::GraphExec))),
        "ModuleUnload" => |call| Some(Effect::Release(call.object(Kind::Module))),

        "StreamBeginCapture" | "StreamBeginCaptureToGraph" | "StreamBeginRecaptureToGraph" => {
            |_| Some(Effect::BeginCapture)
        }
        "StreamEndCapture" => |_| Some(Effect::EndCapture),

        "SetDevice" => |call| call.number("device").map(Effect::SelectDevice),
        "CtxSetCurrent" | "CtxPushCurrent" | "CtxCreate" => {
            |call| Some(Effect::SelectContext(call.first()))
        }
        "DeviceReset" | "ThreadExit" | "CtxDestroy" | "DevicePrimaryCtxReset" => {
            |_| Some(Effect::Reset)
        }

        "DriverGetVersion" => {
            |call| Some(Effect::Query(Query::DriverVersion(call.number("driverVersion")?)))
        }
        "GetDeviceProperties" => |_| Some(Effect::Query(Query::DeviceProperties)),
        "MemGetInfo" => |_| Some(Effect::Query(Query::FreeMemory)),
        "FuncGetAttributes" => |call| {
            let attributes = call.get("attr")?;
            Some(Effect::Query(Query::KernelVersions {
                function: call.word("func"),
                binary: attributes.number("binaryVersion")?,
                ptx: attributes.number("ptxVersion")?,
            }))
        },
        "GetSymbolAddress"
        | "ModuleGetGlobal"
        | "LibraryGetGlobal"
        | "LibraryGetManaged"
        | "HostGetDevicePointer"
        | "MemHostGetDevicePointer" => |call| Some(Effect::Query(Query::Address(call.first()))),
        _ => return None,
    })
}

fn poll(call: &Args, scope: Scope) -> Option<Effect> {
    Some(Effect::Poll { scope, is_done: call.status == 0 })
}

fn launch<'a>(call: &Args, config: &impl Named<'a>) -> Option<Effect> {
    let dimensions = |whole: &str, parts: [&str; 3]| {
        config.triple(whole, 1).unwrap_or_else(|| parts.map(|part| config.word(part)))
    };
    Some(Effect::Launch(Box::new(Launch {
        function: call.number("func|f")?,
        grid: dimensions("gridDim", ["gridDimX", "gridDimY", "gridDimZ"]),
        block: Some(dimensions("blockDim", ["blockDimX", "blockDimY", "blockDimZ"])),
        shared_bytes: config.word("sharedMem|sharedMemBytes|dynamicSmemBytes"),
    })))
}

pub fn stream(handle: u64, is_per_thread: bool) -> Queue {
    match handle {
        0 if is_per_thread => Queue::PerThread,
        0 | 1 => Queue::Legacy,
        2 => Queue::PerThread,
        _ => Queue::Stream(handle),
    }
}

/// Fills in the stream.
pub fn place(call: &Args, meaning: &mut Meaning) {
    const STREAM: &str = "stream|hStream";
    let named = call.number(STREAM).or_else(|| call.get("config")?.number(STREAM));
    meaning.is_blocking =
        named.is_none() && matches!(meaning.effect, Effect::Copy(_) | Effect::Fill { .. });
    let name = &call.function.name;
    let is_per_thread = name.ends_with("_ptsz") || name.ends_with("_ptds");
    meaning.queue = named
        .or(meaning.is_blocking.then_some(0))
        .filter(|_| !matches!(meaning.effect, Effect::Release(_)))
        .map(|handle| stream(handle, is_per_thread));
}
