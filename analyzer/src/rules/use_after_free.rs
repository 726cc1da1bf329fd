//! Memory and objects that are used when they are gone.

use super::prelude::*;

pub static USE_AFTER_FREE: Rule = Rule {
    name: "use-after-free",
    severity: Error,
    needs: History,
    summary: "Memory or an object was used after it was freed",
    explanation: "This often works until the memory is given out again. An OpenCL kernel does not retain its arguments, so they must \
        live until it is queued. A freed pointer among a CUDA kernel's arguments is a warning, since the kernel may not follow it; \
        pointers inside larger structs are not examined. So is a released handle where the OpenCL driver does not tell the \
        parameter's type, since it may be a number.",
    fix: "Free it after its last use.",
    wrong: "cudaFree(data);\nscale<<<blocks, 256>>>(data);",
    right: "scale<<<blocks, 256>>>(data);\ncudaFree(data);",
};

#[derive(Default)]
pub struct UseAfterFree;

/// The objects that a call names, but for memory.
#[inline(always)]
fn objects(call: &Shape, mut each: impl FnMut(ObjectKind, u64)) {
    use ObjectKind::*;
    let event = if call.api() == Api::OpenCl { ClEvent } else { Event };
    match call.meaning.queue {
        Some(Queue::Stream(stream)) => each(Stream, stream),
        Some(Queue::OpenCl(queue)) => each(ClQueue, queue),
        _ => {}
    }
    call.meaning.waits_for.iter().for_each(|handle| each(event, *handle));
    match call.effect() {
        Effect::Launch(launch) if call.api() == Api::OpenCl => each(ClKernel, launch.function),
        Effect::LaunchGraph(graph) => each(GraphExec, *graph),
        Effect::SetArgument { kernel, .. } => each(ClKernel, *kernel),
        Effect::Build { program } => each(ClProgram, *program),
        Effect::Retain(object) => each(object.kind, object.handle),
        Effect::RecordEvent(handle) | Effect::WaitEvent(handle) | Effect::Callback(handle) => {
            each(event, *handle)
        }
        Effect::ReadTimes(events) => {
            events.iter().flatten().for_each(|handle| each(event, *handle))
        }
        Effect::Synchronize(Scope::Events(events))
        | Effect::Poll { scope: Scope::Events(events), .. } => {
            events.iter().for_each(|handle| each(event, *handle));
        }
        Effect::Create(creation) => {
            if let Detail::Kernel { program } = creation.detail {
                each(ClProgram, program);
            }
        }
        _ => {}
    }
}

impl Checker for UseAfterFree {
    fn wants(call: &Shape) -> bool {
        let mut names_any = false;
        objects(call, |_, _| names_any = true);
        names_any
            || call.is_work()
            || matches!(
                call.effect(),
                Effect::BindTexture(_) | Effect::Create(_) | Effect::Allocate(_)
            )
    }

    fn see(&mut self, call: &Call, state: &State, found: &mut Found) {
        if state.used.is_freed {
            uses(call, state, found);
        }
        let named = match *call.effect() {
            Effect::Retain(Object { kind: ObjectKind::ClMemory, handle }) => {
                Some(Memory::Object(handle))
            }
            Effect::Unmap { memory, .. } => Some(memory),
            Effect::SetArgument { value, .. } if !call.meaning.succeeded => state
                .argument_memory(value, call)
                .and_then(|slot| Some(state.heap.get(slot)?.allocation.memory)),
            _ => None,
        };
        if let Some((_, held)) = named
            .filter(|_| state.heap.has_dead())
            .and_then(|memory| state.heap.find(memory, call))
            .filter(|(_, held)| held.freed.is_some())
        {
            found.report(&USE_AFTER_FREE, call.mark, || {
                freed(format!("{} is given {}", call.name(), held.title()), held)
            });
        }
        objects(
            call,
            #[inline(always)]
            |kind, handle| {
                if state.objects.has_released(kind)
                    && let Some(object) = state.objects.get(kind, handle, call)
                    && let Some(released) = object.released
                {
                    found.report(&USE_AFTER_FREE, call.mark, || {
                        note(format!("{} {handle:#x} is used after its release", kind.title()))
                            .with(released, "released here")
                            .with(object.created, "created here")
                    });
                }
            },
        );
    }
}

#[cold]
fn uses(call: &Call, state: &State, found: &mut Found) {
    for (used, held) in state.known_uses().filter(|(_, held)| held.freed.is_some()) {
        // The host's allocator can be given these addresses without a call that the trace shows.
        let may_be_hosts = matches!(used.region.memory, Memory::Pointer(_))
            && matches!(call.effect(), Effect::Copy(_))
            && used.region.side != Some(Side::Device)
            && call.meaning.succeeded;
        let is_doubtful = match (used.role, used.region.memory) {
            (Role::KernelArgument(index), Memory::Object(_)) => {
                call.meaning.succeeded && call.declared_type(index).is_empty()
            }
            _ => used.is_kernels() && call.api() != Api::OpenCl,
        };
        let severity = if is_doubtful { Warning } else { Error };
        if !may_be_hosts {
            found.report_as(&USE_AFTER_FREE, severity, call.mark, || {
                freed(used.title_in(held, call), held)
            });
        }
    }
}

fn freed(what: String, held: &Held) -> super::checker::Note {
    note(format!("{what}, which was freed"))
        .with(held.freed, "freed here")
        .with(held.created, "allocated here")
}
