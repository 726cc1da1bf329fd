//! A signature reduced to what the hook needs: where the System V x86-64 calling convention puts
//! each argument, and what to read behind pointers. Following a plan yields a [`crate::payload`].

/// A word of the hook's frame: the argument registers, then the caller's stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot(pub u8);

impl Slot {
    /// `xmm0` to `xmm7`, their low halves.
    pub const fn float(register: u8) -> Slot {
        Slot(register)
    }

    /// `rdi`, `rsi`, `rdx`, `rcx`, `r8`, `r9`.
    pub const fn integer(register: u8) -> Slot {
        Slot(8 + register)
    }

    pub const RETURN_ADDRESS: Slot = Slot(15);

    pub const fn stack(word: u8) -> Slot {
        Slot(16 + word)
    }
}

/// A slot and its meaningful bits. The rest (a register's upper half, padding) is garbage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Word {
    pub slot: Slot,
    pub mask: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Plan<'a> {
    /// The parameters' words in payload order. A hidden result pointer is not among them.
    pub words: &'a [Word],
    pub reads: &'a [Read],
    pub stack_words: u8,
    pub uses_float_registers: bool,
    pub result: Returns,
    pub status: Check,
    /// A list of handles that the call may overwrite before the hook reads it.
    pub overlap: Option<Overlap>,
}

/// The returned value, apart from a status code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Returns {
    Nothing,
    /// The masked bits of `rax`.
    Integer {
        mask: u64,
    },
    /// The masked bits of `xmm0`.
    Float {
        mask: u64,
    },
    /// A struct behind the hidden pointer that comes back in `rax`.
    Memory {
        bytes: u16,
    },
}

/// [`crate::Status`] with its parameter located.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Check {
    None,
    Returned,
    ReturnedSigned,
    /// Where the program passes null here, the hook lends a variable of its own.
    Written(Slot),
}

/// OpenCL lets `event` point into `event_wait_list`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Overlap {
    /// Index of the list in `reads`; its count is a `Count::Argument`.
    pub list: u8,
    pub output: Slot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Read {
    /// `None` is the returned pointer.
    pub pointer: Option<Slot>,
    pub element_bytes: u16,
    pub count: Count,
    pub only_on_success: bool,
    pub withheld: Option<Withheld>,
}

/// Nothing is read when the 32-bit selector has one of these values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Withheld {
    pub selector: Slot,
    pub values: [u32; 2],
}

/// [`crate::Length`] with its parameters located.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Count {
    Fixed(u16),
    Argument(Word),
    /// `pointer` leads to an integer of `bytes` bytes. With `lend`, the hook passes a variable of
    /// its own where the program passed a list but a null `pointer` (OpenCL allows both). A plan
    /// lends at most once, counting `Check::Written`.
    Written {
        pointer: Slot,
        bytes: u8,
        capacity: Option<Word>,
        lend: bool,
    },
    /// Ends at an element whose first `min(element_bytes, 8)` bytes are zero.
    Terminated {
        capacity: Option<Word>,
    },
}
