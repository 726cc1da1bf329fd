//! The recorded arguments of one call, as little-endian 64-bit words.
//!
//! 1. Each parameter's value in order, padded with zeros to whole words.
//! 2. If the call returned: its status code (one word, zero-extended from 32 bits), then the
//!    returned value in whole words unless it is `void` or the status code itself.
//! 3. If the call returned: a [`Blob`] word and its bytes, padded with zeros to whole words, for
//!    each parameter that has a pointee, in order, and last for the result if it has one. The
//!    parameter named by `Status::Written` has no pointee: its value is the status code.

/// The most bytes recorded behind one pointer. Longer lists and strings are cut and marked.
pub const MAX_BLOB_BYTES: usize = 16 * 1024;

/// The word ahead of the bytes that a pointer led to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blob(pub u64);

impl Blob {
    /// Nothing was read: a null or unreadable pointer, a withheld value, a failed call's output.
    pub const UNREAD: Blob = Blob(0);
    const READ: u64 = 1 << 16;
    const CUT: u64 = 1 << 17;

    /// `bytes` leaves out the terminator of a string or a property list.
    pub const fn read(bytes: usize, cut: bool) -> Blob {
        Blob(bytes as u64 | Self::READ | if cut { Self::CUT } else { 0 })
    }

    pub const fn bytes(self) -> Option<usize> {
        if self.0 & Self::READ == 0 { None } else { Some(self.0 as u16 as usize) }
    }

    pub const fn is_cut(self) -> bool {
        self.0 & Self::CUT != 0
    }
}
