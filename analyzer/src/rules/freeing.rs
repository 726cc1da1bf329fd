//! Frees and releases that do not match their allocation.

use super::prelude::*;

pub static DOUBLE_FREE: Rule = Rule {
    name: "double-free",
    severity: Error,
    needs: History,
    summary: "Memory was freed twice, or an object was released once too often",
    explanation: "If the address or handle has been given out again by then, the second call destroys someone else's.",
    fix: "Give it one owner, and clear the variable after freeing. In OpenCL, retain for each further owner.",
    wrong: "cudaFree(data);\ncudaFree(data);",
    right: "cudaFree(data);\ndata = NULL;",
};

pub static WRONG_FREE: Rule = Rule {
    name: "wrong-free",
    severity: Error,
    needs: History,
    summary: "Memory was freed by the wrong function, or by a pointer into its middle",
    explanation: "The call fails and the memory leaks. Device memory goes to `cudaFree`, pinned memory to `cudaFreeHost`, \
        and registered memory to `cudaHostUnregister`.",
    fix: "Pass the pointer that the allocator returned to the function that belongs to it.",
    wrong: "cudaMallocHost(&staging, bytes);\ncudaFree(staging);",
    right: "cudaFreeHost(staging);",
};

#[derive(Default)]
pub struct Freeing;

/// The runtime's function that frees it. NPP's own come to the same as `cudaFree`.
fn freed_by(kind: MemoryKind) -> Option<&'static str> {
    use MemoryKind::*;
    Some(match kind {
        Device | StreamOrdered | Managed | NppImage | NppSignal => "cudaFree",
        Pinned => "cudaFreeHost",
        Registered => "cudaHostUnregister",
        Reserved => "cuMemAddressFree",
        Shared => "clSVMFree",
        _ => return None,
    })
}

impl Checker for Freeing {
    fn wants(call: &Shape) -> bool {
        matches!(call.effect(), Effect::Free { .. } | Effect::Release(_))
    }

    fn see(&mut self, call: &Call, state: &State, found: &mut Found) {
        match *call.effect() {
            Effect::Free { memory, kind } => free(call, memory, kind, state, found),
            Effect::Release(Object { kind: ObjectKind::ClMemory, handle }) => {
                free(call, Memory::Object(handle), MemoryKind::Buffer, state, found)
            }
            Effect::Release(Object { kind, handle }) => {
                if let Some(object) = state.objects.get(kind, handle, call)
                    && let Some(released) = object.released
                {
                    found.report(&DOUBLE_FREE, call.mark, || {
                        note(format!("{} {handle:#x} was already released", kind.title()))
                            .with(released, "first released here")
                            .with(object.created, "created here")
                    });
                }
            }
            _ => {}
        }
    }
}

fn free(call: &Call, memory: Memory, kind: MemoryKind, state: &State, found: &mut Found) {
    let Some((_, held)) = state.heap.find(memory, call) else {
        return;
    };
    let inside = memory.id() - held.allocation.memory.id();
    let (rule, problem) = match (held.freed, freed_by(held.allocation.kind), freed_by(kind)) {
        // CUDA notices a double free, so one that succeeds freed something that the trace did not see.
        (Some(_), ..)
            if inside > 0
                || (call.api() != Api::OpenCl
                    && call.api() != Api::Npp
                    && call.meaning.succeeded
                    && kind != MemoryKind::StreamOrdered) =>
        {
            return;
        }
        (Some(_), ..) => (&DOUBLE_FREE, "was already freed".into()),
        (None, Some(right), Some(used)) if right != used => {
            (&WRONG_FREE, format!("must be freed by {right}, not by {}", call.name()))
        }
        (None, Some(_), _) if inside > 0 => {
            (&WRONG_FREE, format!("is freed by a pointer {inside} bytes into it"))
        }
        _ => return,
    };
    found.report(rule, call.mark, || {
        note(format!("{} {problem}", held.title()))
            .with(held.freed, "first freed here")
            .with(held.created, "allocated here")
    });
}
