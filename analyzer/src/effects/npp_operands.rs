//! The device pointers of an NPP call, and how much it touches behind each.
//!
//! Where a name leaves the size open, it is the least that it can be: a rule must not overstate.

use super::args::{Args, Named};
use super::npp::{NppSize, pair};
use gputrace_apis::{Space, Value};

/// In these formats only the first plane has the region's size.
const SUBSAMPLED: [&str; 8] = ["420", "422", "411", "410", "NV12", "NV21", "P010", "P016"];
/// These pack their pixels, whatever number of channels the function's name gives.
const PACKED: [&str; 4] = ["UYVY", "UYVP", "V210", "P208"];
const RESULTS: [&str; 11] =
    ["Sum", "Mean", "StdDev", "Min", "Max", "Norm", "NormDiff", "NormRel", "Dp", "Error", "Hist"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    /// The index of its parameter.
    pub param: usize,
    pub address: u64,
    pub alignment: u64,
    /// A source, a destination or a filter's kernel. Other pointers may be optional.
    pub is_required: bool,
    pub is_written: bool,
    pub is_scratch: bool,
    /// Receives a statistic, such as a sum.
    pub is_result: bool,
    /// From the first byte to the last.
    pub extent: u64,
    pub rows: Option<Rows>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rows {
    pub step: i64,
    pub count: u64,
    pub pixels: u64,
    pub pixel_bytes: u64,
}

pub fn all(call: &Args, size: Option<NppSize>) -> Vec<Operand> {
    let mut operands = Vec::new();
    for (param, (name, value)) in call.decoded.args.iter().enumerate() {
        let planes = match value {
            Value::List { items, .. } => &items[..],
            single => std::slice::from_ref(single),
        };
        for (plane, pointer) in planes.iter().enumerate() {
            if let Value::Address { value, space: Space::Device, element_size } = *pointer {
                let role = name.get(1..).unwrap_or_default();
                let pointer =
                    Pointer { param, role, plane, address: value, element: element_size.into() };
                operands.push(operand(call, size, pointer));
            }
        }
    }
    operands
}

#[derive(Clone, Copy)]
struct Pointer<'a> {
    param: usize,
    /// `Src` of `pSrc`.
    role: &'a str,
    plane: usize,
    address: u64,
    element: u64,
}

fn operand(call: &Args, size: Option<NppSize>, pointer: Pointer) -> Operand {
    let Pointer { role, element, .. } = pointer;
    let is_data = matches!(role, "Src" | "Src1" | "Src2" | "Dst" | "SrcDst" | "Tpl");
    let is_scratch =
        matches!(role, "DeviceBuffer" | "Buffer" | "ScratchBuffer" | "DeviceMemoryBuffer");
    let is_signal = call.name().starts_with("npps");
    let rows =
        (!is_signal && (is_data || role == "Mask")).then(|| rows(call, size, pointer)).flatten();
    // A function with scratch memory reduces its signal to one value, unless it integrates it.
    let is_one_value =
        role == "Dst" && call.get("pDeviceBuffer").is_some() && !call.name().contains("Integral");
    let extent = match (rows, size) {
        (Some(rows), _) => extent(call, rows, element),
        (_, Some([length, _])) if length > 0 && is_signal && is_data && !is_one_value => {
            element.saturating_mul(length as u64)
        }
        _ => 0,
    };
    Operand {
        param: pointer.param,
        address: pointer.address,
        // Other pointers can lead to structs, which are aligned like their fields.
        alignment: match element {
            1 | 2 | 4 => element,
            8 | 16 if is_data || is_signal => element,
            _ => 1,
        },
        is_required: is_data || role == "Kernel" || rows.is_some() || (is_signal && !is_scratch),
        is_written: role.contains("Dst") && !role.contains("List"),
        is_scratch,
        is_result: RESULTS.contains(&role) && call.get("pDeviceBuffer").is_some(),
        extent,
        rows,
    }
}

