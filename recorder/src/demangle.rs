//! C++ names, spelt as `c++filt` and NVIDIA's and PyTorch's profilers spell them.

use cpp_demangle::{DemangleOptions, Symbol};

/// Templates can demangle to megabytes.
const MAX_NAME_BYTES: usize = 32 << 10;
const LITERAL_SUFFIXES: [(&str, &str); 5] = [
    ("(unsigned int)", "u"),
    ("(long)", "l"),
    ("(unsigned long)", "ul"),
    ("(long long)", "ll"),
    ("(unsigned long long)", "ull"),
];

pub fn demangle(name: &str) -> String {
    let mut text = spell(name).unwrap_or_else(|| name.to_owned());
    text.truncate(text.floor_char_boundary(MAX_NAME_BYTES));
    text
}

fn spell(name: &str) -> Option<String> {
    let symbol = Symbol::new(Some(name).filter(|name| name.starts_with("_Z"))?).ok()?;
    // The function around a lambda goes without its return type. A kernel's own is always `void`.
    let bare = symbol.demangle_with_options(&DemangleOptions::new().no_return_type()).ok()?;
    let void = if symbol.demangle().ok()?.starts_with("void ") { "void " } else { "" };
    Some(LITERAL_SUFFIXES.into_iter().fold(format!("{void}{bare}"), with_suffix))
}

/// `(unsigned long)3` becomes `3ul`.
fn with_suffix(text: String, (cast, suffix): (&str, &str)) -> String {
    let mut pieces = text.split(cast);
    let mut result = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == '-');
        match &piece[..piece.len() - rest.len()] {
            "" => result.extend([cast, rest]),
            number => result.extend([number, suffix, rest]),
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    #[test]
    fn names_equal_those_of_binutils() {
        for name in [
            "plain_kernel",
            "_Z5scalePfl",
            "_Z1kILj32ELln4ELm2ELx5ELy6ELi7ELb1ELh8EEvm",
            "_Z6kernelILi128EZ6launchIfEvRKT_EUliE_EviT0_",
            "_ZN2at6native29vectorized_elementwise_kernelILi4ENS0_11FillFunctorIfEESt5arrayIPcLm1EEEEviT0_T1_",
        ] {
            let theirs = Command::new("c++filt").arg(name).output().unwrap().stdout;
            assert_eq!(super::demangle(name), String::from_utf8(theirs).unwrap().trim());
        }
    }
}
