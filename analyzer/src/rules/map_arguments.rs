//! The arguments of OpenCL's maps, reads and writes.

use super::prelude::*;

const HOST_WRITE_ONLY: u64 = 1 << 7;
const HOST_READ_ONLY: u64 = 1 << 8;
const HOST_NO_ACCESS: u64 = 1 << 9;

pub static HOST_ACCESS: Rule = Rule {
    name: "host-access",
    severity: Error,
    needs: History,
    summary: "A map, read or write goes against the object's host access flags",
    explanation: "`CL_MEM_HOST_READ_ONLY`, `CL_MEM_HOST_WRITE_ONLY` and `CL_MEM_HOST_NO_ACCESS` are promises about what the host will do. \
        A sub-buffer or an image inherits them from its buffer.",
    fix: "Drop the flag when creating the object, or go through a copy that the host may access.",
    wrong: "buffer = clCreateBuffer(context, CL_MEM_HOST_READ_ONLY, bytes, NULL, NULL);\n\
        clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, bytes, 0, NULL, NULL, NULL);",
    right: "buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, NULL);",
};

pub static MAP_FLAGS: Rule = Rule {
    name: "map-flags",
    severity: Error,
    needs: OneCall,
    summary: "A map's flags exclude each other",
    explanation: "`CL_MAP_WRITE_INVALIDATE_REGION` lets the driver skip fetching the old contents, so it must stand alone. \
        Not every driver refuses it beside `CL_MAP_READ` or `CL_MAP_WRITE`.",
    fix: "To keep the contents, use `CL_MAP_READ | CL_MAP_WRITE`. To overwrite them all, use the one flag.",
    wrong: "clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION, ...);",
    right: "clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, ...);",
};

pub static MISSING_PITCH: Rule = Rule {
    name: "missing-pitch",
    severity: Error,
    needs: History,
    summary: "An image was mapped without a place for its pitch",
    explanation: "`image_row_pitch` must never be null, and `image_slice_pitch` must not be for a three-dimensional image or an array of images.",
    fix: "Pass variables for the pitches, and step through the rows and slices by them.",
    wrong: "clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_READ, origin, region, NULL, NULL, 0, NULL, NULL, NULL);",
    right: "clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_READ, origin, region, &pitch, NULL, 0, NULL, NULL, NULL);",
};

pub static PADDED_PITCH: Rule = Rule {
    name: "padded-pitch",
    severity: Advice,
    needs: History,
    summary: "A mapped image's rows are longer than the mapped pixels",
    explanation: "Code that steps by width × pixel size works until a driver pads the rows, or a part of the image is mapped. \
        A trace cannot see the host's arithmetic, so this only says where to look.",
    fix: "Make sure that rows are addressed by `image_row_pitch`.",
    wrong: "row = pixels + y * width * 4;",
    right: "row = pixels + y * pitch;",
};

#[derive(Default)]
pub struct MapArguments;

impl Checker for MapArguments {
    fn wants(call: &Shape) -> bool {
        call.api() == Api::OpenCl
            && match call.effect() {
                Effect::Copy(copy) => [copy.from.side, copy.to.side].contains(&Some(Side::Host)),
                effect => matches!(effect, Effect::Map(_)),
            }
    }

    #[inline(always)]
    fn may_find(&self, call: &Call, state: &State) -> bool {
        state.used.flags & (HOST_NO_ACCESS | HOST_READ_ONLY | HOST_WRITE_ONLY) != 0
            || matches!(call.effect(), Effect::Map(_))
    }

    fn see(&mut self, call: &Call, state: &State, found: &mut Found) {
        if matches!(call.effect(), Effect::Map(mapping) if mapping.has_clashing_flags) {
            found.report(&MAP_FLAGS, call.mark, || {
                note(format!(
                    "CL_MAP_WRITE_INVALIDATE_REGION is combined with CL_MAP_READ or CL_MAP_WRITE{}",
                    call.outcome_text()
                ))
            });
        }
        for (used, held) in
            state.live_uses().filter(|(used, _)| matches!(used.region.memory, Memory::Object(_)))
        {
            let (reads, writes) = match call.effect() {
                Effect::Map(mapping) => {
                    pitches(call, mapping, held, found);
                    (mapping.reads, mapping.writes)
                }
                _ => (used.mode == Mode::Reads, used.mode == Mode::Writes),
            };
            let bans = [
                (HOST_NO_ACCESS, "CL_MEM_HOST_NO_ACCESS", reads || writes),
                (HOST_READ_ONLY, "CL_MEM_HOST_READ_ONLY", writes),
                (HOST_WRITE_ONLY, "CL_MEM_HOST_WRITE_ONLY", reads),
            ];
            if let Some((flag, name, _)) =
                bans.iter().find(|(flag, _, applies)| *applies && held.allocation.flags & flag != 0)
            {
                let verb = if writes && *flag != HOST_WRITE_ONLY { "writes" } else { "reads" };
                found.report(&HOST_ACCESS, call.mark, || {
                    note(format!("the host {verb} {}, which is {name}", held.title()))
                        .with(held.created, "created here")
                });
            }
        }
    }
}

fn pitches(call: &Call, mapping: &Mapping, held: &Held, found: &mut Found) {
    let Some([_, [width, rows, _]]) = mapping.region.pixels else {
        return;
    };
    let missing = match mapping.pitches {
        [None, _] => "image_row_pitch",
        [_, None] if held.allocation.has_slices => "image_slice_pitch",
        [Some(pitch), _] => {
            let tight = width.saturating_mul(held.allocation.pixel_bytes);
            if rows > 1 && (1..pitch).contains(&tight) {
                found.report(&PADDED_PITCH, call.mark, || note(format!("the mapped rows are {pitch} bytes apart, and their {width} pixels take {tight}")));
            }
            return;
        }
    };
    found.report(&MISSING_PITCH, call.mark, || {
        note(format!("`{missing}` is null")).with(held.created, "the image was created here")
    });
}
