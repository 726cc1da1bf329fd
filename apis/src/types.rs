//! The C types of arguments, with the sizes and offsets of x86-64 Linux.

use alloc::{string::String, vec::Vec};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TypeId(pub u32);

/// Deeper nesting than any API has. It bounds the work on a catalog from a damaged file.
pub(crate) const MAX_DEPTH: usize = 16;

impl TypeId {
    /// The size in bytes, given a way to look types up. `None` if it has no fixed size.
    pub fn size<'t>(self, types: impl Fn(TypeId) -> Option<&'t Type>) -> Option<u32> {
        let (mut id, mut elements) = (self, 1u32);
        for _ in 0..MAX_DEPTH {
            let size = match *types(id)? {
                Type::Void => 0,
                Type::Char | Type::Byte => 1,
                Type::Int { size, .. }
                | Type::Float { size }
                | Type::Enum { size, .. }
                | Type::Flags { size, .. } => size.into(),
                Type::Handle { .. } | Type::Address { .. } => 8,
                Type::Struct { size, .. } | Type::Choice { size, .. } => size,
                Type::Withheld => return None,
                Type::Array { element, count } => {
                    (id, elements) = (element, elements.checked_mul(count?)?);
                    continue;
                }
            };
            return elements.checked_mul(size);
        }
        None
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    Void,
    Int {
        size: u8,
        signed: bool,
    },
    Float {
        size: u8,
    },
    /// A byte of text: a run of them is a string.
    Char,
    /// A byte of unknown meaning, such as a kernel argument's.
    Byte,
    Enum {
        name: String,
        size: u8,
        signed: bool,
        values: Vec<(String, i64)>,
    },
    Flags {
        name: String,
        size: u8,
        bits: Vec<(String, u64)>,
    },
    /// An opaque object of eight bytes: a stream, an event, a `cl_mem`.
    Handle {
        name: String,
    },
    /// A pointer. `element_size` is zero where what it points at has no known size.
    Address {
        space: Space,
        element_size: u32,
    },
    /// Without a `count`, as many elements as the recorded bytes hold.
    Array {
        element: TypeId,
        count: Option<u32>,
    },
    Struct {
        name: String,
        size: u32,
        fields: Vec<Field>,
    },
    /// A union or a query's answer, whose type follows from the value of `selector`: a field of
    /// the same struct or a parameter of the same function.
    Choice {
        selector: String,
        size: u32,
        cases: Vec<Case>,
    },
    /// What a shared trace must not hold, such as a kernel's source. It is never read.
    Withheld,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Space {
    Host,
    Device,
    /// Either, as the pointers of `cudaMemcpy`.
    Any,
    Code,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    /// Empty for an anonymous union, whose member then stands among the struct's own fields.
    pub name: String,
    pub offset: u32,
    pub ty: TypeId,
}

impl Field {
    /// The offset of a field that holds the address its struct was read from. A texture reference
    /// has one, because that address is what other calls know it by.
    pub const OWN_ADDRESS: u32 = u32::MAX;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Case {
    pub value: i64,
    /// The union member's name; empty for a query's answer.
    pub name: String,
    pub ty: TypeId,
}
