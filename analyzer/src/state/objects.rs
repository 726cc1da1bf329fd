//! Streams, events, kernels and the other objects that are not memory.

use super::order::Point;
use super::{Call, Life, Mark, PerOrigin, REMEMBERED_DEAD, Slot};
use crate::effects::{Argument, Detail, Object, ObjectKind};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

pub struct Tracked {
    pub detail: Detail,
    pub created: Mark,
    /// Until then its handle belonged to whatever another thread was releasing.
    ready_ns: u64,
    /// [`super::State::work`] at its creation.
    pub work: u64,
    pub released: Option<Mark>,
    pub references: u64,
    /// The program may know its handle without holding a reference.
    pub is_lent: bool,
    /// Where in its queue an event was last recorded.
    pub point: Option<(Point, Mark)>,
    /// What a texture object reads.
    pub memory: Option<Slot>,
    /// An OpenCL kernel's.
    pub arguments: Vec<Option<SetArgument>>,
}

#[derive(Clone, Copy)]
pub struct SetArgument {
    pub value: Argument,
    pub memory: Option<Slot>,
}

#[derive(Default)]
pub struct Objects {
    all: FxHashMap<Object, Tracked>,
    dead: VecDeque<(Object, Mark)>,
    /// A bit for each kind that has been among `dead`.
    released_kinds: u32,
    pub last_freed: PerOrigin<Option<Life>>,
}

impl Objects {
    /// What a handle stands for when `call` starts, released or not.
    pub fn get(&self, kind: ObjectKind, handle: u64, call: &Call) -> Option<&Tracked> {
        self.all
            .get(&Object { kind, handle })
            .filter(|tracked| tracked.ready_ns <= call.mark.start_ns)
    }

    pub fn get_mut(&mut self, kind: ObjectKind, handle: u64, call: &Call) -> Option<&mut Tracked> {
        self.all
            .get_mut(&Object { kind, handle })
            .filter(|tracked| tracked.ready_ns <= call.mark.start_ns)
    }

    pub fn has_released(&self, kind: ObjectKind) -> bool {
        self.released_kinds & 1 << kind as u32 != 0
    }

    pub fn live(&self) -> impl Iterator<Item = (Object, &Tracked)> {
        let live = self.all.iter().filter(|(_, tracked)| tracked.released.is_none());
        live.map(|(object, tracked)| (*object, tracked))
    }

    #[inline(always)]
    pub fn create(
        &mut self,
        object: Object,
        detail: Detail,
        call: &Call,
        work: u64,
    ) -> &mut Tracked {
        let tracked = Tracked {
            detail,
            created: call.mark,
            ready_ns: call.end_ns(),
            work,
            released: None,
            references: 1,
            is_lent: false,
            point: None,
            memory: None,
            arguments: Vec::new(),
        };
        self.all.entry(object).insert_entry(tracked).into_mut()
    }

    pub fn release(&mut self, object: Object, call: &Call) {
        let is_held = |tracked: &&mut Tracked| {
            tracked.ready_ns <= call.mark.start_ns && tracked.references > 0
        };
        let Some(tracked) = self.all.get_mut(&object).filter(is_held) else {
            return;
        };
        tracked.references -= 1;
        if tracked.references > 0 {
            return;
        }
        *self.last_freed.at(tracked.created) = Some(Life::between(tracked.created, call.mark));
        // Graphs and modules also come from calls that are not followed, and may reuse the handle.
        if tracked.is_lent || matches!(object.kind, ObjectKind::Graph | ObjectKind::Module) {
            self.all.remove(&object);
            return;
        }
        tracked.released = Some(call.mark);
        self.released_kinds |= 1 << object.kind as u32;
        self.dead.push_back((object, call.mark));
        if self.dead.len() > REMEMBERED_DEAD
            && let Some((oldest, mark)) = self.dead.pop_front()
            && self.all.get(&oldest).is_some_and(|tracked| tracked.released == Some(mark))
        {
            self.all.remove(&oldest);
        }
    }

    pub fn lend(&mut self, object: Object) {
        match self.all.get_mut(&object) {
            Some(tracked) if tracked.released.is_none() => tracked.is_lent = true,
            _ => drop(self.all.remove(&object)),
        }
    }

    /// Forgets all but OpenCL's.
    pub fn reset(&mut self) {
        self.all.retain(|object, _| object.kind.is_opencl());
    }
}
