//! NPP's functions, all known by the scheme of their names.

use super::args::{Args, Named, Reader};
use super::cuda::stream;
use super::cuda_memory::{allocate, free, pitched};
use super::npp_operands::{self, Operand};
use super::{Allocation, Effect, Meaning, Memory, MemoryKind, Queue};
use gputrace_apis::{Space, Value};

const SIZE_QUERIES: [&str; 4] =
    ["GetBufferHostSize", "GetDeviceBufferSize", "GetBufferSize", "GetScratchBufferSize"];
/// One query serves all the functions whose names start like this.
const SCRATCH_FAMILIES: [&str; 10] = [
    "nppiDistanceTransformPBA",
    "nppiFilterBoxBorderAdvanced",
    "nppiFilterCannyBorder",
    "nppiFilterHarrisCornersBorder",
    "nppiFilterHoughLine",
    "nppiFloodFill",
    "nppiHistogramOfGradientsBorder",
    "nppiLabelMarkersUF",
    "nppiMorph",
    "nppiSegmentWatershed",
];

/// A signal's length and one, or a region's width and height.
pub type NppSize = [i64; 2];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NppCall {
    /// The same for a function, its `_Ctx` form and the query for its scratch size.
    pub operation: Box<str>,
    /// The length or the region of interest, and the index of its parameter.
    pub size: Option<(usize, NppSize)>,
    pub operands: Vec<Operand>,
    pub context: Option<NppContext>,
}

/// An `NppStreamContext`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NppContext {
    pub device: i64,
    pub multiprocessors: i64,
    pub max_threads_per_multiprocessor: i64,
    pub max_threads_per_block: i64,
    pub compute_capability: [i64; 2],
}

pub fn reader(name: &str) -> Option<Reader> {
    Some(match name.split('_').next()? {
        "nppiMalloc" => |call| {
            pitched(
                call.result(),
                MemoryKind::NppImage,
                call.word("pStepBytes"),
                call.word("nHeightPixels"),
            )
        },
        "nppsMalloc" => |call| {
            let Value::Address { value, element_size, .. } = call.decoded.result else {
                return None;
            };
            let bytes = call.word("nSize").saturating_mul(element_size.into());
            allocate(Allocation::new(Memory::Pointer(value), MemoryKind::NppSignal, bytes))
        },
        "nppiFree" => |call| free(Memory::Pointer(call.first()), MemoryKind::NppImage),
        "nppsFree" => |call| free(Memory::Pointer(call.first()), MemoryKind::NppSignal),
        "nppSetStream" => |_| Some(Effect::NppSetStream),
        _ if SIZE_QUERIES.iter().any(|query| name.contains(query)) => |call| {
            Some(Effect::NppScratch {
                operation: operation(call.name()),
                size: size(call)?.1,
                bytes: call.number("hpBufferSize|nBufferSize|hpDeviceMemoryBufferSize")?,
            })
        },
        _ if name.starts_with("nppi") || name.starts_with("npps") => work,
        _ => return None,
    })
}

fn work(call: &Args) -> Option<Effect> {
    let on_device = |value: &Value| matches!(value, Value::Address { space: Space::Device, .. });
    let mut values = call.decoded.args.iter().map(|(_, value)| value);
    values.find(|value| on_device(value) || value.items().iter().any(on_device))?;
    let size = size(call);
    Some(Effect::Npp(Box::new(NppCall {
        operation: operation(call.name()),
        size,
        operands: npp_operands::all(call, size.map(|(_, size)| size)),
        context: call.get("nppStreamCtx").map(context),
    })))
}

/// `nppiMean_StdDev_8u_C1R_Ctx` is sized by `nppiMeanStdDevGetBufferHostSize_8u_C1R`.
fn operation(name: &str) -> Box<str> {
    if let Some(family) = SCRATCH_FAMILIES.iter().find(|family| name.starts_with(**family)) {
        return (*family).into();
    }
    let name = name.strip_suffix("_Ctx").unwrap_or(name);
    let halves = SIZE_QUERIES.iter().find_map(|query| name.split_once(query));
    let (head, tail) = halves.unwrap_or((name, ""));
    head.chars().chain(tail.chars()).filter(|letter| *letter != '_').collect()
}

fn size(call: &Args) -> Option<(usize, NppSize)> {
    let mut args = call.decoded.args.iter().enumerate();
    args.find_map(|(index, (name, value))| match *name {
        // Since it became a `size_t`, a negative length arrives as a huge one.
        "nLength" => {
            Some((index, [value.as_i64().or(value.as_u64().map(|length| length as i64))?, 1]))
        }
        "oSizeROI" | "oROI" | "oRoiSize" => Some((index, pair(value, "width", "height")?)),
        _ => None,
    })
}

pub fn pair(value: &Value, first: &str, second: &str) -> Option<[i64; 2]> {
    Some([value.field(first)?.as_i64()?, value.field(second)?.as_i64()?])
}

fn context(value: &Value) -> NppContext {
    let field = |name| value.field(name).and_then(Value::as_i64).unwrap_or(0);
    NppContext {
        device: field("nCudaDeviceId"),
        multiprocessors: field("nMultiProcessorCount"),
        max_threads_per_multiprocessor: field("nMaxThreadsPerMultiProcessor"),
        max_threads_per_block: field("nMaxThreadsPerBlock"),
        compute_capability: [
            "nCudaDevAttrComputeCapabilityMajor",
            "nCudaDevAttrComputeCapabilityMinor",
        ]
        .map(field),
    }
}

/// Fills in the stream, and takes a null allocation for the failure that it is.
pub fn place(call: &Args, meaning: &mut Meaning) {
    match &meaning.effect {
        Effect::Npp(_) => {
            let named =
                call.get("nppStreamCtx").map(|context| stream(context.word("hStream"), false));
            meaning.queue = named.or(Some(Queue::NppGlobal));
        }
        Effect::NppSetStream => meaning.queue = Some(stream(call.first(), false)),
        Effect::Allocate(allocation) => meaning.succeeded &= allocation.memory.id() != 0,
        _ => {}
    }
}
