//! Text for people: readable units, and a traced program's words made harmless.
#![forbid(unsafe_code)]

pub mod findings;
pub mod notes;
mod quantity;
pub mod source;
pub mod typed;
mod units;

pub use quantity::Quantity;
pub use units::{bytes, count, counted, time};

use std::borrow::Cow;

/// Whether it would move the cursor, change colours or reorder the line.
fn is_active(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Without an early exit, so that it takes many bytes at a time.
fn is_printable_ascii(bytes: &[u8]) -> bool {
    bytes.iter().fold(true, |all, byte| all & (b' '..=b'~').contains(byte))
}

/// JSON escapes only some of what a terminal acts on. This escapes the rest, keeping the value.
pub fn plain_json(json: Vec<u8>) -> Vec<u8> {
    if is_printable_ascii(&json) {
        return json;
    }
    let mut escaped = String::new();
    for c in String::from_utf8_lossy(&json).chars() {
        match c != '\n' && is_active(c) {
            true => escaped += &format!("\\u{:04x}", u32::from(c)),
            false => escaped.push(c),
        }
    }
    escaped.into_bytes()
}

/// Escapes what a terminal would act on.
pub fn plain(text: &str) -> Cow<'_, str> {
    if is_printable_ascii(text.as_bytes()) || !text.contains(is_active) {
        return text.into();
    }
    text.chars()
        .map(|c| if is_active(c) { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

pub fn command_line(words: &[String]) -> String {
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| words.join(" "))
}
