//! What a GPU function is: its signature, its types and what its pointers mean.
//!
//! The preloaded library links this crate, so it does without `std`.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod catalog;
mod decode;
mod function;
pub mod payload;
pub mod plan;
mod status;
mod types;
mod value;

pub use catalog::Catalog;
pub use decode::{Decoded, decode};
pub use function::{Api, Direction, Function, FunctionId, Length, Param, Pointee, Release, Status};
pub use types::{Case, Field, Space, Type, TypeId};
pub use value::{Fields, Value};
