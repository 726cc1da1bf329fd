//! LEB128 numbers, with a fast path for the single byte that most of them are.

use crate::Malformed;

#[inline(always)]
pub fn put(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

#[inline(always)]
pub fn take(input: &mut &[u8]) -> Result<u64, Malformed> {
    if let [byte @ ..0x80, rest @ ..] = *input {
        *input = rest;
        return Ok((*byte).into());
    }
    let (mut value, mut shift) = (0, 0);
    loop {
        let (byte, rest) = input.split_first().ok_or(Malformed)?;
        *input = rest;
        value |= u64::from(byte & 0x7f).checked_shl(shift).ok_or(Malformed)?;
        if *byte < 0x80 {
            return Ok(value);
        }
        shift += 7;
    }
}

/// `value - base`, zigzagged so that a small step either way is a small number.
#[inline(always)]
pub fn step(base: u64, value: u64) -> u64 {
    let difference = value.wrapping_sub(base) as i64;
    ((difference << 1) ^ (difference >> 63)) as u64
}

#[inline(always)]
pub fn apply(base: u64, step: u64) -> u64 {
    base.wrapping_add((step >> 1) ^ (step & 1).wrapping_neg())
}
