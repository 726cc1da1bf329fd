//! The allocations: all that are live, and the last that were freed.

use super::{Call, Life, Mark, Mode, PerOrigin, REMEMBERED_DEAD, Stamp};
use crate::effects::{Allocation, Mapping, Memory};
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};

/// Of one object. Older ones are dropped, and its unmaps are then not judged.
pub const MAX_MAPS: usize = 64;

/// The groups of `cl_mem_flags` that a sub-buffer or an image takes from its parent unless it has
/// one of them itself: the kernels' access, the host pointer's use, and the host's access.
const INHERITED_FLAGS: [u64; 3] = [0b111, 0b111 << 3, 0b111 << 7];

const GUESSES_PER_SLOT: usize = 4;

/// Names one allocation for good, though its address or handle is reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    index: u32,
    generation: u32,
}

pub struct Held {
    pub allocation: Allocation,
    pub created: Mark,
    /// Until then its address or handle belonged to whatever another thread was freeing.
    ready_ns: u64,
    /// [`super::State::work`] at its creation.
    pub work: u64,
    pub freed: Option<Mark>,
    pub references: u64,
    /// The program may know its handle without holding a reference.
    pub is_lent: bool,
    /// Its address or handle has not been given to another since.
    is_listed: bool,
    pub parent: Option<Slot>,
    /// By pointer. One pointer can be handed out several times.
    pub maps: Vec<Mapped>,
    pub lost_maps: bool,
    /// Its sub-buffers and images that are mapped.
    pub mapped_children: Vec<Slot>,
    /// An attempt to unmap or free it failed, which explains why it is left over.
    pub is_mishandled: bool,
    pub last_unmap: Option<(u64, Mark)>,
    /// The latest that may not have finished, those to its sub-buffers included.
    pub accesses: Vec<Access>,
}

#[derive(Clone, Copy)]
pub struct Mapped {
    pub mapping: Mapping,
    pub mark: Mark,
}

#[derive(Clone, Copy)]
pub struct Access {
    pub stamp: Stamp,
    pub mark: Mark,
    pub mode: Mode,
    pub reach: Reach,
}

/// A range of bytes. Those of a sub-buffer count from its parent's start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Reach {
    pub bytes: [u64; 2],
    /// If not, any of the bytes may be touched, or none.
    pub is_exact: bool,
}

impl Held {
    /// "the 4096-byte buffer 0x55d0".
    pub fn title(&self) -> String {
        let Allocation { memory, kind, bytes, .. } = self.allocation;
        let at = if matches!(memory, Memory::Pointer(_)) { " at" } else { "" };
        let size = if bytes > 0 { format!("{bytes}-byte ") } else { String::new() };
        format!("the {size}{}{at} {:#x}", kind.noun(), memory.id())
    }
}

#[derive(Default)]
pub struct Heap {
    slots: Vec<(u32, Option<Held>)>,
    vacant: Vec<u32>,
    by_name: FxHashMap<Memory, Slot>,
    /// The ranges do not overlap.
    by_address: BTreeMap<u64, Slot>,
    /// By a hash of the address: the index of the slot that a pointer last led into. It is only a
    /// guess, but checking it is much faster than searching among many allocations.
    guesses: Vec<Cell<u32>>,
    dead: VecDeque<Slot>,
    pub has_had_maps: bool,
    pub last_freed: PerOrigin<Option<Life>>,
    /// From the lowest address to the highest that was live at a reset.
    forgotten: Option<[u64; 2]>,
}

impl Heap {
    pub fn get(&self, slot: Slot) -> Option<&Held> {
        let (generation, held) = &self.slots[slot.index as usize];
        held.as_ref().filter(|_| *generation == slot.generation)
    }

    pub fn get_mut(&mut self, slot: Slot) -> Option<&mut Held> {
        let (generation, held) = &mut self.slots[slot.index as usize];
        held.as_mut().filter(|_| *generation == slot.generation)
    }

    /// The allocation that `memory` names or points into when `call` starts.
    #[inline(always)]
    pub fn find(&self, memory: Memory, call: &Call) -> Option<(Slot, &Held)> {
        let (slot, held) = match (self.by_name.get(&memory), memory) {
            (Some(slot), _) => (*slot, self.get(*slot)?),
            (None, Memory::Pointer(address)) => self.around(address)?,
            _ => return None,
        };
        (held.ready_ns <= call.mark.start_ns).then_some((slot, held))
    }

    #[inline(never)]
    fn around(&self, address: u64) -> Option<(Slot, &Held)> {
        let holds = |held: &Held| matches!(held.allocation.memory, Memory::Pointer(start) if address >= start && address - start < held.allocation.bytes);
        let hash = (address >> 8).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        let guess = self.guesses.get(((hash * self.guesses.len() as u64) >> 32) as usize)?;
        if let (generation, Some(held)) = &self.slots[guess.get() as usize]
            && held.is_listed
            && holds(held)
        {
            return Some((Slot { index: guess.get(), generation: *generation }, held));
        }
        self.below(address)
            .filter(|(_, held)| holds(held))
            .inspect(|(slot, _)| guess.set(slot.index))
    }

    /// The nearest allocation that starts at or before `address`.
    pub fn below(&self, address: u64) -> Option<(Slot, &Held)> {
        let (_, slot) = self.by_address.range(..=address).next_back()?;
        Some((*slot, self.get(*slot)?))
    }

