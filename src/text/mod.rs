//! What the commands print, and where. The words that they share with the viewer are in `text/`.

mod progress;
mod table;

pub use gputrace_text::*;
pub use progress::with_progress;
pub use table::{Align, Table};

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::fd::AsFd;

/// One line on stderr. A closed stderr is no reason to change the exit status.
pub fn say(message: impl Display) {
    let _ = writeln!(io::stderr(), "gputrace: {}", plain(&message.to_string()));
}

pub fn json_document(value: &impl serde::Serialize) -> serde_json::Result<Vec<u8>> {
    Ok(plain_json((serde_json::to_string_pretty(value)? + "\n").into()))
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
