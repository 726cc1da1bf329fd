//! Texture references, and texture and surface objects.

use super::args::{Args, Named, Reader};
use super::cuda::without_prefix;
use super::cuda_memory::driver_pixel_bytes;
use super::{Channels, Detail, Effect, Memory, ObjectKind as Kind, Query, Region, Side, Texture};
use gputrace_apis::Value;

/// `cudaBindTexture`'s default size in C++, which stands for all that there is.
const WHOLE: u64 = u32::MAX as u64;

pub fn reader(name: &str) -> Option<Reader> {
    Some(match without_prefix(name) {
        "BindTexture"
        | "BindTexture2D"
        | "BindTextureToArray"
        | "BindTextureToMipmappedArray"
        | "TexRefSetAddress"
        | "TexRefSetAddress2D"
        | "TexRefSetArray"
        | "TexRefSetMipmappedArray" => bind,
        "UnbindTexture" => |call| Some(Effect::UnbindTexture(call.first())),
        "GetTextureAlignmentOffset" => {
            |call| Some(Effect::Query(Query::TextureOffset(call.word("texref"))))
        }
        "CreateTextureObject" | "TexObjectCreate" => |call| object(call, Kind::Texture),
        "CreateSurfaceObject" | "SurfObjectCreate" => |call| object(call, Kind::Surface),
        "DestroyTextureObject" | "TexObjectDestroy" => {
            |call| Some(Effect::Release(call.object(Kind::Texture)))
        }
        "DestroySurfaceObject" | "SurfObjectDestroy" => {
            |call| Some(Effect::Release(call.object(Kind::Surface)))
        }
        _ => return None,
    })
}

pub fn channels(format: &Value) -> Option<Channels> {
    Some(Channels {
        bits: ["x", "y", "z", "w"].map(|name| format.word(name) as u8),
        kind: format.number("f")? as u8,
    })
}

fn bind(call: &Args) -> Option<Effect> {
    let reference = call.get("texref|hTexRef")?;
    Some(Effect::BindTexture(Box::new(Texture {
        alignment_offset: call.output("offset|ByteOffset"),
        declared: reference.field("channelDesc").and_then(channels),
        ..texture(reference.as_u64()?, call)
    })))
}

fn object(call: &Args, kind: Kind) -> Option<Effect> {
    let resource = call.get("pResDesc").and_then(|resource| resource.field("res"));
    let detail = resource
        .and_then(|resource| resource.get("linear|pitch2D|array|mipmap"))
        .map(|source| Detail::Texture(texture(call.first(), source)));
    call.creates(kind, detail.unwrap_or_default())
}

/// The binding calls and the members of a resource description use nearly the same names.
fn texture<'a>(handle: u64, source: &impl Named<'a>) -> Texture {
    let format = source.get("desc");
    let channels = format.and_then(channels);
    let pitch = source.number("pitch|pitchInBytes|Pitch");
    let memory = match source.number("devPtr|dptr") {
        Some(address) => Memory::Pointer(address),
        None => Memory::Array(source.word("array|mipmappedArray|mipmap|hArray|hMipmappedArray")),
    };
    let mut region = Region::new(memory, Some(Side::Device), 0, 0);
    if let Some(pitch) = pitch {
        let (width, rows, pixel_bytes) = match (format, channels) {
            (Some(shape), None) => (
                shape.word("Width"),
                shape.word("Height"),
                driver_pixel_bytes(shape, "Format", "NumChannels"),
            ),
            _ => (
                source.word("width"),
                source.word("height"),
                channels.map_or_else(
                    || driver_pixel_bytes(source, "format", "numChannels"),
                    Channels::bytes,
                ),
            ),
        };
        region = region.with_box([0; 3], [width.saturating_mul(pixel_bytes), rows, 1], [pitch, 0]);
    } else {
        region.extent =
            source.number("size|sizeInBytes|bytes").filter(|bytes| *bytes != WHOLE).unwrap_or(0);
    }
    Texture { handle, region, pitch, alignment_offset: None, channels, declared: None }
}