    pub fn has_dead(&self) -> bool {
        !self.dead.is_empty()
    }

    pub fn live(&self) -> impl Iterator<Item = &Held> {
        self.slots.iter().filter_map(|(_, held)| held.as_ref()).filter(|held| held.freed.is_none())
    }

    pub fn allocate(&mut self, mut allocation: Allocation, call: &Call, work: u64) {
        let parent =
            allocation.parent.and_then(|(parent, _)| self.find(Memory::Object(parent), call));
        if let Some((_, parent)) = parent {
            for group in INHERITED_FLAGS {
                if allocation.flags & group == 0 {
                    allocation.flags |= parent.allocation.flags & group;
                }
            }
        }
        let parent = parent.map(|(slot, _)| slot);
        let held = Held {
            allocation,
            created: call.mark,
            ready_ns: call.end_ns(),
            work,
            freed: None,
            references: 1,
            is_lent: false,
            is_listed: true,
            parent,
            maps: Vec::new(),
            lost_maps: false,
            mapped_children: Vec::new(),
            is_mishandled: false,
            last_unmap: None,
            accesses: Vec::new(),
        };
        self.make_room(&allocation);
        let index = self.vacant.pop().unwrap_or_else(|| {
            self.slots.push((0, None));
            self.slots.len() as u32 - 1
        });
        if self.guesses.len() < GUESSES_PER_SLOT * self.slots.len() {
            self.guesses = vec![Cell::new(0); 2 * GUESSES_PER_SLOT * self.slots.len()];
        }
        let (generation, place) = &mut self.slots[index as usize];
        *place = Some(held);
        let slot = Slot { index, generation: *generation };
        self.by_name.insert(allocation.memory, slot);
        if let Memory::Pointer(address) = allocation.memory {
            self.by_address.insert(address, slot);
        }
    }

    fn make_room(&mut self, allocation: &Allocation) {
        if let Some(slot) = self.by_name.get(&allocation.memory) {
            self.displace(*slot);
        }
        let Memory::Pointer(start) = allocation.memory else {
            return;
        };
        let last = start.saturating_add(allocation.bytes.saturating_sub(1));
        while let Some((slot, held)) = self.below(last) {
            if held.allocation.memory.id().saturating_add(held.allocation.bytes.max(1)) <= start {
                break;
            }
            self.displace(slot);
        }
    }

    /// A freed one stays for the kernel arguments and textures that still refer to it.
    fn displace(&mut self, slot: Slot) {
        match self.get(slot) {
            Some(held) if held.freed.is_some() => self.unlist(slot),
            _ => self.forget(slot),
        }
    }

    fn unlist(&mut self, slot: Slot) {
        let Some(held) = self.get_mut(slot).filter(|held| held.is_listed) else {
            return;
        };
        held.is_listed = false;
        let memory = held.allocation.memory;
        self.by_name.remove(&memory);
        if let Memory::Pointer(address) = memory {
            self.by_address.remove(&address);
        }
    }

    pub fn forget(&mut self, slot: Slot) {
        if self.get(slot).is_some() {
            self.unlist(slot);
            self.slots[slot.index as usize] = (slot.generation.wrapping_add(1), None);
            self.vacant.push(slot.index);
        }
    }

    /// To be called when an object gains or loses a map.
    pub fn note_map_change(&mut self, child: Slot) {
        self.has_had_maps = true;
        let Some((parent, is_mapped)) =
            self.get(child).and_then(|held| Some((held.parent?, !held.maps.is_empty())))
        else {
            return;
        };
        if let Some(parent) = self.get_mut(parent) {
            parent.mapped_children.retain(|known| *known != child);
            if is_mapped && parent.mapped_children.len() < MAX_MAPS {
                parent.mapped_children.push(child);
            }
        }
    }

    pub fn free(&mut self, slot: Slot, mark: Mark) {
        let Some(held) = self.get_mut(slot) else {
            return;
        };
        let (created, is_lent) = (held.created, held.is_lent);
        held.freed = Some(mark);
        (held.maps, held.accesses) = Default::default();
        *self.last_freed.at(created) = Some(Life::between(created, mark));
        if is_lent {
            return self.forget(slot);
        }
        self.dead.push_back(slot);
        if self.dead.len() > REMEMBERED_DEAD
            && let Some(oldest) = self.dead.pop_front()
        {
            self.forget(oldest);
        }
    }

    /// Forgets all but OpenCL's.
    pub fn reset(&mut self) {
        let names = self.by_name.iter().filter(|(memory, _)| !matches!(memory, Memory::Object(_)));
        for slot in names.map(|(_, slot)| *slot).collect::<Vec<_>>() {
            if let Some(held) = self.get(slot).filter(|held| held.freed.is_none())
                && let Memory::Pointer(start) = held.allocation.memory
            {
                let end = start.saturating_add(held.allocation.bytes);
                let [low, high] = self.forgotten.unwrap_or([start, end]);
                self.forgotten = Some([low.min(start), high.max(end)]);
            }
            self.forget(slot);
        }
    }

    /// A reset destroys only one context's memory, and which that is the trace does not tell.
    pub fn may_have_outlived_reset(&self, address: u64) -> bool {
        self.forgotten.is_some_and(|[low, high]| (low..=high).contains(&address))
    }
}
