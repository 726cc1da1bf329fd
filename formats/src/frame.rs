//! The file's header, and the checksummed frame around each chunk.

use crate::spans::Summary;
use serde::{Deserialize, Serialize};

pub const FILE_MAGIC: [u8; 8] = *b"\x89GTRACE\n";
pub const VERSION: u32 = 1;
pub const FILE_HEADER_BYTES: usize = 12;

pub const MAGIC: [u8; 4] = *b"\xc7gck";
pub const PREFIX_BYTES: usize = 20;
pub const MAX_HEAD_BYTES: usize = 1 << 20;
pub const MAX_BODY_BYTES: usize = 16 << 20;
/// Of one chunk of events, decompressed.
pub const MAX_EVENT_BYTES: usize = 4 << 20;

/// The uncompressed part of a chunk, which says what its body holds.
#[derive(Serialize, Deserialize)]
pub enum Head {
    Events,
    Spans(Summary),
}

pub struct Prefix {
    pub head_bytes: usize,
    pub body_bytes: usize,
    pub body_checksum: u32,
    checksum: u32,
}

impl Prefix {
    pub fn of(head: &[u8], body: &[u8]) -> Prefix {
        let mut prefix = Prefix {
            head_bytes: head.len(),
            body_bytes: body.len(),
            body_checksum: crc32fast::hash(body),
            checksum: 0,
        };
        prefix.checksum = prefix.checksum_with(head);
        prefix
    }

    pub fn parse(bytes: &[u8; PREFIX_BYTES]) -> Option<Prefix> {
        let [magic, fields @ ..] = bytes.as_chunks::<4>().0 else {
            return None;
        };
        let field = |index: usize| u32::from_le_bytes(fields[index]);
        let prefix = Prefix {
            head_bytes: field(0) as usize,
            body_bytes: field(1) as usize,
            body_checksum: field(2),
            checksum: field(3),
        };
        (*magic == MAGIC
            && prefix.head_bytes <= MAX_HEAD_BYTES
            && prefix.body_bytes <= MAX_BODY_BYTES)
            .then_some(prefix)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let fields =
            [self.head_bytes as u32, self.body_bytes as u32, self.body_checksum, self.checksum];
        MAGIC.into_iter().chain(fields.into_iter().flat_map(u32::to_le_bytes)).collect()
    }

    pub fn vouches_for(&self, head: &[u8]) -> bool {
        self.checksum == self.checksum_with(head)
    }

    fn checksum_with(&self, head: &[u8]) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(&self.to_bytes()[..PREFIX_BYTES - 4]);
        hasher.update(head);
        hasher.finalize()
    }
}
