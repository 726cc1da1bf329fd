//! Where the System V x86-64 calling convention puts arguments and results.

use crate::ctype::CType;
use crate::facts::Signature;
use crate::types::is_filler;
use crate::view::View;
use gputrace_apis::plan::{Returns, Slot, Word};

const INTEGER_REGISTERS: u8 = 6;
const FLOAT_REGISTERS: u8 = 8;
/// Anything larger travels through memory.
const MAX_REGISTER_WORDS: usize = 2;

pub struct Frame {
    /// The words of each parameter.
    pub params: Vec<Vec<Word>>,
    pub stack_words: u8,
    pub uses_float_registers: bool,
    pub result: Returns,
}

/// Eight bytes of a value.
#[derive(Clone, Copy, Default)]
struct Eightbyte {
    has_integer: bool,
    mask: u64,
}

pub fn frame(view: View, signature: &Signature) -> Frame {
    let result = match classify(view, &signature.result)[..] {
        [] => Returns::Nothing,
        [Eightbyte { has_integer: true, mask }] => Returns::Integer { mask },
        [Eightbyte { mask, .. }] => Returns::Float { mask },
        [_, _] => panic!("no plan can say that {:?} returns in two registers", signature.result),
        _ => Returns::Memory { bytes: view.size(&signature.result) as u16 },
    };
    let mut integers = u8::from(matches!(result, Returns::Memory { .. }));
    let (mut floats, mut stack) = (0, 0u8);
    let take = |next: &mut u8| std::mem::replace(next, *next + 1);

    let mut params = Vec::new();
    for (_, ty) in &signature.params {
        let words = match ty {
            CType::Array(_, target) => classify(view, &CType::Pointer(target.clone())),
            _ => classify(view, ty),
        };
        let integer_words = words.iter().filter(|word| word.has_integer).count() as u8;
        // A value is never split between registers and the stack.
        let in_registers = words.len() <= MAX_REGISTER_WORDS
            && integers + integer_words <= INTEGER_REGISTERS
            && floats + (words.len() as u8 - integer_words) <= FLOAT_REGISTERS;
        if !in_registers {
            let align = view.record(ty).map_or(1, |record| record.align.div_ceil(8));
            stack = stack.next_multiple_of(align as u8);
        }
        let place = |word: &Eightbyte| {
            let slot = match (in_registers, word.has_integer) {
                (true, true) => Slot::integer(take(&mut integers)),
                (true, false) => Slot::float(take(&mut floats)),
                (false, _) => Slot::stack(take(&mut stack)),
            };
            Word { slot, mask: word.mask }
        };
        params.push(words.iter().map(place).collect());
    }
    Frame { params, stack_words: stack, uses_float_registers: floats > 0, result }
}

fn classify(view: View, ty: &CType) -> Vec<Eightbyte> {
    let mut words = vec![Eightbyte::default(); view.size(ty).div_ceil(8) as usize];
    mark(view, ty, 0, true, &mut words);
    words
}

/// Marks the bytes of the scalars in `ty`. Filler decides the register class but is not `shown`.
fn mark(view: View, ty: &CType, offset: u32, shown: bool, words: &mut [Eightbyte]) {
    if let Some(record) = view.record(ty) {
        let opaque = record.is_union || record.fields.iter().all(|(name, ..)| is_filler(name));
        for (name, start, field) in &record.fields {
            mark(view, field, offset + start, shown && (opaque || !is_filler(name)), words);
        }
    } else if let CType::Array(count, element) = view.resolve(ty) {
        for index in 0..count.unwrap_or(0) {
            mark(view, &element.ty, offset + index * view.size(&element.ty), shown, words);
        }
    } else {
        let is_float = matches!(view.resolve(ty), CType::Float { .. });
        for byte in offset..offset + view.size(ty) {
            let word = &mut words[byte as usize / 8];
            word.has_integer |= !is_float;
            word.mask |= u64::from(shown) * (0xff << (byte % 8 * 8));
        }
    }
}
