//! CUDA's copies and fills.

use super::args::{Args, Named, Reader, word};
use super::cuda::without_prefix;
use super::{Effect, Memory, Region, Side, Transfer, volume};
use gputrace_apis::{Space, Value};

pub fn reader(name: &str) -> Option<Reader> {
    let name = without_prefix(name);
    Some(match name.strip_suffix("Async").unwrap_or(name) {
        "MemcpyBatch" => batch,
        "Memcpy3DBatch" | "Memcpy3DWithAttributes" => |_| Some(Effect::Enqueue),
        name if name.starts_with("Memcpy") => |call| match (call.get("pCopy"), call.get("p")) {
            (Some(copy), _) => driver_box(copy),
            (_, Some(copy)) => runtime_box(copy),
            _ => flat(call),
        },
        name if name.starts_with("Memset") => fill,
        _ => return None,
    })
}

pub fn copy(from: Region, to: Region, bytes: u64) -> Option<Effect> {
    Some(Effect::Copy(Box::new(Transfer { from, to, bytes, parts: 1 })))
}

/// The two sides that a `cudaMemcpyKind` names.
fn sides(kind: Option<u64>) -> [Option<Side>; 2] {
    use Side::*;
    let kinds = [[Host, Host], [Host, Device], [Device, Host], [Device, Device]];
    kind.and_then(|kind| kinds.get(kind as usize)).map_or([None; 2], |sides| sides.map(Some))
}

/// A copy whose arguments are no struct: of bytes, or of rows.
fn flat(call: &Args) -> Option<Effect> {
    let size = [call.number("count|ByteCount|size|width")?, call.number("height").unwrap_or(1), 1];
    let [from, to] = sides(call.number("kind"));
    let end = |names: &str, pitch: &str, side: Option<Side>| {
        let (memory, typed, offset) = match call.get(names) {
            Some(&Value::Handle { value, .. }) => (Memory::Array(value), Some(Side::Device), 0),
            Some(value) => (Memory::Pointer(word(value)), side_of(value), 0),
            None => {
                (Memory::Symbol(call.number("symbol")?), Some(Side::Device), call.word("offset"))
            }
        };
        let region = Region::new(memory, side.or(typed), 0, 0);
        Some(region.with_box([offset, 0, 0], size, [call.word(pitch), 0]))
    };
    copy(
        end("src|srcDevice|srcHost|srcArray", "spitch", from)?,
        end("dst|dstDevice|dstHost|dstArray", "dpitch", to)?,
        volume(size),
    )
}

fn side_of(pointer: &Value) -> Option<Side> {
    match pointer {
        Value::Address { space: Space::Host, .. } => Some(Side::Host),
        Value::Address { space: Space::Device, .. } => Some(Side::Device),
        _ => None,
    }
}

/// `cudaMemcpy3DParms`, whose width counts an array's pixels if either end is one.
fn runtime_box(parms: &Value) -> Option<Effect> {
    let size = parms.triple("extent", 1)?;
    let in_pixels = parms.word("srcArray") | parms.word("dstArray") != 0;
    // A copy between peers has no kind.
    let [from, to] = parms.number("kind").map_or([Some(Side::Device); 2], |kind| sides(Some(kind)));
    let end = |[array, position, pointer]: [&str; 3], side| {
        if let array @ 1.. = parms.word(array) {
            return Some(Region {
                pixels: Some([parms.triple(position, 0)?, size]),
                ..Region::new(Memory::Array(array), Some(Side::Device), 0, 0)
            });
        }
        let pointer = parms.get(pointer)?;
        let pitch = pointer.word("pitch");
        let region = Region::new(Memory::Pointer(pointer.word("ptr")), side, 0, 0);
        let pitches = [pitch, pitch.saturating_mul(pointer.word("ysize"))];
        Some(region.with_box(parms.triple(position, 0)?, size, pitches))
    };
    copy(
        end(["srcArray", "srcPos", "srcPtr"], from)?,
        end(["dstArray", "dstPos", "dstPtr"], to)?,
        if in_pixels { 0 } else { volume(size) },
    )
}

/// `CUDA_MEMCPY2D` and `CUDA_MEMCPY3D`.
fn driver_box(parms: &Value) -> Option<Effect> {
    let size = ["WidthInBytes", "Height", "Depth"].map(|name| parms.number(name).unwrap_or(1));
    let end = |prefix: &str| {
        let field = |name: &str| parms.word(&format!("{prefix}{name}"));
        let (memory, side) = match field("MemoryType") {
            1 => (Memory::Pointer(field("Host")), Some(Side::Host)),
            2 => (Memory::Pointer(field("Device")), Some(Side::Device)),
            3 => (Memory::Array(field("Array")), Some(Side::Device)),
            _ => (Memory::Pointer(field("Device")), None),
        };
        let pitches = [field("Pitch"), field("Pitch").saturating_mul(field("Height"))];
        Region::new(memory, side, 0, 0).with_box(["XInBytes", "Y", "Z"].map(field), size, pitches)
    };
    copy(end("src"), end("dst"), volume(size))
}

fn batch(call: &Args) -> Option<Effect> {
    let sizes = call.words("sizes");
    let end = |name| {
        let memory = Memory::Pointer(*call.words(name).first()?);
        Some(Region::new(memory, None, 0, *sizes.first()?))
    };
    Some(Effect::Copy(Box::new(Transfer {
        from: end("srcs")?,
        to: end("dsts")?,
        bytes: sizes.iter().copied().fold(0, u64::saturating_add),
        parts: call.word("count"),
    })))
}

fn fill(call: &Args) -> Option<Effect> {
    let (address, size, pitches) = match call.get("pitchedDevPtr") {
        Some(pointer) => {
            let pitch = pointer.word("pitch");
            let pitches = [pitch, pitch.saturating_mul(pointer.word("ysize"))];
            (pointer.word("ptr"), call.triple("extent", 1)?, pitches)
        }
        None => {
            let unit =
                [("us", 2), ("ui", 4)].into_iter().find(|(name, _)| call.get(name).is_some());
            let width =
                call.number("count|N|width|Width")?.saturating_mul(unit.map_or(1, |unit| unit.1));
            let rows = call.number("height|Height").unwrap_or(1);
            (call.first(), [width, rows, 1], [call.word("pitch|dstPitch"), 0])
        }
    };
    let region = Region::new(Memory::Pointer(address), None, 0, 0).with_box([0; 3], size, pitches);
    Some(Effect::Fill { region: Box::new(region), bytes: volume(size) })
}
