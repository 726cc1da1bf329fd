//! Launches that read a texture which is gone, or whose memory is.

use super::prelude::*;
use rustc_hash::FxHashMap;

pub static TEXTURE_MEMORY_FREED: Rule = Rule {
    name: "texture-memory-freed",
    severity: Warning,
    needs: History,
    summary: "A kernel was launched with a texture whose memory is freed",
    explanation: "A texture does not keep its memory alive. An object counts as used if it is a `cudaTextureObject_t` argument; \
        a reference, by the kernel that was launched first after its binding.",
    fix: "Free the memory after the last launch, or bind the texture to its replacement.",
    wrong: "cudaBindTexture(NULL, table, data, bytes);\ncudaFree(data);\nfetch<<<1, 32>>>(out);",
    right: "fetch<<<1, 32>>>(out);\ncudaUnbindTexture(table);\ncudaFree(data);",
};

pub static TEXTURE_DESTROYED: Rule = Rule {
    name: "texture-destroyed",
    severity: Warning,
    needs: History,
    summary: "A texture object was destroyed before the launch that takes it",
    explanation: "The handle is a small number that the driver hands out again, so the kernel reads nothing or another texture. \
        A wrapper whose copy destroys the object is the usual cause. To tell the handle from a plain number, the argument \
        must be an `unsigned long long` of the first launch after the object was destroyed.",
    fix: "Destroy the object after the last launch that takes it.",
    wrong: "cudaDestroyTextureObject(table);\nfetch<<<1, 32>>>(table, out);",
    right: "fetch<<<1, 32>>>(table, out);\ncudaDestroyTextureObject(table);",
};

#[derive(Default)]
pub struct TextureLifetime {
    /// By reference: its binding, and the kernel that was launched first after it.
    readers: FxHashMap<u64, (Mark, u64)>,
    last_launch_ns: u64,
}

impl Checker for TextureLifetime {
    fn wants(call: &Shape) -> bool {
        call.api() != Api::OpenCl && matches!(call.effect(), Effect::Launch(_))
    }

    fn see(&mut self, call: &Call, state: &State, found: &mut Found) {
        let Effect::Launch(launch) = call.effect() else {
            return;
        };
        for (reference, binding) in &state.bindings {
            let reader = self.readers.entry(*reference).or_default();
            if reader.0 != binding.bound {
                *reader = (binding.bound, launch.function);
            }
            if reader.1 == launch.function {
                check_memory(call, state, binding.memory, (binding.bound, "bound here"), found);
            }
        }
        for word in call.words.iter().filter(|word| word.ty == WordType::Handle) {
            let kinds = [ObjectKind::Texture, ObjectKind::Surface].into_iter();
            let objects = kinds.filter_map(|kind| state.objects.get(kind, word.value, call));
            let Some(object) = objects.min_by_key(|object| object.released.is_some()) else {
                continue;
            };
            match object.released {
                None => check_memory(
                    call,
                    state,
                    object.memory,
                    (object.created, "the texture was created here"),
                    found,
                ),
                Some(destroyed) if destroyed.start_ns > self.last_launch_ns => {
                    let message = format!(
                        "argument {} of {} is texture object {:#x}, which was destroyed",
                        word.index,
                        call.kernel_title(),
                        word.value
                    );
                    found.report(&TEXTURE_DESTROYED, call.mark, || {
                        note(message)
                            .with(destroyed, "destroyed here")
                            .with(object.created, "created here")
                    });
                }
                Some(_) => {}
            }
        }
        self.last_launch_ns = call.mark.start_ns;
    }
}

fn check_memory(
    call: &Call,
    state: &State,
    memory: Option<Slot>,
    (made, label): (Mark, &'static str),
    found: &mut Found,
) {
    if let Some(held) = memory.and_then(|slot| state.heap.get(slot))
        && let Some(freed) = held.freed
    {
        found.report(&TEXTURE_MEMORY_FREED, call.mark, || {
            note(format!(
                "{} reads a texture on {}, which was freed",
                call.kernel_title(),
                held.title()
            ))
            .with(freed, "freed here")
            .with(made, label)
        });
    }
}
