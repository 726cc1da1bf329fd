//! OpenCL's buffers, images and shared virtual memory.

use super::args::{Args, Named, Reader};
use super::cuda_copies::copy;
use super::cuda_memory::{allocate, free};
use super::memory::SVM_FINE_GRAIN;
use super::{Allocation, Effect, Mapping, Memory, MemoryKind as Kind, Region, Side, volume};
use gputrace_apis::Value;

const MAP_READ: u64 = 1;
const MAP_WRITE: u64 = 2;
const MAP_INVALIDATE: u64 = 4;

pub fn reader(name: &str) -> Option<Reader> {
    Some(match name {
        "clCreateBuffer" | "clCreateBufferWithProperties" | "clCreateBufferWithPropertiesINTEL" => {
            |call| allocate(object(call, Kind::Buffer, call.word("size")))
        }
        "clCreateSubBuffer" => |call| {
            let part = call.get("buffer_create_info")?;
            allocate(Allocation {
                parent: Some((call.first(), part.word("origin"))),
                ..object(call, Kind::SubBuffer, part.word("size"))
            })
        },
        "clCreateImage" | "clCreateImageWithProperties" | "clCreateImage2D" | "clCreateImage3D" => {
            image
        }
        name if name.starts_with("clCreateFrom")
            || matches!(name, "clImportMemory" | "clCreatePipe") =>
        {
            |call| allocate(object(call, Kind::Imported, 0))
        }
        "clSVMAlloc"
        | "clDeviceMemAllocINTEL"
        | "clSharedMemAllocINTEL"
        | "clHostMemAllocINTEL" => |call| {
            allocate(Allocation {
                // Intel's allocators have no flags, and their memory needs no maps.
                flags: call.number("flags").unwrap_or(SVM_FINE_GRAIN),
                ..Allocation::new(Memory::Pointer(call.result()), Kind::Shared, call.word("size"))
            })
        },
        "clSVMFree" | "clMemFreeINTEL" | "clMemBlockingFreeINTEL" => {
            |call| free(Memory::Pointer(call.word("svm_pointer|ptr")), Kind::Shared)
        }
        "clEnqueueSVMFree" => |call| match call.words("svm_pointers")[..] {
            [address] if call.word("pfn_free_func") == 0 => {
                free(Memory::Pointer(address), Kind::Shared)
            }
            ref addresses => Some(Effect::Disown(addresses.into())),
        },

        "clEnqueueReadBuffer" | "clEnqueueReadBufferRect" | "clEnqueueReadImage" => {
            |call| transfer(call, own_region(call)?, host(call))
        }
        "clEnqueueWriteBuffer" | "clEnqueueWriteBufferRect" | "clEnqueueWriteImage" => {
            |call| transfer(call, host(call), own_region(call)?)
        }
        "clEnqueueCopyBuffer"
        | "clEnqueueCopyBufferRect"
        | "clEnqueueCopyImage"
        | "clEnqueueCopyImageToBuffer"
        | "clEnqueueCopyBufferToImage" => |call| {
            let from = [
                "src_buffer",
                "src_image",
                "src_offset",
                "src_origin",
                "src_row_pitch",
                "src_slice_pitch",
            ];
            let to = [
                "dst_buffer",
                "dst_image",
                "dst_offset",
                "dst_origin",
                "dst_row_pitch",
                "dst_slice_pitch",
            ];
            transfer(call, region(call, from)?, region(call, to)?)
        },
        "clEnqueueSVMMemcpy" | "clEnqueueMemcpyINTEL" => {
            |call| copy(shared(call, "src_ptr"), shared(call, "dst_ptr"), call.word("size"))
        }
        "clEnqueueFillBuffer" | "clEnqueueFillImage" => |call| fill(own_region(call)?),
        "clEnqueueSVMMemFill" | "clEnqueueMemFillINTEL" | "clEnqueueMemsetINTEL" => {
            |call| fill(shared(call, "svm_ptr|dst_ptr"))
        }
        "clEnqueueMapBuffer" | "clEnqueueMapImage" => {
            |call| map(call, own_region(call)?, call.result())
        }
        "clEnqueueSVMMap" => |call| map(call, shared(call, "svm_ptr"), call.word("svm_ptr")),
        "clEnqueueUnmapMemObject" | "clEnqueueSVMUnmap" => |call| {
            let pointer = call.word("mapped_ptr|svm_ptr");
            let memory = call.number("memobj").map_or(Memory::Pointer(pointer), Memory::Object);
            Some(Effect::Unmap { memory, pointer })
        },
        _ => return None,
    })
}

fn object(call: &Args, kind: Kind, bytes: u64) -> Allocation {
    Allocation {
        flags: call.word("flags"),
        ..Allocation::new(Memory::Object(call.result()), kind, bytes)
    }
}

