//! The source lines that findings point at, where they can still be had.

use crate::config::read_text;
use gputrace_analyzer::Member;
use gputrace_analyzer::rules::Site;
use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

/// A trace can name any file, and must not get it into a log.
const EXTENSIONS: [&str; 15] = [
    "c", "cc", "cpp", "cxx", "cu", "cuh", "h", "hh", "hpp", "hxx", "inl", "rs", "f90", "cuf", "go",
];
const MAX_FILE_BYTES: u64 = 8 << 20;
const MAX_LINE_CHARS: usize = 160;

/// Relative to the current folder, if it is inside it.
pub fn shortened(file: &str) -> &str {
    let here = std::env::current_dir().ok().filter(|here| here.parent().is_some());
    let inside = here.and_then(|here| Path::new(file).strip_prefix(here).ok()?.to_str());
    inside.unwrap_or(file)
}

#[derive(Default)]
pub struct Sources<'a>(HashMap<&'a str, Option<String>>);

impl<'a> Sources<'a> {
    pub fn line(&mut self, member: &Member, site: &Site<'a>) -> Option<(u32, String)> {
        let location = site.location?;
        let (file, number) = (location.file?, location.line?);
        let text = self.0.entry(file).or_insert_with(|| read(Path::new(file), member)).as_ref()?;
        let line = text.lines().nth(number.checked_sub(1)? as usize)?;
        Some((number, line.trim().replace('\t', " ").chars().take(MAX_LINE_CHARS).collect()))
    }
}

fn read(path: &Path, member: &Member) -> Option<String> {
    let path = path.canonicalize().ok()?;
    let (extension, metadata) = (path.extension()?.to_str()?.to_lowercase(), path.metadata().ok()?);
    // In a file that was edited after the run, the number leads to another line.
    let recorded = UNIX_EPOCH + Duration::from_nanos(member.trace.syncs.first()?.unix_ns);
    let is_source = EXTENSIONS.contains(&extension.as_str())
        && metadata.is_file()
        && metadata.len() <= MAX_FILE_BYTES;
    (is_source && metadata.modified().ok()? <= recorded).then(|| read_text(&path).ok())?
}
