//! A decoded call, read by parameter name. `a|b` stands for whichever of the two it has.

use super::{Creation, Detail, Effect, Object, ObjectKind};
use crate::Member;
use gputrace_apis::{Decoded, Function, Value};
use gputrace_formats::spans::Template;

/// `None` if the call does nothing, or its record is damaged.
pub type Reader = fn(&Args) -> Option<Effect>;

/// A name without what marks a revision, a default stream or an extension that became core.
pub fn base_name(name: &str) -> &str {
    let endings = ["_ptsz", "_ptds", "_v2", "_v3", "_v4", "ARM", "KHR"];
    endings.iter().fold(name, |name, ending| name.strip_suffix(ending).unwrap_or(name))
}

pub struct Args<'a> {
    pub function: &'a Function,
    pub decoded: Decoded<'a>,
    pub status: i32,
}

impl<'a> Args<'a> {
    pub fn new(member: &'a Member, function: &'a Function, call: &Template) -> Self {
        let catalog = &member.trace.catalog;
        Args {
            function,
            decoded: gputrace_apis::decode(catalog, function, call.payload, call.returned()),
            status: if call.returned() { call.status() } else { -1 },
        }
    }

    pub fn name(&self) -> &'a str {
        base_name(&self.function.name)
    }

    pub fn first(&self) -> u64 {
        self.decoded.args.first().map_or(0, |(_, value)| word(value))
    }

    pub fn result(&self) -> u64 {
        word(&self.decoded.result)
    }

    /// The first argument is the new object's handle.
    pub fn creates(&self, kind: ObjectKind, detail: Detail) -> Option<Effect> {
        create(kind, self.first(), detail)
    }

    /// The first argument as an object.
    pub fn object(&self, kind: ObjectKind) -> Object {
        Object { kind, handle: self.first() }
    }
}

pub fn create(kind: ObjectKind, handle: u64, detail: Detail) -> Option<Effect> {
    Some(Effect::Create(Box::new(Creation { kind, handles: vec![handle], detail })))
}

/// Zero for what is null, unwritten or negative.
pub fn word(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

/// Arguments, or the fields of a struct.
pub trait Named<'a> {
    fn named(&self, name: &str) -> Option<&Value<'a>>;

    fn get(&self, names: &str) -> Option<&Value<'a>> {
        names.split('|').find_map(|name| self.named(name))
    }

    fn number(&self, names: &str) -> Option<u64> {
        self.get(names)?.as_u64()
    }

    fn word(&self, names: &str) -> u64 {
        self.number(names).unwrap_or(0)
    }

    fn words(&self, names: &str) -> Vec<u64> {
        let items = self.get(names).map_or(&[][..], Value::items);
        items.iter().map(word).collect()
    }

    /// A list or a struct of up to three numbers, the rest being `missing`.
    fn triple(&self, names: &str, missing: u64) -> Option<[u64; 3]> {
        let value = self.get(names)?;
        let part = |index: usize| match value {
            Value::Struct(fields) => fields.0.get(index).map(|(_, field)| field),
            list => list.items().get(index),
        };
        part(0)?;
        Some([0, 1, 2].map(|index| part(index).map_or(missing, word)))
    }

    /// What the call wrote through a pointer; `None` if that was null.
    fn output(&self, names: &str) -> Option<u64> {
        self.get(names).filter(|value| **value != Value::Null).map(word)
    }
}

impl<'a> Named<'a> for Args<'a> {
    fn named(&self, name: &str) -> Option<&Value<'a>> {
        self.decoded.arg(name)
    }
}

impl<'a> Named<'a> for Value<'a> {
    fn named(&self, name: &str) -> Option<&Value<'a>> {
        self.field(name)
    }
}
