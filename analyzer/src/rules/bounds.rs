//! Ranges that do not fit the memory that they name.

use super::prelude::*;

pub static OUT_OF_BOUNDS: Rule = Rule {
    name: "out-of-bounds",
    severity: Error,
    needs: History,
    summary: "A copy, fill, map, texture or NPP call reaches past its allocation",
    explanation: "NPP and textures do not check, and CUDA's copies miss an overrun into a neighbouring allocation. \
        A count of bytes where elements are meant, or the reverse, is the usual cause. Inside a pool that the program \
        divides up itself, only the pool's end is known.",
    fix: "Correct the size or the offset, or allocate more.",
    wrong: "Npp32u *signal = nppsMalloc_32u(1000);\nnppsOrC_32u_I_Ctx(1, signal, 1000 * sizeof(Npp32u), context);",
    right: "nppsOrC_32u_I_Ctx(1, signal, 1000, context);",
};

pub static IMAGE_REGION: Rule = Rule {
    name: "image-region",
    severity: Error,
    needs: History,
    summary: "An origin and region lie outside their image",
    explanation: "Both count pixels, not bytes. Along an axis that the image lacks, the origin is 0 and the region 1.",
    fix: "Give the origin and the region in pixels, within the image.",
    wrong: "size_t region[] = {width * 4, height, 1};",
    right: "size_t region[] = {width, height, 1};",
};

pub static COPY_DIRECTION: Rule = Rule {
    name: "copy-direction",
    severity: Error,
    needs: History,
    summary: "A copy's direction contradicts its pointers",
    explanation: "CUDA leaves this undefined: the copy may fail, work, or crash. Pinned and managed memory fit either side.",
    fix: "The destination comes first. Swap the pointers or the kind, or use `cudaMemcpyDefault`.",
    wrong: "cudaMemcpy(host, device, bytes, cudaMemcpyHostToDevice);",
    right: "cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost);",
};

pub static SUB_BUFFER_MISALIGNED: Rule = Rule {
    name: "sub-buffer-misaligned",
    severity: Error,
    needs: OneCall,
    summary: "A sub-buffer's origin is off the device's alignment",
    explanation: "The origin must be a multiple of `CL_DEVICE_MEM_BASE_ADDR_ALIGN`, which is given in bits.",
    fix: "Round the origin to the alignment, or pass the whole buffer and an offset to the kernel.",
    wrong: "cl_buffer_region part = {4, 256};",
    right: "cl_buffer_region part = {alignment_bits / 8, 256};",
};

#[derive(Default)]
pub struct Bounds;

impl Checker for Bounds {
    fn wants(call: &Shape) -> bool {
        use Effect::*;
        match call.effect() {
            Allocate(allocation) => allocation.parent.is_some(),
            Create(creation) => matches!(creation.detail, Detail::Texture(_)),
            effect => matches!(effect, Copy(_) | Fill { .. } | Map(_) | BindTexture(_) | Npp(_)),
        }
    }

    fn see(&mut self, call: &Call, state: &State, found: &mut Found) {
        for (used, held) in state.live_uses() {
            match used.region.pixels {
                Some(pixels) if held.allocation.kind == MemoryKind::Image => {
                    image(call, used.role, pixels, held, found)
                }
                _ => range(call, used, held, found),
            }
        }
        match call.effect() {
            Effect::Copy(_) if call.api() != Api::OpenCl => direction(call, state, found),
            Effect::Allocate(part) if part.kind == MemoryKind::SubBuffer => {
                sub_buffer(call, part.parent.map_or(0, |(_, origin)| origin), state, found)
            }
            _ => {}
        }
    }
}

