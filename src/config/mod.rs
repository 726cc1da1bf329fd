//! Finds and loads `gputrace.toml`. Each section is read by a file of its own in this folder.

pub mod check;
pub mod gate;
mod table;
mod value;

pub use gputrace_text::Quantity;
pub use table::Table;
pub use value::Value;

use anyhow::{Context, Result, anyhow};
use std::env;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use toml::de::DeTable;

const FILE_NAME: &str = "gputrace.toml";
const SECTIONS: &[&str] = &["check", "gate"];

#[derive(Default)]
pub struct Config {
    path: PathBuf,
    text: String,
}

impl Config {
    /// The given file, or else the project's, or else an empty one.
    pub fn load(given: Option<&Path>) -> Result<Config> {
        let Some(path) = given.map(Path::to_path_buf).or_else(find) else {
            return Ok(Config::default());
        };
        let text = read_text(&path)?;
        Ok(Config { path, text })
    }

    /// `[name]`, which may hold only `keys`. It is empty if the file lacks it.
    pub fn section(&self, name: &str, keys: &'static [&'static str]) -> Result<Table<'_>> {
        let root = DeTable::parse(&self.text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            let line = self.text.lines().nth(self.line(offset) - 1).unwrap_or("");
            self.error(offset, format!("{}, in `{}`", error.message(), line.trim()))
        })?;
        match Table::new(self, 0, root.into_inner(), SECTIONS)?.get(name) {
            Some(section) => section.table(keys),
            None => Table::new(self, 0, DeTable::new(), keys),
        }
    }

    fn line(&self, offset: usize) -> usize {
        let before = self.text.bytes().take(offset);
        1 + before.filter(|byte| *byte == b'\n').count()
    }

    fn place(&self, offset: usize) -> String {
        format!("{}:{}", self.path.display(), self.line(offset))
    }

    fn error(&self, offset: usize, message: impl Display) -> anyhow::Error {
        anyhow!("{}: {message}", self.place(offset))
    }

    #[cfg(test)]
    pub fn of(text: &str) -> Config {
        Config { path: FILE_NAME.into(), text: text.into() }
    }
}

pub fn read_text(path: &Path) -> Result<String> {
    gputrace_text::source::read_text(path)
        .with_context(|| format!("cannot read {}", path.display()))
}

/// In this folder, or above it within the repository. A file further up may be someone else's.
fn find() -> Option<PathBuf> {
    let here = env::current_dir().ok()?;
    let root = here.ancestors().position(|up| up.join(".git").exists());
    (0..=root.unwrap_or(0))
        .map(|levels| PathBuf::from("../".repeat(levels)).join(FILE_NAME))
        .find(|path| path.exists())
}

/// Which of `names` was meant, whatever its case and whether it has `-`, `_` or spaces.
/// The error names the nearest: "unknown rule `lek`; did you mean `leak`?".
pub fn choose(noun: &str, typed: &str, names: &[&str]) -> Result<usize, String> {
    let fold = |name: &str| name.trim().to_lowercase().replace(['_', ' '], "-");
    let likeness = |name: &str| strsim::jaro_winkler(&fold(typed), &fold(name));
    if let Some(index) = names.iter().position(|name| fold(name) == fold(typed)) {
        return Ok(index);
    }
    let nearest = names.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    Err(match nearest {
        Some(name) if likeness(name) > 0.8 || names.len() > 16 => {
            format!("unknown {noun} `{typed}`; did you mean `{name}`?")
        }
        _ => format!("unknown {noun} `{typed}`; use one of: {}", names.join(", ")),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit(text: &str) -> Result<Option<u64>, String> {
        let config = Config::of(text);
        let read = || {
            let section = config.section("gate", &["warm-up", "time-limit"])?;
            section.read("time-limit", Value::duration_ns)
        };
        read().map_err(|error| error.to_string())
    }

    #[test]
    fn keys_are_read_however_they_are_spelt() {
        for text in [
            "[gate]\ntime-limit = '50us'",
            "[Gate]\r\n\r\n  Time_Limit=\" 50 µs \" # why\r\n",
            "gate.time-limit = '0.05MS'\n[check]\nleft = 'to its own reader'",
        ] {
            assert_eq!(limit(text), Ok(Some(50_000)), "{text}");
        }
        assert_eq!(limit(""), Ok(None));
    }

    #[test]
    fn mistakes_name_their_line_and_the_remedy() {
        let messages = [
            "[gate]\r\n\r\ntime-limt = '1s'",
            "[gate]\ncolour = 1",
            "\n[gates]",
            "[gate]\ntime-limit = 50",
            "[gate]\ntime-limit = '50'",
            "[gate]\ntime-limit = 50us",
            "[gate]\ntime-limit = '0,05 ms'",
            "[gate]\ntime-limit = '10%'",
            "[gate]\ntime-limit = '1s'\ntime_limit = '2s'",
            "gate = 1",
        ]
        .map(|text| limit(text).unwrap_err());
        insta::assert_snapshot!(messages.join("\n"));
    }

    #[test]
    fn files_saved_on_windows_read_the_same() {
        let text = "\u{feff}[gate]\r\ntime-limit = '50 µs'\r\n";
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.as_bytes(), &utf16] {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, bytes).unwrap();
            assert_eq!(limit(&read_text(file.path()).unwrap()), Ok(Some(50_000)));
        }
    }
}
