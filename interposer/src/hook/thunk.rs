//! The code that every hooked call runs through, whatever its signature.
//!
//! It calls the real function with a copy of the stack arguments instead of replacing the return
//! address, so debuggers, exceptions and thread cancellation see an ordinary frame.

use super::{Hook, call, lane::Lane, quick};
use crate::process;
use core::arch::global_asm;
use core::mem::offset_of;
use gputrace_apis::plan::{Slot, Word};

/// The thunk's stack frame. The caller's stack arguments follow it.
#[repr(C)]
pub struct Frame {
    pub(super) hook: *const Hook,
    /// Null where the call is not recorded.
    pub(super) lane: *mut Lane,
    pub(super) depth: usize,
    /// A variable lent to the function in place of a null output pointer.
    pub(super) lent: u64,
    /// An input that the function may overwrite, saved beforehand.
    pub(super) overwritten: u64,
    /// For an action to carry something from before the call to after it.
    pub scratch: u64,
    /// The clock reading at which the call started.
    pub(super) began: u64,
    padding: u64,
    pub rax: u64,
    rdx: u64,
    pub(super) xmm0: u64,
    xmm1: u64,
    /// The argument registers, the saved `rbp` and the return address, as [`Slot`] numbers them.
    slots: [u64; 16],
}

/// How far below `rbp` the frame starts.
pub(super) const LOCALS: usize = size_of::<Frame>() - 16;
const _: () = assert!(LOCALS.is_multiple_of(16));

impl Frame {
    #[inline(always)]
    pub fn hook(&self) -> &'static Hook {
        // SAFETY: a hook lives as long as its library, which is being called.
        unsafe { &*self.hook }
    }

    /// By address, since stack arguments lie beyond the struct.
    #[inline(always)]
    fn slot(&self, slot: Slot) -> *mut u64 {
        core::ptr::with_exposed_provenance_mut(
            (self as *const Frame).expose_provenance()
                + offset_of!(Frame, slots)
                + 8 * usize::from(slot.0),
        )
    }

    #[inline(always)]
    pub fn get(&self, slot: Slot) -> u64 {
        // SAFETY: a plan names only the slots that its function's caller filled.
        unsafe { self.slot(slot).read_volatile() }
    }

    #[inline(always)]
    pub fn word(&self, word: Word) -> u64 {
        self.get(word.slot) & word.mask
    }

    #[inline(always)]
    pub fn return_address(&self) -> usize {
        self.get(Slot::RETURN_ADDRESS) as usize
    }

    /// The caller's instruction pointer, `rsp` and `rbp` as they would be untraced, also where a
    /// hooked function jumped here.
    pub(super) fn callers_registers(&self) -> (usize, usize, usize) {
        let (mut address, mut sp) = (self.return_address(), self.slot(Slot::stack(0)) as usize);
        let mut bp = self.get(Slot(Slot::RETURN_ADDRESS.0 - 1)) as usize;
        while address == return_address() {
            sp = bp + 16;
            // SAFETY: a tail call leaves `rbp` as the thunk set it, at its own saved `rbp`.
            [bp, address] = unsafe { (bp as *const [usize; 2]).read() };
        }
        (address, sp, bp)
    }

    /// Of a function whose parameters are a word each. Zero past the last.
    pub fn argument(&self, index: u8) -> u64 {
        self.hook().plan.words.get(usize::from(index)).map_or(0, |word| self.word(*word))
    }

    pub fn set_argument(&mut self, index: u8, value: u64) {
        self.set(self.hook().plan.words[usize::from(index)].slot, value);
    }

    /// Changes what the real function will be passed.
    #[inline(always)]
    pub fn set(&mut self, slot: Slot, value: u64) {
        // SAFETY: as `get`; the convention lets a function overwrite its stack arguments.
        unsafe { self.slot(slot).write_volatile(value) }
    }
}

unsafe extern "C" {
    fn gputrace_thunk();
    fn gputrace_thunk_return();
}

pub fn address() -> usize {
    gputrace_thunk as *const () as usize
}

