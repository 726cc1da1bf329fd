//! What a traced process sends to the recorder's socket: one message for each connection, so
//! that the program holds no descriptor of ours. Nothing is ever sent back.

use crate::Fact;
use alloc::{string::String, vec::Vec};
use serde::{Deserialize, Serialize};

/// Below the default size of a socket's buffer, so that sending never blocks.
pub const MAX_MESSAGE_BYTES: usize = 128 * 1024;

#[derive(Debug, Serialize, Deserialize)]
pub struct Envelope {
    /// [`crate::Session::token`].
    pub token: [u8; 16],
    /// Tells apart the programs that one process id runs in turn.
    pub image: u64,
    pub message: Message,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Message {
    /// A program started or forked. Its [`crate::Control`] page is attached.
    Hello {
        parent_pid: u32,
        executable: String,
        forked_from: Option<u64>,
    },
    /// A [`crate::SharedRing`] is attached.
    Ring,
    Facts(Vec<Fact>),
}
