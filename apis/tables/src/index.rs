//! The layout of the function index, shared with the build script that writes it.
//!
//! It is plain bytes, so the dynamic loader has nothing to relocate.

use core::hash::Hasher;
use gputrace_apis::{Api, Release};

/// Size of the open-addressed table from a name's hash to its first entry, plus one.
pub const BUCKETS: usize = 1 << 15;
pub const ENTRY_BYTES: usize = 16;

pub fn bucket(name: &[u8]) -> usize {
    let mut hasher = rustc_hash::FxHasher::default();
    hasher.write(name);
    hasher.finish() as usize % BUCKETS
}

/// One function. The entries of one name are consecutive, oldest first.
#[derive(Clone, Copy)]
pub struct Entry {
    pub name_start: u32,
    pub name_bytes: u8,
    pub api: Api,
    pub signature: u16,
    pub plan: u16,
    pub since: Release,
    /// The newest major release whose headers declare this signature.
    pub last_major: u16,
}

impl Entry {
    #[allow(dead_code, reason = "only the build script writes entries")]
    pub fn pack(self) -> [u8; ENTRY_BYTES] {
        let byte = |part: u16| u8::try_from(part).expect("a version's parts are below 256");
        let mut bytes = [0; ENTRY_BYTES];
        bytes[..4].copy_from_slice(&self.name_start.to_le_bytes());
        bytes[4..6].copy_from_slice(&[self.name_bytes, self.api as u8]);
        bytes[6..8].copy_from_slice(&self.signature.to_le_bytes());
        bytes[8..10].copy_from_slice(&self.plan.to_le_bytes());
        let since = self.since;
        let versions = [since.major, since.minor, since.build, self.last_major];
        bytes[10..14].copy_from_slice(&versions.map(byte));
        bytes
    }

    #[allow(dead_code, reason = "only the library reads entries")]
    pub fn unpack(bytes: &[u8; ENTRY_BYTES]) -> Entry {
        Entry {
            name_start: u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]),
            name_bytes: bytes[4],
            api: Api::ALL[usize::from(bytes[5])],
            signature: u16::from_le_bytes([bytes[6], bytes[7]]),
            plan: u16::from_le_bytes([bytes[8], bytes[9]]),
            since: Release {
                major: bytes[10].into(),
                minor: bytes[11].into(),
                build: bytes[12].into(),
            },
            last_major: bytes[13].into(),
        }
    }
}

/// Whether a name's signature depends on the library's release. The driver and OpenCL give a
/// changed function a new name.
pub fn is_versioned(api: Api) -> bool {
    matches!(api, Api::Cudart | Api::Npp)
}
