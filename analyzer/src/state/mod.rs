//! The state of one process, replayed from its calls: memory, objects, queues and their order.

mod advance;
mod apply;
mod call;
mod environment;
mod heap;
mod objects;
mod order;
mod pattern;
mod prepare;
mod retries;
mod signature;
mod uses;

pub use call::{Call, Life, Mark, PerOrigin, Shape};
pub use environment::{Environment, Limit};
pub use heap::{Access, Heap, Held, Mapped, Reach, Slot};
pub use objects::Objects;
pub use order::{LaneId, Order, Stamp};
pub use prepare::{Origin, Origins, Prepared};
pub use signature::WordType;
pub use uses::{Mode, Role, Use, Used};

use crate::effects::{Detail, ObjectKind, Queue};
use gputrace_apis::Api;
use gputrace_formats::Device;
use rustc_hash::FxHashMap;

/// How many freed allocations, and how many released objects, are remembered.
const REMEMBERED_DEAD: usize = 1 << 14;

/// Smaller numbers are no addresses.
const LOWEST_ADDRESS: u64 = 1 << 16;

pub struct State<'a> {
    pub environment: Environment<'a>,
    pub heap: Heap,
    pub objects: Objects,
    pub order: Order,
    /// By texture reference.
    pub bindings: FxHashMap<u64, Binding>,
    /// What the threads that chose one chose. `None` is a driver context on an unknown device.
    pub selected_devices: FxHashMap<u32, Option<u64>>,
    pub npp_stream: Queue,
    /// After a fault on the device every CUDA call fails, whatever its arguments.
    pub is_poisoned: bool,
    /// Stays set when a reset ends the poisoning.
    pub has_faulted: bool,
    /// The last launch that failed.
    refused: Option<retries::Refused>,
    /// Launches, copies and fills so far.
    pub work: u64,
    pub first_work: Option<Mark>,
    /// The queue of the call in hand, and the memory that it names.
    pub lane: Option<LaneId>,
    pub uses: Vec<Use>,
    pub used: Used,
    /// Of the launch in hand: CUDA's dynamic shared memory, or OpenCL's `local` arguments.
    pub shared_bytes: u64,
}

pub struct Binding {
    pub memory: Option<Slot>,
    pub bound: Mark,
}

impl<'a> State<'a> {
    pub fn new(environment: Environment<'a>) -> Self {
        State {
            environment,
            heap: Heap::default(),
            objects: Objects::default(),
            order: Order::default(),
            bindings: FxHashMap::default(),
            selected_devices: FxHashMap::default(),
            npp_stream: Queue::Legacy,
            is_poisoned: false,
            has_faulted: false,
            refused: None,
            work: 0,
            first_work: None,
            lane: None,
            uses: Vec::new(),
            used: Used::default(),
            shared_bytes: 0,
        }
    }

    /// The CUDA device that a thread works on.
    pub fn current_device(&self, tid: u32) -> Option<u64> {
        self.selected_devices.get(&tid).copied().unwrap_or(Some(0))
    }

    /// The device that a call is for, if the trace describes it.
    pub fn device(&self, call: &Call) -> Option<&'a Device> {
        let id = match (call.api(), call.meaning.queue) {
            (_, Some(Queue::OpenCl(queue))) => {
                match self.objects.get(ObjectKind::ClQueue, queue, call)?.detail {
                    Detail::Queue { device, .. } => Some(device),
                    _ => None,
                }
            }
            (Api::OpenCl, _) => None,
            _ => self.current_device(call.mark.tid),
        };
        self.environment.device(call.api(), id)
    }

    /// The uses of the call in hand that fall in a known allocation, freed or not.
    pub fn known_uses(&self) -> impl Iterator<Item = (&Use, &Held)> {
        self.uses.iter().filter_map(|used| Some((used, self.heap.get(used.slot?)?)))
    }

    pub fn live_uses(&self) -> impl Iterator<Item = (&Use, &Held)> {
        self.known_uses().filter(|(_, held)| held.freed.is_none())
    }

    /// Whether the call in hand adds to a graph instead of running.
    pub fn is_captured(&self) -> bool {
        self.lane.is_some_and(|lane| self.order.capture(lane).is_some())
    }
}
