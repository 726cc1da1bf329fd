//! Text for people: readable units, tables, and a traced program's words made harmless.

pub mod notes;
mod progress;
mod table;
mod units;

pub use progress::with_progress;
pub use table::{Align, Table};
pub use units::{bytes, count, counted, time};

use std::borrow::Cow;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::fd::AsFd;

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

/// One line on stderr. A closed stderr is no reason to change the exit status.
pub fn say(message: impl Display) {
    let _ = writeln!(io::stderr(), "gputrace: {}", plain(&message.to_string()));
}

pub fn stdout() -> impl Write {
    BufWriter::with_capacity(1 << 16, io::stdout().lock())
}

/// Whether a stream may have colour: a terminal's may, unless `NO_COLOR` or `TERM` says not.
pub fn has_colour(stream: impl io::IsTerminal) -> bool {
    stream.is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && std::env::var_os("TERM").is_some_and(|term| term != "dumb")
}

/// For standard output.
pub fn bold(text: &str) -> String {
    match has_colour(io::stdout()) {
        true => format!("\x1b[1m{text}\x1b[0m"),
        false => text.into(),
    }
}

pub fn stdout_is_file() -> bool {
    let file = io::stdout().as_fd().try_clone_to_owned().map(File::from);
    file.and_then(|file| file.metadata()).is_ok_and(|about| about.is_file())
}

pub fn command_line(words: &[String]) -> String {
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| words.join(" "))
}
