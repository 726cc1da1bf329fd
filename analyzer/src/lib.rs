//! What traces say. It streams chunks, never loads a whole trace, and prints nothing.
#![forbid(unsafe_code)]

mod alignment;
pub mod browse;
mod cache;
mod calls;
mod causes;
pub mod compare;
mod device;
pub mod effects;
mod index;
mod latencies;
mod launches;
mod memory;
mod ordered;
mod overview;
mod parts;
mod profile;
mod query;
mod ranges;
mod records;
mod replay;
pub mod rules;
mod set;
mod sites;
mod state;
mod subjects;
mod zoom;

pub use alignment::Alignment;
pub use cache::{ChunkCache, Moment};
pub use calls::{CallStats, CallTotals};
pub use device::{DeviceUse, IdleGap};
pub use latencies::{Distribution, Latencies};
pub use launches::KernelArgument;
pub use memory::{Level, MemoryUse, Owner};
pub use ordered::InOrder;
pub use overview::{Overview, UntracedPart, Version};
pub use profile::{
    Attributes, Build, DeviceModel, KernelResources, Lag, Profile, RankTimes, SiteStats, Transfers,
};
pub use query::{By, Entry, Filter, Groups, Label, Progress, Query, ResultFilter, Stats, Tally};
pub use ranges::{Inside, RangeStats};
pub use records::{CallRecord, Origin, RangeRecord, WorkRecord, show_id};
pub use replay::SetArgument;
pub use set::{Block, Member, SetError, TraceSet};
pub use sites::{Location, without_parameters, without_types};
pub use zoom::{Cell, Frame, Grid, Lane, LaneKind, ZoomIndex};

/// How many threads read chunks at once. Each needs some 10 MB, and more would only wait for memory.
fn workers() -> usize {
    static COUNT: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
    *COUNT
        .get_or_init(|| std::thread::available_parallelism().map_or(1, |count| count.get().min(16)))
}
