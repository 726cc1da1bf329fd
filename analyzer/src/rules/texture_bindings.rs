//! What a texture is bound to, or created from.

use super::prelude::*;

const FLOAT: u8 = 2;

pub static TEXTURE_MISALIGNED: Rule = Rule {
    name: "texture-misaligned",
    severity: Error,
    needs: OneCall,
    summary: "A texture's memory is off the device's alignment",
    explanation: "A texture object's memory must start at a multiple of `textureAlignment`. So must a texture reference's, \
        unless the binding is given an `offset` to fill in.",
    fix: "Use the start of the allocation and add the offset to the index in the kernel.",
    wrong: "cudaBindTexture(NULL, table, data + 3, bytes);",
    right: "size_t offset;\ncudaBindTexture(&offset, table, data + 3, bytes);",
};

pub static TEXTURE_PITCH: Rule = Rule {
    name: "texture-pitch",
    severity: Error,
    needs: OneCall,
    summary: "A two-dimensional texture's pitch is off the device's alignment",
    explanation: "The pitch must be a multiple of `texturePitchAlignment`, which a tightly packed row seldom is.",
    fix: "Allocate with `cudaMallocPitch` and pass the pitch that it returns.",
    wrong: "cudaMalloc(&data, 36 * 4);\ncudaBindTexture2D(NULL, image, data, 9, 4, 36);",
    right: "cudaMallocPitch(&data, &pitch, 36, 4);\ncudaBindTexture2D(NULL, image, data, 9, 4, pitch);",
};

pub static TEXTURE_NOT_BOUND: Rule = Rule {
    name: "texture-not-bound",
    severity: Error,
    needs: OneCall,
    summary: "The alignment offset was asked of a texture reference that is not bound",
    explanation: "`cudaGetTextureAlignmentOffset` then fails and leaves the variable as it was.",
    fix: "Ask after binding and before unbinding, or take the offset from the binding call.",
    wrong: "cudaGetTextureAlignmentOffset(&offset, &table);\ncudaBindTexture(NULL, table, data, bytes);",
    right: "cudaBindTexture(&offset, table, data, bytes);",
};

pub static TEXTURE_FORMAT: Rule = Rule {
    name: "texture-format",
    severity: Warning,
    needs: History,
    summary: "A texture reference is bound with another channel format than it, or its array, has",
    explanation: "Either the binding fails and the kernel reads an unbound reference, or the kernel reads the bits as \
        another type. Half floats read through a `float` reference are fine.",
    fix: "Make the descriptor from the reference's own type, with `cudaCreateChannelDesc<T>()`.",
    wrong: "texture<float> table;\ncudaBindTexture(NULL, table, data, cudaCreateChannelDesc<int>(), bytes);",
    right: "cudaBindTexture(NULL, table, data, cudaCreateChannelDesc<float>(), bytes);",
};

#[derive(Default)]
pub struct TextureBindings;

fn texture<'c>(call: &'c Shape) -> Option<&'c Texture> {
    match call.effect() {
        Effect::BindTexture(texture) => Some(texture),
        Effect::Create(creation) => match &creation.detail {
            Detail::Texture(texture) => Some(texture),
            _ => None,
        },
        _ => None,
    }
}

impl Checker for TextureBindings {
    fn wants(call: &Shape) -> bool {
        let asks_offset = matches!(call.effect(), Effect::Query(Query::TextureOffset(_)));
        texture(call).is_some() || (asks_offset && call.failed_with(&["invalidtexturebinding"]))
    }

    fn see(&mut self, call: &Call, state: &State, found: &mut Found) {
        if let Effect::Query(Query::TextureOffset(reference)) = call.effect() {
            found.report(&TEXTURE_NOT_BOUND, call.mark, || {
                note(format!(
                    "texture reference {reference:#x} is not bound, so no offset was written"
                ))
            });
        } else if let Some(texture) = texture(call) {
            alignment(call, texture, state, found);
            format(call, texture, state, found);
        }
    }
}

fn alignment(call: &Call, texture: &Texture, state: &State, found: &mut Found) {
    let (Memory::Pointer(address), device) = (texture.region.memory, state.device(call)) else {
        return;
    };
    if let Some(alignment) = Limit::TEXTURE_ALIGNMENT.of(device)
        && let excess @ 1.. = address % alignment
        && texture.alignment_offset.is_none()
    {
        let message = format!(
            "the texture starts at {address:#x}, {excess} bytes past a multiple of {alignment}, and no offset is returned"
        );
        let allocated = state.live_uses().next().map(|(_, held)| held.created);
        found.report(&TEXTURE_MISALIGNED, call.mark, || {
            note(message).with(allocated, "allocated here")
        });
    }
    if let (Some(pitch), Some(alignment)) = (texture.pitch, Limit::PITCH_ALIGNMENT.of(device))
        && pitch % alignment != 0
    {
        found.report(&TEXTURE_PITCH, call.mark, || {
            note(format!(
                "the pitch of {pitch} bytes is not a multiple of the device's {alignment}"
            ))
        });
    }
}

fn format(call: &Call, texture: &Texture, state: &State, found: &mut Found) {
    let Some(given) = texture.channels else {
        return;
    };
    let widened = Channels {
        bits: given.bits.map(|bits| if given.kind == FLOAT && bits == 16 { 32 } else { bits }),
        ..given
    };
    let declared = texture
        .declared
        .filter(|declared| declared.bytes() > 0 && ![given, widened].contains(declared));
    let array = state.live_uses().find_map(|(_, held)| {
        Some((held.allocation.channels.filter(|own| *own != given)?, held.created))
    });
    let (owner, other, allocated) = match (declared, array) {
        (_, Some((channels, created))) => ("array", channels, Some(created)),
        (Some(declared), _) => ("reference", declared, None),
        _ => return,
    };
    let message = format!(
        "the texture is bound as {}, but the {owner} holds {}{}",
        title(given),
        title(other),
        call.outcome_text()
    );
    found.report(&TEXTURE_FORMAT, call.mark, || note(message).with(allocated, "allocated here"));
}

fn title(channels: Channels) -> String {
    let count = channels.bits.iter().filter(|bits| **bits > 0).count();
    let kind = ["signed", "unsigned", "float"].get(usize::from(channels.kind)).unwrap_or(&"other");
    format!("{count} x {}-bit {kind}", channels.bits[0])
}
