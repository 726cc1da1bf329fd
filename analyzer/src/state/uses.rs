//! The memory that a call names, looked up once for all the rules.

use super::{Call, Heap, Held, LOWEST_ADDRESS, LaneId, Reach, Slot, State, WordType};
use crate::effects::{
    Argument, Detail, Effect, Memory, MemoryKind, ObjectKind, Queue, Region, Side, volume,
};
use gputrace_apis::Api;

const MEM_WRITE_ONLY: u64 = 1 << 1;
const MEM_READ_ONLY: u64 = 1 << 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Reads,
    Writes,
    /// A kernel's pointer that is not const.
    Either,
    /// A kernel's pointer whose declaration the trace lacks.
    Unknown,
    /// Hands back what the host wrote.
    Unmaps,
    /// Names it without touching it, as binding a texture does.
    Refers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Source,
    Destination,
    Mapped,
    Texture,
    Parent,
    KernelArgument(usize),
    /// The index of an NPP function's parameter.
    Operand(usize),
}

#[derive(Clone, Copy)]
pub struct Use {
    pub region: Region,
    pub slot: Option<Slot>,
    /// Of its first byte within the allocation.
    pub offset: u64,
    pub mode: Mode,
    pub role: Role,
}

impl Use {
    pub fn title(&self, call: &Call) -> String {
        match self.role {
            Role::Source => "the source".into(),
            Role::Destination => "the destination".into(),
            Role::Mapped => "the region to map".into(),
            Role::Texture => "the texture".into(),
            Role::Parent => "the new memory object".into(),
            Role::KernelArgument(index) => format!("argument {index} of {}", call.kernel_title()),
            Role::Operand(index) => format!("`{}`", call.function.params[index].name),
        }
    }

    /// "the source lies in the 64-byte buffer 0x55d0".
    pub fn title_in(&self, held: &Held, call: &Call) -> String {
        let verb = match (self.region.memory, self.role) {
            (Memory::Pointer(_), Role::KernelArgument(_) | Role::Operand(_)) => "points into",
            (_, Role::KernelArgument(_)) => "is",
            _ => "lies in",
        };
        format!("{} {verb} {}", self.title(call), held.title())
    }

    pub fn is_kernels(&self) -> bool {
        matches!(self.role, Role::KernelArgument(_))
    }

    /// The allocation that keeps the accesses to its bytes, and which they are. `None` if it is
    /// unknown or freed.
    #[inline(always)]
    pub fn reach(&self, heap: &Heap) -> Option<(Slot, Reach)> {
        let held = heap.get(self.slot?).filter(|held| held.freed.is_none())?;
        let (allocation, region) = (&held.allocation, &self.region);
        let all = |is_exact| Reach { bytes: [0, allocation.bytes], is_exact };
        let reach = match (region.pixels, region.memory) {
            (Some([_, size]), _) => all(size == allocation.size),
            _ if region.has_gaps || region.extent == 0 => all(false),
            // An array is not linear, so a part of it is no range.
            (_, Memory::Array(_)) => all(region.extent == allocation.bytes),
            _ => Reach {
                bytes: [self.offset, self.offset.saturating_add(region.extent)],
                is_exact: true,
            },
        };
        Some(match (held.parent, allocation.parent) {
            (Some(parent), Some((_, origin))) if allocation.kind == MemoryKind::SubBuffer => {
                (parent, Reach { bytes: reach.bytes.map(|at| at.saturating_add(origin)), ..reach })
            }
            _ => (self.slot?, reach),
        })
    }
}

/// What holds for any of the allocations that a call uses.
#[derive(Clone, Copy, Default)]
pub struct Used {
    pub is_freed: bool,
    /// It or its parent may have an access that the call's own lane did not make.
    pub by_other_lanes: bool,
    pub flags: u64,
}

impl Used {
    #[inline(always)]
    fn add(&mut self, held: &Held, lane: Option<LaneId>) {
        self.is_freed |= held.freed.is_some();
        self.by_other_lanes |= held.parent.is_some()
            || held.accesses.iter().any(|access| Some(access.stamp.lane) != lane);
        self.flags |= held.allocation.flags;
    }
}

