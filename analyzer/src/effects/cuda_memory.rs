//! CUDA's allocators.

use super::args::{Args, Named, Reader};
use super::cuda::without_prefix;
use super::cuda_textures::channels;
use super::{Allocation, Effect, Memory, MemoryKind as Kind, volume};

pub fn reader(name: &str) -> Option<Reader> {
    Some(match without_prefix(name) {
        "Malloc" | "MemAlloc" => |call| linear(call, Kind::Device),
        "MallocAsync" | "MallocFromPoolAsync" | "MemAllocAsync" | "MemAllocFromPoolAsync" => {
            |call| linear(call, Kind::StreamOrdered)
        }
        "MallocManaged" | "MemAllocManaged" => |call| linear(call, Kind::Managed),
        "MallocHost" | "HostAlloc" | "MemAllocHost" | "MemHostAlloc" => {
            |call| linear(call, Kind::Pinned)
        }
        "HostRegister" | "MemHostRegister" => |call| linear(call, Kind::Registered),
        "MemAddressReserve" => |call| linear(call, Kind::Reserved),
        "IpcOpenMemHandle"
        | "MemPoolImportPointer"
        | "GraphicsResourceGetMappedPointer"
        | "ExternalMemoryGetMappedBuffer" => |call| linear(call, Kind::Imported),
        "GraphAddMemAllocNode" => |call| {
            let node = call.get("nodeParams")?;
            let memory = Memory::Pointer(node.number("dptr")?);
            allocate(Allocation::new(memory, Kind::Imported, node.word("bytesize")))
        },
        "MemCreate" => |call| {
            allocate(Allocation::new(
                Memory::Physical(call.first()),
                Kind::Physical,
                call.word("size"),
            ))
        },
        "MallocPitch" | "MemAllocPitch" => |call| {
            pitched(
                call.first(),
                Kind::Device,
                call.word("pitch|pPitch"),
                call.word("height|Height"),
            )
        },
        "Malloc3D" => |call| {
            let (pointer, [_, rows, slices]) =
                (call.get("pitchedDevPtr")?, call.triple("extent", 1)?);
            pitched(
                pointer.word("ptr"),
                Kind::Device,
                pointer.word("pitch"),
                rows.saturating_mul(slices),
            )
        },
        "MallocArray"
        | "Malloc3DArray"
        | "MallocMipmappedArray"
        | "ArrayCreate"
        | "Array3DCreate"
        | "MipmappedArrayCreate" => array,

        "Free" | "MemFree" => |call| free(Memory::Pointer(call.first()), Kind::Device),
        "FreeAsync" | "MemFreeAsync" => {
            |call| free(Memory::Pointer(call.first()), Kind::StreamOrdered)
        }
        "FreeHost" | "MemFreeHost" => |call| free(Memory::Pointer(call.first()), Kind::Pinned),
        "HostUnregister" | "MemHostUnregister" => {
            |call| free(Memory::Pointer(call.first()), Kind::Registered)
        }
        "MemAddressFree" => |call| free(Memory::Pointer(call.first()), Kind::Reserved),
        "IpcCloseMemHandle" => |call| free(Memory::Pointer(call.first()), Kind::Imported),
        "MemRelease" => |call| free(Memory::Physical(call.first()), Kind::Physical),
        "FreeArray" | "FreeMipmappedArray" | "ArrayDestroy" | "MipmappedArrayDestroy" => {
            |call| free(Memory::Array(call.first()), Kind::Array)
        }
        _ => return None,
    })
}

pub fn allocate(allocation: Allocation) -> Option<Effect> {
    Some(Effect::Allocate(Box::new(allocation)))
}

pub fn free(memory: Memory, kind: Kind) -> Option<Effect> {
    (memory.id() != 0).then_some(Effect::Free { memory, kind })
}

pub fn pitched(address: u64, kind: Kind, pitch: u64, rows: u64) -> Option<Effect> {
    allocate(Allocation {
        pitch,
        ..Allocation::new(Memory::Pointer(address), kind, pitch.saturating_mul(rows))
    })
}

fn linear(call: &Args, kind: Kind) -> Option<Effect> {
    let bytes =
        call.number("size|bytesize|pSize").or_else(|| call.get("bufferDesc")?.number("size"));
    allocate(Allocation::new(Memory::Pointer(call.first()), kind, bytes.unwrap_or(0)))
}

fn array(call: &Args) -> Option<Effect> {
    let channels = call.get("desc").and_then(channels);
    let (size, pixel_bytes) = match call.get("pAllocateArray|pMipmappedArrayDesc") {
        Some(shape) => (
            ["Width", "Height", "Depth"].map(|name| shape.word(name)),
            driver_pixel_bytes(shape, "Format", "NumChannels"),
        ),
        None => (
            call.triple("extent", 1).unwrap_or([call.word("width"), call.word("height"), 1]),
            channels.map_or(0, |channels| channels.bytes()),
        ),
    };
    let size = size.map(|length| length.max(1));
    let bytes = volume(size).saturating_mul(pixel_bytes);
    allocate(Allocation {
        size,
        pixel_bytes,
        channels,
        ..Allocation::new(Memory::Array(call.first()), Kind::Array, bytes)
    })
}

/// Zero for the packed and compressed formats.
pub fn driver_pixel_bytes<'a>(shape: &impl Named<'a>, format: &str, channels: &str) -> u64 {
    let name = shape.get(format).and_then(|format| format.as_str());
    let bytes = match name.and_then(|name| name.rsplit('_').next()) {
        Some("INT8") => 1,
        Some("INT16" | "HALF") => 2,
        Some("INT32" | "FLOAT") => 4,
        _ => 0,
    };
    shape.word(channels).saturating_mul(bytes)
}
