//! The memory that a call names, looked up once for all the rules.

use super::{Call, Held, LOWEST_ADDRESS, Slot, State, WordType};
use crate::effects::{Argument, Detail, Effect, Memory, ObjectKind, Queue, Region, Side};
use gputrace_apis::Api;

const MEM_WRITE_ONLY: u64 = 1 << 1;
const MEM_READ_ONLY: u64 = 1 << 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Reads,
    Writes,
    /// A kernel's pointer that is not const.
    Either,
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

    /// The bytes that it is certain to touch, or all of an image.
    pub fn bytes(&self, held: &Held) -> Option<[u64; 2]> {
        match self.region.pixels {
            Some([_, size]) => (size == held.allocation.size).then_some([0, held.allocation.bytes]),
            None if self.region.has_gaps || self.region.extent == 0 => None,
            None => Some([self.offset, self.offset.saturating_add(self.region.extent)]),
        }
    }
}

impl State<'_> {
    /// Finds the call's lane and uses, and gives the lane its waits.
    pub fn look_up(&mut self, call: &Call) {
        self.uses.clear();
        self.lane = call.meaning.queue.map(|queue| {
            let queue = if queue == Queue::NppGlobal { self.npp_stream } else { queue };
            self.order.lane(queue, call.mark.tid)
        });
        self.await_events(call);
        match call.effect() {
            Effect::Copy(copy) => {
                self.add(call, copy.from, Mode::Reads, Role::Source);
                self.add(call, copy.to, Mode::Writes, Role::Destination);
            }
            Effect::Fill { region, .. } => {
                self.add(call, **region, Mode::Writes, Role::Destination)
            }
            Effect::Map(mapping) => {
                let mode = if mapping.writes { Mode::Writes } else { Mode::Reads };
                self.add(call, mapping.region, mode, Role::Mapped);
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
            Effect::Launch(_) => {
                for word in call.words.iter().filter(|word| word.value >= LOWEST_ADDRESS) {
                    let mode = match word.ty {
                        WordType::ConstPointer => Mode::Reads,
                        WordType::Pointer | WordType::Unknown => Mode::Either,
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

    fn add(&mut self, call: &Call, region: Region, mode: Mode, role: Role) {
        let found = self.heap.find(region.memory, call);
        let inside = found.map_or(0, |(_, held)| region.memory.id() - held.allocation.memory.id());
        self.uses.push(Use {
            region,
            slot: found.map(|(slot, _)| slot),
            offset: inside.saturating_add(region.offset),
            mode,
            role,
        });
    }

    fn add_arguments(&mut self, call: &Call, kernel: u64) {
        let Some(kernel) = self.objects.get(ObjectKind::ClKernel, kernel, call) else {
            return;
        };
        for (index, argument) in kernel.arguments.iter().enumerate() {
            let Some((argument, held)) =
                argument.and_then(|set| Some((set, self.heap.get(set.memory?)?)))
            else {
                continue;
            };
            let param = call.kernel.and_then(|kernel| kernel.params.get(index));
            let flags = held.allocation.flags;
            let mode = match argument.value {
                _ if param.is_some_and(|param| param.type_name.contains("const")) => Mode::Reads,
                Argument::Word(_) if flags & MEM_READ_ONLY != 0 => Mode::Reads,
                Argument::Word(_) if flags & MEM_WRITE_ONLY != 0 => Mode::Writes,
                _ => Mode::Either,
            };
            self.uses.push(Use {
                region: Region::new(held.allocation.memory, Some(Side::Device), 0, 0),
                slot: argument.memory,
                offset: 0,
                mode,
                role: Role::KernelArgument(index),
            });
        }
    }
}

fn on_device(address: u64, extent: u64) -> Region {
    Region::new(Memory::Pointer(address), Some(Side::Device), 0, extent)
}
