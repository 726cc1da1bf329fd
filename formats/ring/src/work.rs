//! The payloads of the spans that are not calls: device work and NVTX ranges.

use alloc::{string::String, vec::Vec};
use gputrace_apis::Api;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WorkKind {
    Kernel,
    HostToDevice,
    DeviceToHost,
    DeviceToDevice,
    HostToHost,
    PeerToPeer,
    /// A copy whose direction the driver does not say.
    Copy,
    Fill,
    Map,
    Unmap,
    Migrate,
}

impl WorkKind {
    pub const ALL: [WorkKind; 11] = {
        use WorkKind::*;
        [
            Kernel,
            HostToDevice,
            DeviceToHost,
            DeviceToDevice,
            HostToHost,
            PeerToPeer,
            Copy,
            Fill,
            Map,
            Unmap,
            Migrate,
        ]
    };

    pub fn title(self) -> &'static str {
        match self {
            WorkKind::Kernel => "kernel",
            WorkKind::HostToDevice => "host to device",
            WorkKind::DeviceToHost => "device to host",
            WorkKind::DeviceToDevice => "device to device",
            WorkKind::HostToHost => "host to host",
            WorkKind::PeerToPeer => "peer to peer",
            WorkKind::Copy => "copy",
            WorkKind::Fill => "fill",
            WorkKind::Map => "map",
            WorkKind::Unmap => "unmap",
            WorkKind::Migrate => "migrate",
        }
    }
}

/// A span's subject is its `kind`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DeviceWork {
    pub kind: WorkKind,
    /// `Api::Cuda` or `Api::OpenCl`.
    pub api: Api,
    /// [`crate::Device::id`].
    pub device: u64,
    /// The driver's number for a CUDA stream, or the `cl_command_queue`.
    pub stream: u64,
    /// [`crate::Kernel::id`]; zero for the other kinds.
    pub kernel: u64,
    /// Zero for kernels, and where the size is unknown.
    pub bytes: u64,
}

impl DeviceWork {
    pub const WORDS: usize = 5;

    pub fn to_words(self) -> [u64; Self::WORDS] {
        [
            self.kind as u64 | (self.api as u64) << 8,
            self.device,
            self.stream,
            self.kernel,
            self.bytes,
        ]
    }

    pub fn from_words(words: &[u64]) -> Option<DeviceWork> {
        let [what, device, stream, kernel, bytes] = *words.first_chunk()?;
        let (kind, api) =
            (*WorkKind::ALL.get(usize::from(what as u8))?, *Api::ALL.get((what >> 8) as usize)?);
        Some(DeviceWork { kind, api, device, stream, kernel, bytes })
    }
}

/// The call that queued some device work; all zeros if that is unknown.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cause {
    pub tid: u32,
    /// A reading of the recording's clock.
    pub began: u64,
    pub site: u64,
}

/// When work ran, in nanoseconds of the driver's clock, and what ties that clock to the recording's.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// The driver's clock showed `device_then` at some moment between these two readings.
    pub host_from: u64,
    pub host_to: u64,
    pub device_then: u64,
    pub start: u64,
    pub end: u64,
}

impl Timing {
    pub const WORDS: usize = 5;

    pub fn to_words(self) -> [u64; Self::WORDS] {
        [self.host_from, self.host_to, self.device_then, self.start, self.end]
    }

    pub fn from_words([host_from, host_to, device_then, start, end]: [u64; Self::WORDS]) -> Timing {
        Timing { host_from, host_to, device_then, start, end }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RangeKind {
    /// Pushed and popped by one thread.
    Nested,
    /// Started by the span's thread and ended by any.
    Free,
    Mark,
}

impl RangeKind {
    pub fn from_subject(subject: u32) -> Option<RangeKind> {
        [RangeKind::Nested, RangeKind::Free, RangeKind::Mark].get(subject as usize).copied()
    }
}

/// A range's name, `domain:name` outside the default domain, as words padded with zeros.
pub fn pack_name(name: &[u8]) -> impl Iterator<Item = u64> {
    name.chunks(8)
        .map(|bytes| bytes.iter().rev().fold(0, |word, byte| word << 8 | u64::from(*byte)))
}

pub fn unpack_name(words: &[u64]) -> String {
    let bytes: Vec<u8> =
        words.iter().flat_map(|word| word.to_le_bytes()).take_while(|byte| *byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}
