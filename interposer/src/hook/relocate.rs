//! Moves a function's first instructions elsewhere, to make room for a jump.

use super::island::Target;
use alloc::vec::Vec;
use iced_x86::{
    BlockEncoder, BlockEncoderOptions, Code, Decoder, DecoderOptions, FlowControl, Instruction,
    InstructionBlock, MemoryOperand, Mnemonic, OpKind, Register,
};

pub const JUMP_BYTES: usize = 5;

pub fn jump(from: usize, to: usize) -> Option<[u8; JUMP_BYTES]> {
    let [a, b, c, d] =
        i32::try_from(to.wrapping_sub(from + JUMP_BYTES) as isize).ok()?.to_le_bytes();
    Some([0xe9, a, b, c, d])
}

/// Fills `code` with what, placed at `at`, behaves as the function at `target` does now.
///
/// # Safety
/// The function is readable, and so is the padding up to the next multiple of 16 bytes.
pub unsafe fn trampoline(target: Target, at: usize, code: &mut Vec<u8>) -> Option<()> {
    let readable = (target.address + target.size).next_multiple_of(16) - target.address;
    // SAFETY: the caller's promise.
    let bytes = unsafe { core::slice::from_raw_parts(target.address as *const u8, readable) };
    let mut decoder = Decoder::with_ip(64, bytes, target.address as u64, DecoderOptions::NONE);
    let mut moved = Vec::with_capacity(JUMP_BYTES + 2);
    while decoder.position() < JUMP_BYTES.min(target.size) {
        // `int3` is a debugger's breakpoint, which must stay where the debugger put it.
        moved.push(
            Some(decoder.decode()).filter(|one| !one.is_invalid() && one.code() != Code::Int3)?,
        );
    }
    let moved_bytes = decoder.position();
    while decoder.position() < JUMP_BYTES {
        matches!(decoder.decode().mnemonic(), Mnemonic::Nop | Mnemonic::Int3).then_some(())?;
    }
    let last = *moved.last()?;
    if moved.len() > 1 && jumps_into_entry(target, last, &mut decoder) {
        return None;
    }

    code.clear();
    let resume = target.address + moved_bytes;
    if moved
        .iter()
        .all(|one| one.flow_control() == FlowControl::Next && !one.is_ip_rel_memory_operand())
    {
        code.extend(&bytes[..moved_bytes]);
    } else {
        if is_call(&last) {
            moved.pop();
            moved.extend(as_push_and_jump(last)?);
        }
        (!moved.iter().any(is_call)).then_some(())?;
        *code = BlockEncoder::encode(
            64,
            InstructionBlock::new(&moved, at as u64),
            BlockEncoderOptions::NONE,
        )
        .ok()?
        .code_buffer;
    }
    code.extend(jump(at + code.len(), resume)?);
    Some(())
}

fn is_call(instruction: &Instruction) -> bool {
    matches!(instruction.flow_control(), FlowControl::Call | FlowControl::IndirectCall)
        && instruction.mnemonic() == Mnemonic::Call
}

/// A call that returns into the function itself: a trampoline has no unwind information.
fn as_push_and_jump(call: Instruction) -> Option<[Instruction; 3]> {
    let mut jump = call;
    match call.code() {
        Code::Call_rel32_64 => jump.set_code(Code::Jmp_rel32_64),
        Code::Call_rm64 if call.memory_base() != Register::RSP => jump.set_code(Code::Jmp_rm64),
        _ => return None,
    }
    let high_half = MemoryOperand::with_base_displ(Register::RSP, 4);
    Some([
        Instruction::with1(Code::Pushq_imm32, call.next_ip() as i32).ok()?,
        Instruction::with2(Code::Mov_rm32_imm32, high_half, (call.next_ip() >> 32) as u32).ok()?,
        jump,
    ])
}

/// Whether a loop starts inside the bytes that the jump will replace.
fn jumps_into_entry(target: Target, last_moved: Instruction, rest: &mut Decoder) -> bool {
    let entry = target.address as u64 + 1..(target.address + JUMP_BYTES) as u64;
    let mut straight = true;
    for instruction in [last_moved].into_iter().chain(rest) {
        // No loop spans a prologue, so most functions need not be read to their end.
        let grows_stack = instruction.mnemonic() == Mnemonic::Push
            || (instruction.mnemonic() == Mnemonic::Sub
                && instruction.op0_kind() == OpKind::Register
                && instruction.op0_register() == Register::RSP);
        if straight && grows_stack {
            return false;
        }
        if entry.contains(&instruction.near_branch_target()) {
            return true;
        }
        straight &= instruction.flow_control() == FlowControl::Next;
    }
    false
}
