//! What a call carries besides its payload: a run of sections, each a word `tag << 32 | length`
//! and that many words. Readers skip the tags that they do not know.

/// Of a kernel argument, such as a large struct, only the start is recorded.
pub const MAX_ARGUMENT_BYTES: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    /// A [`Launch`].
    Launch = 1,
    /// The return addresses beyond the call's own, outwards.
    Callers,
}

pub const fn section(tag: u32, words: usize) -> u64 {
    (tag as u64) << 32 | words as u64
}

pub fn find(mut attachments: &[u64], tag: Tag) -> Option<&[u64]> {
    loop {
        let (head, rest) = attachments.split_first()?;
        let (body, rest) = rest.split_at_checked(*head as u32 as usize)?;
        if head >> 32 == tag as u64 {
            return Some(body);
        }
        attachments = rest;
    }
}

/// Marks the one call that stands for a launch: the runtime's, or else the driver's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launch<'a> {
    /// [`crate::Kernel::id`].
    pub kernel: u64,
    /// CUDA only: each parameter's recorded bytes, padded to whole words. Empty if unread.
    pub arguments: &'a [u64],
}

impl<'a> Launch<'a> {
    pub fn from_words(words: &'a [u64]) -> Option<Self> {
        words.split_first().map(|(kernel, arguments)| Launch { kernel: *kernel, arguments })
    }
}
