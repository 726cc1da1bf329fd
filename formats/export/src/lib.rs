//! Writers of other tools' formats. They know nothing of traces: callers bring slices and rows.
#![forbid(unsafe_code)]

mod chrome;
mod perfetto;
mod protobuf;
pub mod table;

pub use chrome::Chrome;
pub use perfetto::Perfetto;

use std::borrow::Cow;
use std::io;

/// A row of a timeline: a thread, or something shown beside the threads of its process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lane {
    /// Counts from zero, in the order in which lanes are declared.
    pub number: u32,
    pub pid: u32,
    pub tid: Option<u32>,
}

pub enum Argument<'a> {
    Signed(i64),
    Unsigned(u64),
    Real(f64),
    Pointer(u64),
    Text(Cow<'a, str>),
}

/// What many slices have in common.
pub struct Description<'a> {
    pub name: Cow<'a, str>,
    pub category: &'static str,
    pub arguments: Vec<(&'a str, Argument<'a>)>,
}

#[derive(Clone, Copy)]
pub enum Flow {
    None,
    /// Arrows may start here.
    Source,
    /// An arrow ends here, from the source that starts at this moment in that lane.
    From(Lane, u64),
}

#[derive(Clone, Copy)]
pub struct Slice<'a> {
    pub lane: Lane,
    pub start_ns: u64,
    /// `None` for an instant.
    pub duration_ns: Option<u64>,
    pub flow: Flow,
    /// One more argument, which only this slice has.
    pub extra: Option<(&'a str, &'a str)>,
}

/// Encodes a description for [`Timeline::slice`], on any thread.
pub type Encoder = Box<dyn Fn(&Description) -> Box<[u8]> + Sync>;

/// A lane's slices must come in order of their start, and nest if they overlap.
pub trait Timeline {
    fn encoder(&self) -> Encoder;
    fn process(&mut self, pid: u32, name: &str) -> io::Result<()>;
    fn lane(&mut self, lane: Lane, name: &str) -> io::Result<()>;
    fn slice(&mut self, encoded: &[u8], slice: Slice) -> io::Result<()>;
    /// Sets a process's device memory counter.
    fn memory(&mut self, pid: u32, at_ns: u64, bytes: u64) -> io::Result<()>;
    fn finish(self) -> io::Result<()>;
}

const MEMORY_COUNTER: &str = "device memory";
/// Output is gathered until there is this much.
const FLUSH_BYTES: usize = 1 << 16;
