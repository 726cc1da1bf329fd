//! Chunks of spans: things with a start and a duration, calls above all.
//!
//! Programs repeat themselves, so all of a span but its times is a [`Template`], stored once in a
//! chunk. Writing a repeated call is then one comparison, and readers decode each template once.

mod decoder;
mod encoder;
mod template;

pub use decoder::{Span, Spans};
pub use encoder::{Encoder, Packed};
pub use template::{Key, Outcome, Template};

use crate::ProcessId;
use serde::{Deserialize, Serialize};

/// Times stay below this, so that sums and differences of a few cannot overflow.
pub const MAX_TIME_NS: u64 = (1 << 60) - 1;
const MAX_SPANS: usize = 1 << 17;
/// A chunk is full once its templates take this many words.
const FULL_WORDS: usize = 1 << 17;
const MAX_TEMPLATE_WORDS: usize = 1 << 16;

/// What a span's symbol says, apart from the two that refer back by distance.
const AS_PREDICTED: u64 = 0;
const VARIES_PREDICTED: u64 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Track {
    Calls,
    /// NVTX ranges and marks. Subject: a [`crate::work::RangeKind`]. Payload: the name.
    Ranges,
    /// Payload: a [`crate::work::DeviceWork`]. The thread and the site are those of the call that
    /// queued it (zero if that is unknown), and its lead is how long before it that call started.
    Device,
}

/// What can be known of a chunk without decompressing it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub process: ProcessId,
    pub track: Track,
    pub count: u32,
    pub start_ns: u64,
    pub end_ns: u64,
    pub subjects: Vec<Totals>,
}

/// The spans of one subject: for calls, one function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Totals {
    pub subject: u32,
    pub count: u32,
    pub errors: u32,
    /// Calls that never returned.
    pub unfinished: u32,
    pub total_ns: u64,
    pub max_ns: u64,
}

impl Summary {
    pub(crate) fn is_plausible(&self) -> bool {
        self.count as usize <= MAX_SPANS
            && self.start_ns <= self.end_ns
            && self.end_ns <= MAX_TIME_NS
    }
}

/// A template's place in its chunk. Both sides predict the next template from `successor`.
#[derive(Clone, Copy, Default)]
struct Place {
    start: u32,
    end: u32,
    successor: u32,
    /// Only the decoder fills this in.
    depth: u8,
}

impl Place {
    #[inline(always)]
    fn of(self, words: &[u64]) -> &[u64] {
        &words[self.start as usize..self.end as usize]
    }
}
