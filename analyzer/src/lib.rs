//! What traces say. It streams chunks, never loads a whole trace, and prints nothing.
#![forbid(unsafe_code)]

mod alignment;
mod calls;
pub mod effects;
mod latencies;
mod launches;
mod ordered;
mod overview;
mod set;
mod sites;

pub use alignment::Alignment;
pub use calls::{CallStats, CallTotals};
pub use latencies::{Distribution, Latencies};
pub use launches::KernelArgument;
pub use ordered::InOrder;
pub use overview::{Overview, UntracedPart, Version};
pub use set::{Block, Member, SetError, TraceSet};
pub use sites::Location;