impl State<'_> {
    /// Finds the call's lane and uses, and gives the lane its waits.
    #[inline(always)]
    pub fn look_up(&mut self, call: &Call) {
        self.uses.clear();
        self.used = Used::default();
        self.lane = call.meaning.queue.map(|queue| {
            let queue = if queue == Queue::NppGlobal { self.npp_stream } else { queue };
            self.order.lane(queue, call.mark.tid)
        });
        self.await_events(call);
        match call.effect() {
            Effect::Copy(copy) => {
                self.add(call, copy.from, Mode::Reads, Role::Source);
                self.add(call, copy.to, Mode::Writes, Role::Destination);
                if copy.bytes == 0 {
                    self.size_buffer_by_image();
                }
            }
            Effect::Fill { region, .. } => {
                self.add(call, **region, Mode::Writes, Role::Destination)
            }
            Effect::Map(mapping) => {
                let mode = if mapping.writes { Mode::Writes } else { Mode::Reads };
                self.add(call, mapping.region, mode, Role::Mapped);
            }
            Effect::Unmap { memory, pointer } => {
                if let Some((_, held)) = self.heap.find(*memory, call)
                    && let Some(map) = held.maps.iter().rfind(|map| map.mapping.pointer == *pointer)
                    && map.mapping.writes
                    && held.allocation.needs_mapping()
                {
                    self.add(call, map.mapping.region, Mode::Unmaps, Role::Mapped);
                }
            }
            Effect::Allocate(allocation) => {
                if let Some((parent, offset)) = allocation.parent {
                    let region =
                        Region::new(Memory::Object(parent), None, offset, allocation.bytes);
                    self.add(call, region, Mode::Refers, Role::Parent);
                }
            }
            Effect::BindTexture(texture) => {
                self.add(call, texture.region, Mode::Refers, Role::Texture)
            }
            Effect::Create(creation) => {
                if let Detail::Texture(texture) = &creation.detail {
                    self.add(call, texture.region, Mode::Refers, Role::Texture);
                }
            }
            Effect::Npp(npp) => {
                for operand in &npp.operands {
                    let region = Region {
                        has_gaps: operand.rows.is_some_and(|rows| {
                            rows.step as u64 != rows.pixels.saturating_mul(rows.pixel_bytes)
                        }),
                        ..on_device(operand.address, operand.extent)
                    };
                    let mode = if operand.is_written { Mode::Writes } else { Mode::Reads };
                    self.add(call, region, mode, Role::Operand(operand.param));
                }
            }
            Effect::Launch(launch) if call.api() == Api::OpenCl => {
                self.add_arguments(call, launch.function)
            }
            Effect::Launch(launch) => {
                self.shared_bytes = launch.shared_bytes;
                for word in call.words.iter().filter(|word| word.value >= LOWEST_ADDRESS) {
                    let mode = match word.ty {
                        WordType::ConstPointer => Mode::Reads,
                        WordType::Pointer => Mode::Either,
                        WordType::Unknown => Mode::Unknown,
                        WordType::Handle | WordType::Other => continue,
                    };
                    self.add(
                        call,
                        on_device(word.value, 0),
                        mode,
                        Role::KernelArgument(word.index),
                    );
                }
            }
            _ => {}
        }
    }

    #[inline(always)]
    fn add(&mut self, call: &Call, region: Region, mode: Mode, role: Role) {
        let found = self.heap.find(region.memory, call);
        found.inspect(|(_, held)| self.used.add(held, self.lane));
        let inside = found.map_or(0, |(_, held)| region.memory.id() - held.allocation.memory.id());
        self.uses.push(Use {
            region,
            slot: found.map(|(slot, _)| slot),
            offset: inside.saturating_add(region.offset),
            mode,
            role,
        });
    }

    /// A copy between an image and a buffer gives its size in the image's pixels.
    fn size_buffer_by_image(&mut self) {
        let bytes = self.live_uses().find_map(|(used, held)| {
            Some(volume(used.region.pixels?[1]).saturating_mul(held.allocation.pixel_bytes))
        });
        let is_buffer = |used: &&mut Use| {
            used.region.pixels.is_none() && matches!(used.region.memory, Memory::Object(_))
        };
        if let (Some(bytes), Some(used)) = (bytes, self.uses.iter_mut().find(is_buffer)) {
            used.region.extent = bytes;
        }
    }

    fn add_arguments(&mut self, call: &Call, kernel: u64) {
        self.shared_bytes = 0;
        let Some(kernel) = self.objects.get(ObjectKind::ClKernel, kernel, call) else {
            return;
        };
        let mut has_unknown_memory = false;
        for (index, argument) in kernel.arguments.iter().enumerate() {
            let Some(argument) = argument else {
                continue;
            };
            if let Argument::LocalBytes(bytes) = argument.value {
                self.shared_bytes = self.shared_bytes.saturating_add(bytes);
            }
            let Some(held) = argument.memory.and_then(|slot| self.heap.get(slot)) else {
                has_unknown_memory |= matches!(argument.value, Argument::Pointer(1..));
                continue;
            };
            let (declared, flags) = (call.declared_type(index), held.allocation.flags);
            let mode = match argument.value {
                // A number can equal a handle.
                Argument::Word(_) if !may_take_memory(declared) => continue,
                _ if declared.starts_with("const ") => Mode::Reads,
                Argument::Word(_) if flags & MEM_READ_ONLY != 0 => Mode::Reads,
                Argument::Word(_) if flags & MEM_WRITE_ONLY != 0 => Mode::Writes,
                _ if declared.is_empty() => Mode::Unknown,
                _ => Mode::Either,
            };
            self.used.add(held, self.lane);
            self.uses.push(Use {
                region: Region::new(held.allocation.memory, Some(Side::Device), 0, 0),
                slot: argument.memory,
                offset: 0,
                mode,
                role: Role::KernelArgument(index),
            });
        }
        // A kernel writes its result somewhere.
        let mut outputs = self.uses.iter_mut().filter(|used| used.mode != Mode::Reads);
        if let (Some(only), None) = (outputs.next(), outputs.next())
            && only.mode == Mode::Unknown
            && !has_unknown_memory
        {
            only.mode = Mode::Either;
        }
    }
}

fn may_take_memory(declared: &str) -> bool {
    declared.is_empty() || declared.contains('*') || declared.contains("image")
}

fn on_device(address: u64, extent: u64) -> Region {
    Region::new(Memory::Pointer(address), Some(Side::Device), 0, extent)
}
