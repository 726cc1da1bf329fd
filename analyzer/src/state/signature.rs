//! What a CUDA kernel's demangled name says of its parameters.

use crate::KernelArgument;
use gputrace_formats::Kernel;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordType {
    ConstPointer,
    Pointer,
    /// `unsigned long long`, which texture objects are and `size_t` is not.
    Handle,
    Other,
    /// The kernel is `extern "C"`.
    Unknown,
}

#[derive(Clone, Copy, Debug)]
pub struct KernelWord {
    pub index: usize,
    /// Among the recorded words of all the arguments.
    pub place: usize,
    pub value: u64,
    pub ty: WordType,
}

pub struct Signature(Vec<WordType>);

impl Signature {
    pub fn of(kernel: &Kernel) -> Self {
        let types = parameters(&kernel.name).filter(|types| types.len() == kernel.params.len());
        Signature(types.unwrap_or_default().into_iter().map(word_type).collect())
    }

    /// Larger arguments are structs, whose unused fields often hold stale pointers.
    pub fn words(&self, arguments: &[KernelArgument]) -> Box<[KernelWord]> {
        let mut end = 0;
        let word = |(index, argument): (usize, &KernelArgument)| {
            let (place, ty) = (end, self.0.get(index).copied().unwrap_or(WordType::Unknown));
            end += argument.words.len();
            let is_wanted = argument.bytes == 8 && ty != WordType::Other;
            Some(KernelWord {
                index,
                place,
                value: *argument.words.first().filter(|_| is_wanted)?,
                ty,
            })
        };
        arguments.iter().enumerate().filter_map(word).collect()
    }
}

/// The types in the last pair of parentheses.
fn parameters(name: &str) -> Option<Vec<&str>> {
    let name = name.strip_suffix(')')?;
    let (mut types, mut end, mut depth) = (Vec::new(), name.len(), 0);
    for (at, letter) in name.char_indices().rev() {
        match letter {
            ',' | '(' if depth == 0 => {
                types.push(name[at + 1..end].trim());
                end = at;
                if letter == '(' {
                    types.reverse();
                    return Some(types);
                }
            }
            ')' | '>' | '}' => depth += 1,
            '(' | '<' | '{' => depth -= 1,
            _ => {}
        }
    }
    None
}

fn word_type(name: &str) -> WordType {
    match name.trim_end_matches("restrict").trim_end().strip_suffix('*') {
        Some(target) if target.ends_with("const") => WordType::ConstPointer,
        Some(_) => WordType::Pointer,
        None if name == "unsigned long long" => WordType::Handle,
        None => WordType::Other,
    }
}

#[cfg(test)]
mod tests {
    use super::{WordType::*, *};

    #[test]
    fn parameters_are_split_outside_templates() {
        let name = "void (anonymous namespace)::f<a(b), 2>(float const*, pair<int, int>*, unsigned long long, unsigned long)";
        let types: Vec<_> = parameters(name).unwrap().into_iter().map(word_type).collect();
        assert_eq!(types, [ConstPointer, Pointer, Handle, Other]);
        assert_eq!(parameters("plain"), None);
    }
}