fn range(call: &Call, used: &Use, held: &Held, found: &mut Found) {
    let Allocation { kind, bytes, .. } = held.allocation;
    let (offset, extent) = (used.offset, used.region.extent);
    // Neighbouring reservations and registrations work as one, and an array is not linear.
    let has_end = bytes > 0
        && !matches!(
            kind,
            MemoryKind::Reserved | MemoryKind::Registered | MemoryKind::Array | MemoryKind::Image
        );
    if let excess @ 1.. = offset.saturating_add(extent).saturating_sub(bytes)
        && has_end
        && extent > 0
    {
        found.report(&OUT_OF_BOUNDS, call.mark, || {
            let from = if offset > 0 { format!(" from offset {offset}") } else { String::new() };
            // A negative number arrives as a huge one, and a sum with it saturates at -1.
            let problem = match [offset, extent].map(u64::cast_signed) {
                [-1, _] => "has a negative offset into".into(),
                [offset @ ..0, _] => format!("has the negative offset {offset} into"),
                [_, -1] => "has a negative size in".into(),
                [_, size @ ..0] => format!("has the negative size {size} in"),
                _ => format!("spans {extent} bytes{from}, {excess} past the end of"),
            };
            note(format!("{} {problem} {}{}", used.title(call), held.title(), call.outcome_text()))
                .with(held.created, "allocated here")
        });
    }
}

fn image(call: &Call, role: Role, [origin, region]: [[u64; 3]; 2], held: &Held, found: &mut Found) {
    let Allocation { size, pixel_bytes, .. } = held.allocation;
    let ends = [0, 1, 2].map(|axis| origin[axis].saturating_add(region[axis]));
    // An origin beyond the axes names a level of a mipmap, and the call then succeeds.
    let is_mipmap =
        call.meaning.succeeded && (0..3).any(|axis| size[axis] == 1 && origin[axis] > 0);
    if (region.contains(&0) || (0..3).any(|axis| ends[axis] > size[axis])) && !is_mipmap {
        found.report(&IMAGE_REGION, call.mark, || {
            let is_bytes = pixel_bytes > 1 && ends[0] == size[0].saturating_mul(pixel_bytes);
            let guess = if is_bytes { "; the width looks like a count of bytes" } else { "" };
            let which = match (call.effect(), role) {
                (Effect::Copy(_), Role::Source) => "source image",
                (Effect::Copy(_), _) => "destination image",
                _ => "image",
            };
            let [origin, region] = [origin, region].map(|axes| axes.map(u64::cast_signed));
            let problem = format!("origin {origin:?} and region {region:?} do not fit the {which} of {size:?} pixels{guess}");
            note(problem).with(held.created, "created here")
        });
    }
}

fn direction(call: &Call, state: &State, found: &mut Found) {
    use MemoryKind::*;
    let is_on_device =
        |held: &Held| matches!(held.allocation.kind, Device | StreamOrdered | NppImage | NppSignal);
    if let Some((used, held)) = state
        .live_uses()
        .find(|(used, held)| used.region.side == Some(Side::Host) && is_on_device(held))
    {
        found.report(&COPY_DIRECTION, call.mark, || {
            note(format!(
                "the copy takes {} for host memory, but it lies in {}",
                used.title(call),
                held.title()
            ))
            .with(held.created, "allocated here")
        });
    } else if call.failed_with(&["invalidvalue"]) && found.explained != Some(call.mark) {
        // An unknown pointer alone proves nothing; that the copy was refused does.
        let is_stray = |used: &&Use| {
            matches!(used.region.memory, Memory::Pointer(1..))
                && used.slot.is_none()
                && used.region.side == Some(Side::Device)
        };
        if let Some(used) = state.uses.iter().find(is_stray) {
            found.report(&COPY_DIRECTION, call.mark, || {
                note(format!(
                    "the copy takes {} for device memory, but {:#x} is not in any CUDA allocation",
                    used.title(call),
                    used.region.memory.id()
                ))
            });
        }
    }
}

fn sub_buffer(call: &Call, origin: u64, state: &State, found: &mut Found) {
    let devices = state.environment.devices(Api::OpenCl);
    let alignment = devices.filter_map(|device| Limit::SUB_BUFFER_ALIGNMENT.of(Some(device))).min();
    if call.failed_with(&["misalignedsubbufferoffset"])
        || alignment.is_some_and(|bytes| !origin.is_multiple_of(bytes))
    {
        let alignment =
            alignment.map_or("the device's alignment".into(), |bytes| format!("{bytes} bytes"));
        found.report(&SUB_BUFFER_MISALIGNED, call.mark, || {
            note(format!("the origin {origin} is not a multiple of {alignment}"))
        });
    }
}
