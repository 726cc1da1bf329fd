//! All of a span but its times, as words: a two-word [`Key`], the site, the payload, attachments.

use gputrace_apis::FunctionId;
use gputrace_ring::attachment::{self, Launch, Tag};

pub(super) const KEY_WORDS: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Returned,
    /// Left by an exception, a cancellation or a `longjmp`.
    Unwound,
    /// Still running when its process or its recording ended.
    Unfinished,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key {
    /// For a call, its function.
    pub subject: u32,
    pub depth: u8,
    pub outcome: Outcome,
    pub tid: u32,
    /// How much of the payload was known when the span began.
    pub argument_words: u16,
    pub attachment_words: u16,
}

impl Key {
    #[inline(always)]
    pub(super) fn to_words(self) -> [u64; KEY_WORDS] {
        [
            u64::from(self.subject) | u64::from(self.depth) << 32 | (self.outcome as u64) << 40,
            u64::from(self.tid)
                | u64::from(self.argument_words) << 32
                | u64::from(self.attachment_words) << 48,
        ]
    }

    fn from_words([what, who]: [u64; KEY_WORDS]) -> Key {
        Key {
            subject: what as u32,
            depth: (what >> 32) as u8,
            outcome: [Outcome::Returned, Outcome::Unwound]
                .get((what >> 40) as usize)
                .copied()
                .unwrap_or(Outcome::Unfinished),
            tid: who as u32,
            argument_words: (who >> 32) as u16,
            attachment_words: (who >> 48) as u16,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Template<'a> {
    pub key: Key,
    /// A call's return address.
    pub site: u64,
    pub payload: &'a [u64],
    pub attachments: &'a [u64],
}

impl<'a> Template<'a> {
    pub(super) fn from_words(words: &'a [u64]) -> Template<'a> {
        let word = |index: usize| words.get(index).copied().unwrap_or(0);
        let key = Key::from_words([word(0), word(1)]);
        let rest = words.get(KEY_WORDS + 1..).unwrap_or_default();
        let (payload, attachments) =
            rest.split_at(rest.len().saturating_sub(key.attachment_words.into()));
        Template { key, site: word(KEY_WORDS), payload, attachments }
    }

    pub fn function(&self) -> FunctionId {
        FunctionId(self.key.subject)
    }

    pub fn returned(&self) -> bool {
        self.key.outcome == Outcome::Returned
    }

    pub fn launch(&self) -> Option<Launch<'a>> {
        Launch::from_words(attachment::find(self.attachments, Tag::Launch)?)
    }

    /// Return addresses from the site outwards, as far as they were recorded.
    pub fn stack(&self) -> impl Iterator<Item = u64> + use<'a> {
        let callers = attachment::find(self.attachments, Tag::Callers).unwrap_or_default();
        [self.site].into_iter().chain(callers.iter().copied()).filter(|address| *address != 0)
    }

    /// A call's status code; zero where it has none.
    pub fn status(&self) -> i32 {
        self.payload.get(usize::from(self.key.argument_words)).map_or(0, |word| *word as i32)
    }
}