fn image(call: &Args) -> Option<Effect> {
    const AXES: [&str; 3] = ["image_width", "image_height", "image_depth"];
    let shape = call.get("image_desc");
    let kind = shape.and_then(|shape| shape.field("image_type")?.as_str());
    let size = shape.map_or(AXES.map(|axis| call.word(axis)), |shape| {
        let ([width, height, depth], layers) =
            (AXES.map(|axis| shape.word(axis)), shape.word("image_array_size"));
        match kind {
            Some("CL_MEM_OBJECT_IMAGE3D") => [width, height, depth],
            Some("CL_MEM_OBJECT_IMAGE2D_ARRAY") => [width, height, layers],
            Some("CL_MEM_OBJECT_IMAGE2D") => [width, height, 1],
            Some("CL_MEM_OBJECT_IMAGE1D_ARRAY") => [width, layers, 1],
            _ => [width, 1, 1],
        }
    });
    let size = size.map(|length| length.max(1));
    let pixel_bytes = call.get("image_format").and_then(pixel_bytes).unwrap_or(0);
    let buffer = shape.map_or(0, |shape| shape.word("buffer|mem_object"));
    let bytes = if buffer == 0 { volume(size).saturating_mul(pixel_bytes) } else { 0 };
    allocate(Allocation {
        size,
        has_slices: size[2] > 1
            || kind.is_some_and(|kind| kind.ends_with("3D") || kind.ends_with("ARRAY")),
        pixel_bytes,
        parent: (buffer != 0).then_some((buffer, 0)),
        ..object(call, Kind::Image, bytes)
    })
}

fn pixel_bytes(format: &Value) -> Option<u64> {
    let kind = format.field("image_channel_data_type")?.as_str()?;
    let channel = match kind.rsplit('_').next()? {
        "565" | "555" => return Some(2),
        "101010" | "2" => return Some(4),
        "INT8" => 1,
        _ if kind == "CL_HALF_FLOAT" => 2,
        "INT16" => 2,
        "INT32" | "FLOAT" => 4,
        _ => return None,
    };
    let channels = match format.field("image_channel_order")?.as_str()?.strip_prefix("CL_")? {
        "R" | "A" | "INTENSITY" | "LUMINANCE" | "DEPTH" => 1,
        "RG" | "RA" => 2,
        "RGBA" | "BGRA" | "ARGB" | "ABGR" | "sRGBA" | "sBGRA" => 4,
        _ => return None,
    };
    Some(channel * channels)
}

/// Of a command that names one memory object.
fn own_region(call: &Args) -> Option<Region> {
    region(
        call,
        [
            "buffer",
            "image",
            "offset",
            "origin|buffer_origin",
            "buffer_row_pitch",
            "buffer_slice_pitch",
        ],
    )
}

fn region(
    call: &Args,
    [buffer, image, offset, origin, row_pitch, slice_pitch]: [&str; 6],
) -> Option<Region> {
    let on_device = |handle| {
        Region::new(
            Memory::Object(handle),
            Some(Side::Device),
            call.word(offset),
            call.word("size"),
        )
    };
    let pixels = call.triple(origin, 0).zip(call.triple("region", 1));
    Some(match (call.number(buffer), pixels) {
        (Some(buffer), Some((origin, size))) => {
            on_device(buffer).with_box(origin, size, [call.word(row_pitch), call.word(slice_pitch)])
        }
        (Some(buffer), None) => on_device(buffer),
        (None, _) => Region { pixels: pixels.map(Into::into), ..on_device(call.number(image)?) },
    })
}

fn host(call: &Args) -> Region {
    Region::new(Memory::Pointer(call.word("ptr")), Some(Side::Host), 0, call.word("size"))
}

fn shared(call: &Args, pointer: &str) -> Region {
    Region::new(Memory::Pointer(call.word(pointer)), None, 0, call.word("size"))
}

fn transfer(call: &Args, from: Region, to: Region) -> Option<Effect> {
    let in_pixels = from.pixels.or(to.pixels).is_some();
    let rectangle = call.triple("region", 1).filter(|_| !in_pixels).map(volume);
    copy(from, to, rectangle.unwrap_or(call.word("size")))
}

fn fill(region: Region) -> Option<Effect> {
    Some(Effect::Fill { bytes: region.extent, region: Box::new(region) })
}

fn map(call: &Args, region: Region, pointer: u64) -> Option<Effect> {
    let flags = call.word("map_flags|flags");
    Some(Effect::Map(Box::new(Mapping {
        region,
        pointer,
        reads: flags & MAP_READ != 0,
        writes: flags & (MAP_WRITE | MAP_INVALIDATE) != 0,
        has_clashing_flags: flags & MAP_INVALIDATE != 0 && flags & (MAP_READ | MAP_WRITE) != 0,
        pitches: ["image_row_pitch", "image_slice_pitch"].map(|pitch| call.output(pitch)),
    })))
}
