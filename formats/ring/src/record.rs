//! The records in a ring. Each is a [`Header`] word, a clock reading and a body.

/// No record is longer, header included.
pub const MAX_RECORD_WORDS: usize = 8192;

/// The header and the clock reading.
pub const PREFIX_WORDS: usize = 2;

/// Calls nested deeper than this are counted as lost.
pub const MAX_DEPTH: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    /// A call begins. Subject: the function. Body: the return address, the argument words.
    Enter = 0xa1,
    /// The call at this depth returned. Subject: the function. Body: the rest of its payload.
    Exit,
    /// An exception or a thread's cancellation left the call at this depth.
    Unwind,
    /// The ring belongs to another thread from here on. Subject: its id.
    Thread,
    /// The thread waited for room until now. Body: the clock reading when it began.
    Wait,
    /// Adds a section to the open call at this depth. Subject: its tag. It has no time.
    Attach,
    /// Device work. Subject, time and first word: its `Cause`. Then a `Timing` and a `DeviceWork`.
    Work,
    /// An NVTX range begins. Subject: its domain. Body: its name.
    Push,
    /// The domain's innermost range ends.
    Pop,
    /// A mark or a free range ends. Subject: its kind. Body: its thread, its start, its name.
    Range,
}

impl Kind {
    const ALL: [Kind; 10] = [
        Kind::Enter,
        Kind::Exit,
        Kind::Unwind,
        Kind::Thread,
        Kind::Wait,
        Kind::Attach,
        Kind::Work,
        Kind::Push,
        Kind::Pop,
        Kind::Range,
    ];
}

/// From the low bits: kind (8), depth (8), length in words (16), subject (32).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header(pub u64);

impl Header {
    #[inline(always)]
    pub const fn new(kind: Kind, depth: usize, words: usize, subject: u32) -> Header {
        Header(kind as u64 | (depth as u64) << 8 | (words as u64) << 16 | (subject as u64) << 32)
    }

    pub fn kind(self) -> Option<Kind> {
        Kind::ALL.get(usize::from((self.0 as u8).wrapping_sub(Kind::Enter as u8))).copied()
    }

    pub const fn depth(self) -> usize {
        (self.0 >> 8) as u8 as usize
    }

    pub const fn words(self) -> usize {
        (self.0 >> 16) as u16 as usize
    }

    pub const fn subject(self) -> u32 {
        (self.0 >> 32) as u32
    }

    /// Whether this is an `Enter` and `next` the matching `Exit`.
    #[inline(always)]
    pub const fn is_closed_by(self, next: Header) -> bool {
        const LENGTH: u64 = 0xffff << 16;
        self.0 as u8 == Kind::Enter as u8 && (self.0 + 1) & !LENGTH == next.0 & !LENGTH
    }
}

const _: () = assert!(Kind::Exit as u8 == Kind::Enter as u8 + 1);
