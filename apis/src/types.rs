//! The C types of arguments, with the sizes and offsets of x86-64 Linux.

use alloc::{string::String, vec::Vec};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TypeId(pub u32);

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
    pub name: String,
    pub offset: u32,
    pub ty: TypeId,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Case {
    pub value: i64,
    /// The union member's name; empty for a query's answer.
    pub name: String,
    pub ty: TypeId,
}
