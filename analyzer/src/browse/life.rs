//! The life of a pointer or handle: from the call that made it until its value means another.

use super::{Browser, Place, Wanted, Way};
use crate::effects::{Effect, Interpreter, Memory, ObjectKind};
use crate::{Block, Filter};
use gputrace_apis::{Space, Value};
use gputrace_formats::spans::{Template, Track};
use std::ops::Range;

/// A kernel's arguments have no types, and what is smaller than this is surely a number.
const LOWEST_ADDRESS: u64 = 1 << 16;

/// A pointer or handle in a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mention {
    /// The parameter, as in `dst` or `event_wait_list[1]`.
    pub name: String,
    pub value: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Created,
    Bound,
    Unbound,
    Mapped,
    Unmapped,
    Retained,
    Used,
    Released,
    Freed,
}

impl Role {
    pub fn title(self) -> &'static str {
        match self {
            Role::Created => "created",
            Role::Bound => "bound",
            Role::Unbound => "unbound",
            Role::Mapped => "mapped",
            Role::Unmapped => "unmapped",
            Role::Retained => "retained",
            Role::Used => "used",
            Role::Released => "released",
            Role::Freed => "freed",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Life {
    /// Such as "device memory". `None` if the trace lacks the call that made it.
    pub kind: Option<&'static str>,
    /// One handle, or every address of an allocation.
    pub values: Range<u64>,
    /// It includes any use after the object was freed.
    pub filter: Filter,
    process: (usize, u32),
}

fn collect(name: &dyn Fn() -> String, value: &Value, all: &mut Vec<Mention>) {
    let number = match value {
        Value::Address { space: Space::Code, .. } => None,
        Value::Handle { value, .. } | Value::Address { value, .. } => Some(*value),
        Value::Bytes { bytes, .. } if bytes.len() == 8 => {
            value.as_u64().filter(|word| *word >= LOWEST_ADDRESS)
        }
        _ => None,
    };
    all.extend(number.filter(|value| *value != 0).map(|value| Mention { name: name(), value }));
    for (index, item) in value.items().iter().enumerate() {
        collect(&|| format!("{}[{index}]", name()), item, all);
    }
    if let Value::Struct(fields) = value {
        for (field, item) in fields.iter() {
            collect(&|| format!("{}.{field}", name()), item, all);
        }
    }
}

impl Block<'_> {
    pub fn mentions(&self, call: &Template) -> Vec<Mention> {
        let mut all = Vec::new();
        if let Some((_, decoded)) = self.member.decode(call) {
            for (name, value) in [("result", decoded.result)].iter().chain(decoded.args.iter()) {
                collect(&|| name.to_string(), value, &mut all);
            }
        }
        for (index, argument) in self.member.kernel_arguments(call).iter().enumerate() {
            let addresses = (argument.words.iter())
                .filter(|word| argument.bytes >= 8 && (LOWEST_ADDRESS..1 << 48).contains(*word));
            let name = || format!("kernel argument {index}");
            all.extend(addresses.map(|value| Mention { name: name(), value: *value }));
        }
        all
    }

    /// What the call made, if that overlaps `values`.
    fn birth(&self, call: &Template, values: &Range<u64>) -> Option<(&'static str, Range<u64>)> {
        let may_allocate = || self.function(call).is_some_and(|it| it.name.contains("lloc"));
        (holds_any(call, values) || may_allocate()).then_some(())?;
        let meaning = Interpreter::new(self.member).meaning(call);
        let of = |kind, value: u64, bytes: u64| (kind, value..value.saturating_add(bytes.max(1)));
        let made = match &meaning.effect {
            _ if !meaning.succeeded => return None,
            Effect::Allocate(new) => {
                let has_addresses = matches!(new.memory, Memory::Pointer(_));
                vec![of(new.kind.title(), new.memory.id(), new.bytes * u64::from(has_addresses))]
            }
            Effect::Create(new) => {
                new.handles.iter().map(|handle| of(new.kind.title(), *handle, 1)).collect()
            }
            Effect::Map(mapping) => vec![of("mapped memory", mapping.pointer, 1)],
            _ => Vec::new(),
        };
        let event = meaning.event.map(|event| of(ObjectKind::ClEvent.title(), event, 1));
        let mut made = made.into_iter().chain(event);
        made.find(|(_, made)| made.start < values.end && values.start < made.end)
    }
}

/// Saves decoding the calls that cannot mention any of them.
fn holds_any(call: &Template, values: &Range<u64>) -> bool {
    call.payload.iter().chain(call.attachments).any(|word| values.contains(word))
}

impl Life {
    /// `None` if the call has nothing to do with it. Heeds neither time nor [`Life::filter`].
    pub fn role(&self, block: Block, call: &Template) -> Option<Role> {
        let is_it = |value: u64| self.values.contains(&value);
        let is_mentioned = block.process_key() == self.process
            && holds_any(call, &self.values)
            && block.mentions(call).iter().any(|mention| is_it(mention.value));
        is_mentioned.then_some(())?;
        Some(match Interpreter::new(block.member).meaning(call).effect {
            _ if block.birth(call, &self.values).is_some() => Role::Created,
            Effect::Free { memory, .. } if is_it(memory.id()) => Role::Freed,
            Effect::Retain(_) => Role::Retained,
            Effect::Release(_) => Role::Released,
            Effect::Map(mapping) if is_it(mapping.region.memory.id()) => Role::Mapped,
            Effect::Unmap { memory, pointer } if is_it(memory.id()) || is_it(pointer) => {
                Role::Unmapped
            }
            Effect::SetArgument { kernel, .. } if !is_it(kernel) => Role::Bound,
            Effect::BindTexture(_) => Role::Bound,
            Effect::UnbindTexture(_) => Role::Unbound,
            _ => Role::Used,
        })
    }
}

impl Browser<'_, '_> {
    /// Of what `value` meant to the call at `place`.
    pub fn life(&self, place: Place, value: u64) -> Option<Life> {
        let (process, pid) = self.read(place, |block, _| (block.process_key(), block.pid()))?;
        let filter = Filter { pids: vec![pid], ..Filter::default() };
        let birth = |values: &Range<u64>, from, way| {
            let test = |block: Block, call: &Template| {
                block.process_key() == process && block.birth(call, values).is_some()
            };
            self.first(&Wanted { track: Track::Calls, filter: filter.clone(), test }, from, way)
        };
        let alone = value..value.saturating_add(1);
        let created = birth(&alone, place, Way::Backward);
        let made = created.and_then(|at| self.read(at, |block, call| block.birth(call, &alone))?);
        let (kind, values) = made.map_or((None, alone), |(kind, values)| (Some(kind), values));
        let reused = birth(&values, place.beyond(Way::Forward), Way::Forward);
        let window =
            created.unwrap_or(Place::FIRST).start_ns..reused.unwrap_or(Place::LAST).start_ns;
        Some(Life { kind, values, filter: Filter { window: Some(window), ..filter }, process })
    }
}
