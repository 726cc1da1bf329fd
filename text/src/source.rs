//! The source lines that findings point at, where they can still be had.

use gputrace_analyzer::rules::Site;
use gputrace_analyzer::{Location, Member};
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
        let (number, line) = self.around(member, site.location?, 0)?.next()?;
        Some((number, line.trim().replace('\t', " ").chars().take(MAX_LINE_CHARS).collect()))
    }

    /// A location's line and up to `reach` lines on either side, with their numbers.
    pub fn around(
        &mut self,
        member: &Member,
        location: Location<'a>,
        reach: u32,
    ) -> Option<impl Iterator<Item = (u32, &str)>> {
        let (file, number) = (location.file?, location.line?);
        let text = self.0.entry(file).or_insert_with(|| read(Path::new(file), member)).as_ref()?;
        text.lines().nth(number.checked_sub(1)? as usize)?;
        Some((1..).zip(text.lines()).filter(move |(near, _)| number.abs_diff(*near) <= reach))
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

/// A file that people edit: UTF-8, or what its byte order mark says.
pub fn read_text(path: &Path) -> std::io::Result<String> {
    Ok(encoding_rs::UTF_8.decode(&std::fs::read(path)?).0.into_owned())
}
