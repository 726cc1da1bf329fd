//! A library's release, read from the code of its version function.
//!
//! Calling the function is no option: the library is not initialised yet, and the runtime's would
//! start CUDA.

use crate::hook::Target;
use crate::memory::PageCache;
use core::ops::Range;
use gputrace_apis::Release;
use iced_x86::{Code, Decoder, DecoderOptions, Instruction};

fn instructions(
    address: usize,
    code: &Range<usize>,
    most_bytes: usize,
) -> impl Iterator<Item = Instruction> + use<> {
    let length = if code.contains(&address) { most_bytes.min(code.end - address) } else { 0 };
    // SAFETY: inside the library's code.
    let bytes = unsafe { core::slice::from_raw_parts(address.max(1) as *const u8, length) };
    Decoder::with_ip(64, bytes, address as u64, DecoderOptions::NONE).into_iter()
}

/// `cudaRuntimeGetVersion`, or a small function that it calls, stores
/// 1000 × major + 10 × minor through its argument.
pub fn of_cuda(function: Target, code: &Range<usize>) -> Option<Release> {
    const SMALL_FUNCTION_BYTES: usize = 48;
    let stored_version = |instruction: Instruction| {
        let value = instruction.immediate32();
        let stores = instruction.code() == Code::Mov_rm32_imm32
            && instruction.memory_displacement64() == 0
            && instruction.op0_kind() == iced_x86::OpKind::Memory;
        (stores && (7000..40_000).contains(&value) && value.is_multiple_of(10)).then_some(Release {
            major: (value / 1000) as u16,
            minor: (value % 1000 / 10) as u16,
            build: 0,
        })
    };
    let body = || instructions(function.address, code, function.size);
    body().find_map(stored_version).or_else(|| {
        let callees =
            body().filter(|one| matches!(one.code(), Code::Call_rel32_64 | Code::Jmp_rel32_64));
        callees
            .flat_map(|call| {
                instructions(call.near_branch_target() as usize, code, SMALL_FUNCTION_BYTES)
            })
            .find_map(stored_version)
    })
}

/// `nppGetLibVersion` returns the address of three constant integers.
pub fn of_npp(function: Target) -> Option<Release> {
    let code = function.address..function.address + function.size;
    let load = instructions(code.start, &code, code.len())
        .find(|one| one.code() == Code::Lea_r64_m && one.is_ip_rel_memory_operand())?;
    let field = |index: usize| {
        PageCache::new()
            .integer(load.ip_rel_memory_address() as usize + 4 * index, 4, false)?
            .try_into()
            .ok()
    };
    Some(Release { major: field(0)?, minor: field(1)?, build: field(2)? })
}

/// The major version in a name such as `libcudart.so.12`.
pub fn of_soname(soname: &[u8]) -> Option<Release> {
    let (_, version) = core::str::from_utf8(soname).ok()?.split_once(".so.")?;
    Some(Release { major: version.split('.').next()?.parse().ok()?, ..Release::default() })
}
