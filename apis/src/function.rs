//! A function's signature and the meaning of its parameters.

use crate::TypeId;
use alloc::{string::String, vec::Vec};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    Cudart,
    Cuda,
    Npp,
    OpenCl,
}

impl Api {
    pub const ALL: [Api; 4] = [Api::Cudart, Api::Cuda, Api::Npp, Api::OpenCl];

    /// The name used in JSON and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Api::Cudart => "cudart",
            Api::Cuda => "cuda",
            Api::Npp => "npp",
            Api::OpenCl => "opencl",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Api::Cudart => "CUDA runtime",
            Api::Cuda => "CUDA driver",
            Api::Npp => "NPP",
            Api::OpenCl => "OpenCL",
        }
    }

    /// The API whose naming scheme `symbol` follows, whether or not the tables know it.
    pub fn of_symbol(symbol: &[u8]) -> Option<Api> {
        match symbol {
            [b'c', b'u', b'd', b'a', b'A'..=b'Z', ..] => Some(Api::Cudart),
            [b'c', b'u', b'A'..=b'Z', ..] => Some(Api::Cuda),
            [b'n', b'p', b'p', b'i' | b's', b'A'..=b'Z' | b'0'..=b'9', ..]
            | [b'n', b'p', b'p', b'A'..=b'Z', ..] => Some(Api::Npp),
            [b'c', b'l', b'A'..=b'Z', ..] => Some(Api::OpenCl),
            _ => None,
        }
    }
}

/// The version of a library, as the library itself reports it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Release {
    pub major: u16,
    pub minor: u16,
    pub build: u16,
}

/// One name with one signature. A name whose signature changed between releases has several ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FunctionId(pub u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub api: Api,
    pub params: Vec<Param>,
    /// The returned value. Its name is empty.
    pub result: Param,
    pub status: Status,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Param {
    pub name: String,
    pub ty: TypeId,
    /// Set where the parameter points at host memory that is recorded.
    pub pointee: Option<Pointee>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pointee {
    pub direction: Direction,
    pub element: TypeId,
    pub length: Length,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Direction {
    In,
    /// Written by the function, and so recorded only when the call succeeds.
    Out,
}

/// How many elements a pointer leads to. The numbers of other parameters count from zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Length {
    /// A single value, not a list of one.
    One,
    Fixed(u32),
    /// The value of an integer parameter.
    Param(u8),
    /// What the function wrote through the parameter `count`, at most the value of `capacity`.
    Written {
        count: u8,
        capacity: Option<u8>,
    },
    /// Up to an element that starts with a zero (a string's end, a property list's null key).
    Terminated {
        capacity: Option<u8>,
    },
}

/// Where a function reports failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Status {
    /// It has no status code.
    None,
    /// It returns a 32-bit code, zero for success.
    Returned,
    /// It returns a 32-bit code; negative is failure, positive a warning (NPP).
    ReturnedSigned,
    /// It returns null on failure and writes the code through this parameter (OpenCL),
    /// whose type is that of the code.
    Written(u8),
}
