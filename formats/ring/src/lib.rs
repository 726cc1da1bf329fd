//! What a traced process and its recorder share: rings, records and messages.
//!
//! The preloaded library links this crate, so it does without `std`.
#![no_std]

extern crate alloc;

pub mod attachment;
mod clock;
mod control;
mod fact;
mod message;
pub mod record;
mod ring;
mod session;
mod shared;
pub mod work;

pub use clock::{Clock, monotonic_ns};
pub use control::{Control, Gate};
pub use fact::{Device, Fact, Kernel, KernelParam, Library, Module, Named, Obstacle, Untraced};
pub use message::{Envelope, MAX_MESSAGE_BYTES, Message};
pub use ring::{Consumer, Cursors, Damaged, Producer, Ring, Word};
pub use session::{Filter, Session};
pub use shared::SharedRing;
