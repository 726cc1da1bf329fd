//! Text for people: readable units, tables, and a traced program's words made harmless.

pub mod notes;
mod table;
mod units;

pub use table::{Align, Table};
pub use units::{bytes, count, counted, time};

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufWriter, Write};

/// Escapes what would move the cursor, change colours or reorder the line.
pub fn plain(text: &str) -> Cow<'_, str> {
    let is_active =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_active) {
        return text.into();
    }
    text.chars()
        .map(|c| {
            if is_active(c) {
                c.escape_default().to_string()
            } else {
                c.to_string()
            }
        })
        .collect()
}

/// One line on stderr. A closed stderr is no reason to change the exit status.
pub fn say(message: impl Display) {
    let _ = writeln!(io::stderr(), "gputrace: {}", plain(&message.to_string()));
}

pub fn stdout() -> impl Write {
    BufWriter::with_capacity(1 << 16, io::stdout().lock())
}

pub fn command_line(words: &[String]) -> String {
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| words.join(" "))
}