fn rows(call: &Args, size: Option<NppSize>, pointer: Pointer) -> Option<Rows> {
    let (Pointer { role, plane, .. }, name) = (pointer, call.name());
    let has_any = |formats: &[&str]| formats.iter().any(|format| name.contains(format));
    if has_any(&PACKED) || (plane > 0 && has_any(&SUBSAMPLED)) {
        return None;
    }
    let mut args = call.decoded.args.iter();
    let (_, step) = args
        .find(|(name, _)| name.get(1..).and_then(|name| name.strip_suffix("Step")) == Some(role))?;
    let [pixels, count] = dimensions(call, size, role)?.map(|length| length.max(0) as u64);
    let [source, destination] = layout(name)?;
    let channels = match role {
        "Mask" => 1,
        "Dst" if name.starts_with("nppiCompare") => 1,
        "Dst" => destination,
        _ => source,
    };
    Some(Rows {
        step: step.items().get(plane).unwrap_or(step).as_i64()?,
        count,
        pixels,
        pixel_bytes: pointer.element.saturating_mul(channels),
    })
}

fn dimensions(call: &Args, size: Option<NppSize>, role: &str) -> Option<NppSize> {
    if role == "Dst" && call.name().starts_with("nppiTranspose") {
        return pair(call.get("oSrcROI")?, "height", "width");
    }
    let (own, whole) = match role {
        "Dst" => ("oDstSizeROI|oDstRectROI|oDstROI", "oDstSize"),
        "Tpl" => ("oTplRoiSize", ""),
        _ => ("oSrcSizeROI|oSrcRoiSize|oSrcRectROI|oSrcROI", "oSrcSize"),
    };
    let whole = call.get(whole).and_then(|whole| pair(whole, "width", "height"));
    let clip = |size: NppSize, offset: NppSize| {
        [0, 1].map(|axis| {
            whole.map_or(size[axis], |whole| {
                size[axis].min(whole[axis].saturating_sub(offset[axis]))
            })
        })
    };
    if let Some(region) = call.get(own) {
        let (size, origin) =
            (pair(region, "width", "height")?, pair(region, "x", "y").unwrap_or_default());
        return Some(clip([0, 1].map(|axis| size[axis].saturating_add(origin[axis])), [0; 2]));
    }
    // A pyramid's two layers differ in size. A border filter's source points at its region.
    let offset = call.get("oSrcOffset").and_then(|offset| pair(offset, "x", "y"));
    size.filter(|_| !call.name().contains("Pyramid"))
        .map(|size| clip(size, offset.unwrap_or_default()))
}

/// The channels in a pixel of the source and of the destination: 3 and 1 for `_C3P3R`.
fn layout(name: &str) -> Option<[u64; 2]> {
    name.split('_').skip(1).find_map(|part| {
        let mut counts = part.as_bytes().windows(2).filter_map(|pair| match *pair {
            [b'C', count @ b'1'..=b'4'] => Some(u64::from(count - b'0')),
            [b'P', b'2'..=b'4'] => Some(1),
            _ => None,
        });
        let source = counts.next().filter(|_| part.contains('R'))?;
        Some([source, counts.next().unwrap_or(source)])
    })
}

fn extent(call: &Args, rows: Rows, element: u64) -> u64 {
    let (1.., 1.., Ok(step)) = (rows.count, rows.pixels, u64::try_from(rows.step)) else {
        return 0;
    };
    // These may be pointed at any one channel of the first pixel, or leave the last one alone.
    let is_partial = ["CR", "C2C1R", "C3C1R", "C4C1R", "C1C2R", "C1C3R", "C1C4R", "AC4"]
        .iter()
        .any(|mark| call.name().contains(mark));
    let last_pixel = if is_partial { element } else { rows.pixel_bytes };
    let last_row = (rows.pixels - 1).saturating_mul(rows.pixel_bytes).saturating_add(last_pixel);
    step.saturating_mul(rows.count - 1).saturating_add(last_row)
}

impl Rows {
    pub fn is_overlapping(self) -> bool {
        self.count > 0
            && i128::from(self.step) < i128::from(self.pixels.saturating_mul(self.pixel_bytes))
    }
}
