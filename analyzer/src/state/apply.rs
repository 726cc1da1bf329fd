//! How each effect changes the memory and the objects.

use super::heap::MAX_MAPS;
use super::objects::SetArgument;
use super::{Binding, Call, Held, Mapped, Slot, State};
use crate::effects::{
    Allocation, Argument, Creation, Detail, Effect, Memory, MemoryKind, Object, ObjectKind, Query,
};

/// More arguments than any device takes.
const MAX_ARGUMENTS: u64 = 4096;

impl State<'_> {
    /// To be called after [`State::look_up`], once the rules have seen the call.
    #[inline(always)]
    pub fn apply(&mut self, call: &Call) {
        if let (Effect::EndCapture, Some(lane)) = (call.effect(), self.lane) {
            self.order.end_capture(lane);
        }
        if !call.meaning.succeeded {
            self.is_poisoned |= call.reports_fault();
            self.has_faulted |= self.is_poisoned;
            if let Effect::Launch(launch) = call.effect() {
                self.note_refusal(**launch, call);
            }
            if let Effect::Free { memory, .. } | Effect::Unmap { memory, .. } = call.effect()
                && let Some(held) = self.live_mut(*memory, call)
            {
                held.is_mishandled = true;
            }
            // PoCL returns a context even where it finds no device, and lets it be released.
            if let Effect::Create(creation) = call.effect() {
                let kind = creation.kind;
                creation
                    .handles
                    .iter()
                    .for_each(|&handle| self.objects.lend(Object { kind, handle }));
            }
            return;
        }
        self.advance(call);
        match call.effect() {
            Effect::Allocate(allocation) if allocation.memory.id() != 0 => {
                // A graph's memory comes and goes with each of its launches.
                let kind = if self.is_captured() { MemoryKind::Imported } else { allocation.kind };
                self.heap.allocate(Allocation { kind, ..**allocation }, call, self.work);
            }
            Effect::Free { memory, .. } => self.free(*memory, call),
            Effect::Disown(addresses) => {
                for address in addresses {
                    if let Some((slot, _)) = self.heap.find(Memory::Pointer(*address), call) {
                        self.heap.forget(slot);
                    }
                }
            }
            Effect::Create(creation) => self.create(creation, call),
            Effect::Retain(Object { kind: ObjectKind::ClMemory, handle }) => {
                if let Some(held) = self.live_mut(Memory::Object(*handle), call) {
                    held.references += 1;
                }
            }
            Effect::Release(Object { kind: ObjectKind::ClMemory, handle }) => {
                self.free(Memory::Object(*handle), call)
            }
            Effect::Retain(object) => {
                if let Some(tracked) = self.objects.get_mut(object.kind, object.handle, call) {
                    tracked.references += u64::from(tracked.references > 0);
                }
            }
            Effect::Release(object) => self.objects.release(*object, call),
            Effect::Map(mapping) => self.change_maps(mapping.region.memory, call, |held| {
                if held.maps.len() == MAX_MAPS {
                    held.maps.remove(0);
                    held.lost_maps = true;
                }
                held.maps.push(Mapped { mapping: **mapping, mark: call.mark });
            }),
            Effect::Unmap { memory, pointer } => {
                self.change_maps(*memory, call, |held| {
                    match held.maps.iter().rposition(|map| map.mapping.pointer == *pointer) {
                        Some(index) => {
                            held.maps.remove(index);
                            held.last_unmap = Some((*pointer, call.mark));
                        }
                        None => held.is_mishandled = true,
                    }
                })
            }
            Effect::SetArgument { kernel, index, value } if *index < MAX_ARGUMENTS => {
                self.set_argument(*kernel, *index as usize, *value, call);
            }
            Effect::BindTexture(texture) => {
                let memory = self.uses.first().and_then(|used| used.slot);
                self.bindings.insert(texture.handle, Binding { memory, bound: call.mark });
            }
            Effect::UnbindTexture(reference) => _ = self.bindings.remove(reference),
            Effect::SelectDevice(device) => {
                _ = self.selected_devices.insert(call.mark.tid, Some(*device))
            }
            Effect::SelectContext(_) => _ = self.selected_devices.insert(call.mark.tid, None),
            Effect::NppSetStream => self.npp_stream = call.meaning.queue.unwrap_or(self.npp_stream),
            Effect::Reset => {
                self.heap.reset();
                self.objects.reset();
                self.bindings.clear();
                self.is_poisoned = false;
            }
            Effect::Query(Query::Handle(object)) => self.lend(*object, call),
            Effect::Callback(event) => {
                self.lend(Object { kind: ObjectKind::ClEvent, handle: *event }, call)
            }
            Effect::Query(Query::Address(address))
                if self.live_mut(Memory::Pointer(*address), call).is_none() =>
            {
                let allocation =
                    Allocation::new(Memory::Pointer(*address), MemoryKind::Imported, 0);
                self.heap.allocate(allocation, call, self.work);
            }
            _ => {}
        }
    }

    fn live_mut(&mut self, memory: Memory, call: &Call) -> Option<&mut Held> {
        let (slot, _) = self.heap.find(memory, call)?;
        self.heap.get_mut(slot).filter(|held| held.freed.is_none())
    }

    fn change_maps(&mut self, memory: Memory, call: &Call, change: impl FnOnce(&mut Held)) {
        if let Some((slot, _)) =
            self.heap.find(memory, call).filter(|(_, held)| held.freed.is_none())
        {
            if let Some(held) = self.heap.get_mut(slot) {
                change(held);
            }
            self.heap.note_map_change(slot);
        }
    }

    fn free(&mut self, memory: Memory, call: &Call) {
        let is_captured = self.is_captured();
        let Some((slot, _)) = self.heap.find(memory, call) else {
            return;
        };
        let Some(held) = self
            .heap
            .get_mut(slot)
            .filter(|held| held.freed.is_none() && held.allocation.memory == memory)
        else {
            return;
        };
        held.references -= 1;
        // These live on elsewhere, or have other references than those that are followed.
        held.is_lent |= is_captured
            || matches!(
                held.allocation.kind,
                MemoryKind::Imported | MemoryKind::Registered | MemoryKind::Physical
            );
        if held.references == 0 {
            self.heap.free(slot, call.mark);
        }
    }

    fn lend(&mut self, object: Object, call: &Call) {
        if object.kind != ObjectKind::ClMemory {
            return self.objects.lend(object);
        }
        let memory = Memory::Object(object.handle);
        if let Some(held) = self.live_mut(memory, call) {
            held.is_lent = true;
        } else if let Some((slot, _)) = self.heap.find(memory, call) {
            self.heap.forget(slot);
        }
    }

    fn create(&mut self, creation: &Creation, call: &Call) {
        let kind = creation.kind;
        let arguments = match creation.detail {
            Detail::CloneOf(source) => {
                self.objects.get(kind, source, call).map(|source| source.arguments.clone())
            }
            _ => None,
        };
        for &handle in &creation.handles {
            let tracked = self.objects.create(
                Object { kind, handle },
                creation.detail.clone(),
                call,
                self.work,
            );
            tracked.memory = self.uses.first().and_then(|used| used.slot);
            tracked.arguments = arguments.clone().unwrap_or_default();
            if let Detail::Stream { is_blocking } = creation.detail {
                self.order.open_stream(handle, is_blocking);
            }
        }
    }

    /// The memory that an OpenCL kernel's argument stands for.
    pub fn argument_memory(&self, value: Argument, call: &Call) -> Option<Slot> {
        let memory = match value {
            Argument::Word(handle) => self.heap.find(Memory::Object(handle), call),
            Argument::Pointer(address) => self.heap.find(Memory::Pointer(address), call),
            _ => None,
        };
        // A sampler or a queue can be given the handle of a buffer that is gone.
        let is_other = |handle| {
            [ObjectKind::ClSampler, ObjectKind::ClQueue]
                .iter()
                .any(|kind| self.objects.get(*kind, handle, call).is_some())
        };
        memory
            .filter(|(_, held)| held.freed.is_none() || !is_other(held.allocation.memory.id()))
            .map(|(slot, _)| slot)
    }

    fn set_argument(&mut self, kernel: u64, index: usize, value: Argument, call: &Call) {
        let memory = self.argument_memory(value, call);
        if let Some(kernel) = self.objects.get_mut(ObjectKind::ClKernel, kernel, call) {
            if kernel.arguments.len() <= index {
                kernel.arguments.resize(index + 1, None);
            }
            kernel.arguments[index] = Some(SetArgument { value, memory });
        }
    }
}
