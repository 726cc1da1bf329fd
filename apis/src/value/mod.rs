//! A decoded argument. It serializes as `dump`'s JSON and displays as strace would show it.

mod json;
mod text;

use crate::Space;
use alloc::{string::String, vec::Vec};

/// Names are borrowed from the catalog.
#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    /// No value: the result of `void` or of a call that never returned, or a damaged record.
    Absent,
    /// A null pointer in place of something that would have been recorded.
    Null,
    /// The address of an output that a failed call did not write.
    Unwritten(u64),
    /// The address of something withheld or unreadable, or of a call that never returned.
    Unread(u64),
    Signed(i64),
    Unsigned(u64),
    F32(f32),
    F64(f64),
    Enum {
        value: i64,
        name: Option<&'a str>,
    },
    Flags {
        value: u64,
        bits: &'a [(String, u64)],
    },
    Handle {
        value: u64,
        kind: &'a str,
    },
    Address {
        value: u64,
        space: Space,
        element_size: u32,
    },
    /// `cut` says that only the start was recorded.
    Text {
        text: String,
        cut: bool,
    },
    Bytes {
        bytes: Vec<u8>,
        cut: bool,
    },
    List {
        items: Vec<Value<'a>>,
        cut: bool,
    },
    /// A union is a struct of the one member in use.
    Struct(Fields<'a>),
}

/// Named values in order: a struct's fields or a call's arguments. It serializes as an object and
/// displays as `x=1, y=2`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fields<'a>(pub Vec<(&'a str, Value<'a>)>);

impl<'a> Fields<'a> {
    pub fn get(&self, name: &str) -> Option<&Value<'a>> {
        self.0.iter().find(|field| field.0 == name).map(|field| &field.1)
    }
}

impl<'a> core::ops::Deref for Fields<'a> {
    type Target = [(&'a str, Value<'a>)];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<'a> Value<'a> {
    /// A number that is not negative, flags, a handle, an address, or up to eight bytes. A struct
    /// that is known by its address, such as a texture reference, gives that address.
    pub fn as_u64(&self) -> Option<u64> {
        match self {
            Value::Signed(value) | Value::Enum { value, .. } => u64::try_from(*value).ok(),
            Value::Unsigned(value)
            | Value::Flags { value, .. }
            | Value::Handle { value, .. }
            | Value::Address { value, .. } => Some(*value),
            Value::Bytes { bytes, cut: false } if matches!(bytes.len(), 1..=8) => {
                Some(little_endian(bytes))
            }
            Value::Struct(fields) => match fields.first()? {
                ("address", Value::Handle { value, .. }) => Some(*value),
                _ => None,
            },
            _ => None,
        }
    }

    pub fn as_i64(&self) -> Option<i64> {
        match self {
            Value::Signed(value) | Value::Enum { value, .. } => Some(*value),
            _ => self.as_u64()?.try_into().ok(),
        }
    }

    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Value::F32(value) => Some(value.into()),
            Value::F64(value) => Some(value),
            _ => None,
        }
    }

    /// A string, or the name of an enum's value.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Value::Text { text, .. } => Some(text),
            Value::Enum { name, .. } => *name,
            _ => None,
        }
    }

    pub fn field(&self, name: &str) -> Option<&Value<'a>> {
        match self {
            Value::Struct(fields) => fields.get(name),
            _ => None,
        }
    }

    /// The elements of a list; none for anything else.
    pub fn items(&self) -> &[Value<'a>] {
        match self {
            Value::List { items, .. } => items,
            _ => &[],
        }
    }

    /// Whether these are flags with all the bits of the flag `name` set. False if it has no bits.
    pub fn has_flag(&self, name: &str) -> bool {
        let Value::Flags { value, bits } = self else {
            return false;
        };
        bits.iter().any(|(flag, mask)| flag == name && *mask != 0 && value & mask == *mask)
    }

    /// Whether the program passed a null pointer or handle.
    pub fn is_null(&self) -> bool {
        matches!(
            self,
            Value::Null | Value::Handle { value: 0, .. } | Value::Address { value: 0, .. }
        )
    }
}

/// The first eight of `bytes` as a number.
pub(crate) fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().take(8).rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}