/// The return address of a function that a hooked function tail-called.
pub fn return_address() -> usize {
    gputrace_thunk_return as *const () as usize
}

// On entry r11 holds the hook. No hooked function is variadic, so rax is free.
global_asm!(
    r#"
    .macro each_register op, kind, first, registers:vararg
        .set at, \first
        .irp register, \registers
            .ifc \kind, save
                \op qword ptr [rbp - {locals} + at], \register
            .else
                \op \register, qword ptr [rbp - {locals} + at]
            .endif
            .set at, at + 8
        .endr
    .endm

    .pushsection .text.gputrace_thunk,"ax",@progbits
    .p2align 6
    .globl gputrace_thunk, gputrace_thunk_return
    .hidden gputrace_thunk, gputrace_thunk_return
    .type gputrace_thunk, @function
gputrace_thunk:
    .cfi_startproc
    .cfi_personality 0x1b, {personality}
    mov rax, qword ptr [rip + {control}]
    mov eax, dword ptr [rax]
    test eax, dword ptr [r11 + {gates}]
    jnz 2f
    push rbp
    .cfi_def_cfa_offset 16
    .cfi_offset rbp, -16
    mov rbp, rsp
    .cfi_def_cfa_register rbp
    sub rsp, {locals}
    mov qword ptr [rsp + {hook}], r11
    each_register mov, save, ({slots}+64), rdi, rsi, rdx, rcx, r8, r9
    cmp byte ptr [r11 + {floats}], 0
    jne 6f
3:  mov rdi, rsp
    call {enter}
    mov r11, qword ptr [rsp + {hook}]
    test al, al
    jz 5f
    cmp word ptr [r11 + {stack_words}], 0
    jne 7f
4:  each_register mov, restore, ({slots}+64), rdi, rsi, rdx, rcx, r8, r9
    call qword ptr [r11 + {original}]
gputrace_thunk_return:
    lea rsp, [rbp - {locals}]
    each_register mov, save, {results}, rax, rdx
    each_register movq, save, ({results}+16), xmm0, xmm1
    mov rdi, rsp
    call {leave}
    each_register mov, restore, {results}, rax, rdx
    each_register movq, restore, ({results}+16), xmm0, xmm1
    .cfi_remember_state
    leave
    .cfi_def_cfa rsp, 8
    ret
    .cfi_restore_state

5:  each_register mov, restore, ({slots}+64), rdi, rsi, rdx, rcx, r8, r9
    each_register movq, restore, {slots}, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7
    .cfi_remember_state
    leave
    .cfi_def_cfa rsp, 8
    .cfi_same_value rbp
2:  jmp qword ptr [r11 + {original}]
    .cfi_restore_state

6:  each_register movq, save, {slots}, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7
    jmp 3b

7:  movzx ecx, byte ptr [r11 + {stack_words}]
    jecxz 9f
    lea eax, [8 * rcx]
    sub rsp, rax
    and rsp, -16
8:  mov rax, qword ptr [rbp + 8 * rcx + 8]
    mov qword ptr [rsp + 8 * rcx - 8], rax
    dec ecx
    jnz 8b
9:  cmp byte ptr [r11 + {floats}], 0
    je 4b
    each_register movq, restore, {slots}, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7
    jmp 4b
    .cfi_endproc
    .size gputrace_thunk, . - gputrace_thunk
    .popsection
    "#,
    control = sym process::CONTROL,
    enter = sym quick::enter,
    leave = sym quick::leave,
    personality = sym call::personality,
    locals = const LOCALS,
    hook = const offset_of!(Frame, hook),
    results = const offset_of!(Frame, rax),
    slots = const offset_of!(Frame, slots),
    gates = const offset_of!(Hook, gates),
    original = const offset_of!(Hook, original),
    stack_words = const offset_of!(Hook, stack_words),
    floats = const offset_of!(Hook, uses_float_registers),
);

// The thunk tests both with one 16-bit comparison.
const _: () = assert!(offset_of!(Hook, uses_float_registers) == offset_of!(Hook, stack_words) + 1);
