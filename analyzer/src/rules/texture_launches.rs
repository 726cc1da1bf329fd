//! Launches while a texture reference is bound. A trace does not show which kernel reads which
//! reference, so the first launch after a binding is taken to.

use super::prelude::*;
use rustc_hash::FxHashMap;

pub static TEXTURE_OFFSET_IGNORED: Rule = Rule {
    name: "texture-offset-ignored",
    severity: Warning,
    needs: History,
    summary: "A texture was bound at an alignment offset that no launch received",
    explanation: "The hardware binds at the aligned address below the pointer and returns the difference. A kernel that \
        does not add it reads the wrong elements, and nothing fails. The offset counts as received if it is among a \
        launch's arguments, in bytes or in elements, or if the program writes to a device variable after the binding.",
    fix: "Pass `offset / sizeof(element)` to the kernel and add it to each index.",
    wrong: "cudaBindTexture(&offset, table, data + 3, bytes);\nfetch<<<1, 32>>>(out);",
    right: "cudaBindTexture(&offset, table, data + 3, bytes);\nfetch<<<1, 32>>>(out, offset / sizeof(float));",
};

pub static TEXTURE_REBOUND: Rule = Rule {
    name: "texture-rebound",
    severity: Warning,
    needs: History,
    summary: "Another thread rebound a texture reference between a binding and its launch",
    explanation: "A texture reference is one global variable for all the threads on a device, so the launch reads the other thread's memory.",
    fix: "Use texture objects, or hold a lock from the binding to the launch.",
    wrong: "// in two threads\ncudaBindTexture(NULL, table, own_data, bytes);\nfetch<<<1, 32>>>(out);",
    right: "std::lock_guard guard(table_lock);\ncudaBindTexture(NULL, table, own_data, bytes);\nfetch<<<1, 32>>>(out);",
};

struct Watch {
    bound: Mark,
    memory: Memory,
    device: Option<u64>,
    /// In bytes and in elements, until a launch receives it.
    offset: Option<[u64; 2]>,
    launched: Option<Mark>,
}

#[derive(Default)]
pub struct TextureLaunches {
    watches: FxHashMap<u64, Watch>,
    /// By thread: its binding, and the one that replaced it before it launched.
    overtaken: FxHashMap<u32, [Mark; 2]>,
}

impl Checker for TextureLaunches {
    fn wants(call: &Shape) -> bool {
        let is_wanted = match call.effect() {
            Effect::Copy(copy) => matches!(copy.to.memory, Memory::Symbol(_)),
            effect => matches!(
                effect,
                Effect::BindTexture(_) | Effect::UnbindTexture(_) | Effect::Launch(_)
            ),
        };
        is_wanted && call.meaning.succeeded && call.api() != Api::OpenCl
    }

    fn see(&mut self, call: &Call, state: &State, found: &mut Found) {
        match call.effect() {
            Effect::BindTexture(texture) => self.bind(call, texture, state, found),
            _ if self.watches.is_empty() => {}
            Effect::UnbindTexture(reference) => {
                self.watches.remove(reference).iter().for_each(|watch| watch.close(found))
            }
            Effect::Launch(_) => self.launch(call, found),
            _ => self.watches.values_mut().for_each(|watch| watch.offset = None),
        }
    }

    fn finish(&mut self, _: &State, _: &[Origin], found: &mut Found) {
        self.watches.values().for_each(|watch| watch.close(found));
    }
}

impl TextureLaunches {
    fn bind(&mut self, call: &Call, texture: &Texture, state: &State, found: &mut Found) {
        let element = texture.channels.map_or(4, Channels::bytes).max(1);
        let (memory, device) = (texture.region.memory, state.current_device(call.mark.tid));
        let watch = Watch {
            bound: call.mark,
            memory,
            device,
            offset: texture
                .alignment_offset
                .filter(|offset| *offset > 0)
                .map(|offset| [offset, offset / element]),
            launched: None,
        };
        self.overtaken.remove(&call.mark.tid);
        if let Some(old) = self.watches.insert(texture.handle, watch) {
            old.close(found);
            if old.bound.tid != call.mark.tid
                && old.launched.is_none()
                && old.memory != memory
                && old.device == device
            {
                self.overtaken.insert(old.bound.tid, [old.bound, call.mark]);
            }
        }
    }

    fn launch(&mut self, call: &Call, found: &mut Found) {
        if let Some([own, other]) = self.overtaken.remove(&call.mark.tid) {
            let message = format!(
                "thread {} rebound the texture before thread {} launched {}",
                other.tid,
                own.tid,
                call.kernel_title()
            );
            found.report(&TEXTURE_REBOUND, other, || {
                note(message).with(own, "first bound here").with(call.mark, "launched here")
            });
        }
        let arguments = call.member.kernel_arguments(&call.template());
        let is_hidden = call.kernel.is_none_or(|kernel| kernel.params.len() != arguments.len())
            || arguments.iter().any(|argument| argument.bytes > 8 * argument.words.len());
        let words = || arguments.iter().flat_map(|argument| argument.words);
        for watch in self.watches.values_mut() {
            watch.launched.get_or_insert(call.mark);
            watch.offset.take_if(|offset| {
                is_hidden
                    || words().any(|word| {
                        offset.contains(&(word & 0xffff_ffff)) || offset.contains(&(word >> 32))
                    })
            });
        }
    }
}

impl Watch {
    fn close(&self, found: &mut Found) {
        if let (Some([bytes, elements]), Some(launched)) = (self.offset, self.launched) {
            let message = format!(
                "the texture is bound at an offset of {bytes} bytes ({elements} elements), which no launch receives"
            );
            found.report(&TEXTURE_OFFSET_IGNORED, self.bound, || {
                note(message).with(launched, "launched without it here")
            });
        }
    }
}
