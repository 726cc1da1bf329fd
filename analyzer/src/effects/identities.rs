//! The addresses and handles in a meaning, which say what a call acts on but not what it does.

use super::*;

type Visit<'v> = &'v mut dyn FnMut(&mut u64);

impl Meaning {
    /// Always in the same order, whatever their values.
    #[inline(always)]
    pub(crate) fn visit_identities(&mut self, mut visit: impl FnMut(&mut u64)) {
        if let Some(Queue::Stream(handle) | Queue::OpenCl(handle)) = &mut self.queue {
            visit(handle);
        }
        self.waits_for.iter_mut().for_each(&mut visit);
        self.event.iter_mut().for_each(&mut visit);
        match &mut self.effect {
            Effect::None
            | Effect::Enqueue
            | Effect::Signal
            | Effect::Await
            | Effect::BeginCapture
            | Effect::EndCapture
            | Effect::SelectDevice(_)
            | Effect::Reset
            | Effect::NppScratch { .. }
            | Effect::NppSetStream
            | Effect::Query(
                Query::DriverVersion(_) | Query::DeviceProperties | Query::FreeMemory,
            ) => {}
            Effect::LaunchGraph(id)
            | Effect::Callback(id)
            | Effect::Retain(Object { handle: id, .. })
            | Effect::Release(Object { handle: id, .. })
            | Effect::RecordEvent(id)
            | Effect::WaitEvent(id)
            | Effect::Build { program: id }
            | Effect::SelectContext(id)
            | Effect::UnbindTexture(id)
            | Effect::Query(
                Query::TextureOffset(id)
                | Query::KernelVersions { function: id, .. }
                | Query::Handle(Object { handle: id, .. })
                | Query::Address(id),
            ) => visit(id),
            Effect::Allocate(allocation) => {
                visit(allocation.memory.id_mut());
                allocation.parent.iter_mut().for_each(|(parent, _)| visit(parent));
            }
            Effect::Free { memory, .. } => visit(memory.id_mut()),
            Effect::Disown(addresses) => addresses.iter_mut().for_each(visit),
            Effect::Copy(copy) => {
                visit(copy.from.memory.id_mut());
                visit(copy.to.memory.id_mut());
            }
            Effect::Fill { region, .. } => visit(region.memory.id_mut()),
            Effect::Launch(launch) => visit(&mut launch.function),
            Effect::Synchronize(scope) | Effect::Poll { scope, .. } => {
                if let Scope::Events(events) = scope {
                    events.iter_mut().for_each(visit);
                }
            }
            Effect::Map(mapping) => {
                visit(mapping.region.memory.id_mut());
                visit(&mut mapping.pointer);
            }
            Effect::Unmap { memory, pointer } => {
                visit(memory.id_mut());
                visit(pointer);
            }
            Effect::Create(creation) => of_creation(creation, &mut visit),
            Effect::ReadTimes(events) => events.iter_mut().flatten().for_each(visit),
            Effect::SetArgument { kernel, value, .. } => {
                visit(kernel);
                if let Argument::Word(id) | Argument::Pointer(id) = value {
                    visit(id);
                }
            }
            Effect::BindTexture(texture) => of_texture(texture, &mut visit),
            Effect::Npp(npp) => {
                npp.operands.iter_mut().for_each(|operand| visit(&mut operand.address))
            }
        }
    }
}

fn of_creation(creation: &mut Creation, visit: Visit) {
    creation.handles.iter_mut().for_each(&mut *visit);
    match &mut creation.detail {
        Detail::Queue { device: id, .. } | Detail::Kernel { program: id } | Detail::CloneOf(id) => {
            visit(id)
        }
        Detail::Texture(texture) => of_texture(texture, visit),
        Detail::None | Detail::Stream { .. } | Detail::ForeignEvent | Detail::Program { .. } => {}
    }
}

fn of_texture(texture: &mut Texture, visit: Visit) {
    visit(&mut texture.handle);
    visit(texture.region.memory.id_mut());
}

impl Memory {
    fn id_mut(&mut self) -> &mut u64 {
        use Memory::*;
        let (Pointer(id) | Object(id) | Array(id) | Physical(id) | Symbol(id)) = self;
        id
    }
}
