//! One file's symbols and debug information.

use crate::demangle::demangle;
use gputrace_formats::SourceFrame;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSymbol, ReadCache, SymbolKind};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const MAX_INLINED: usize = 32;

pub struct Symbols {
    file: memmap2::Mmap,
    lines: Option<addr2line::Loader>,
}

/// Not the modification time, which a copy or an archive carries over from elsewhere.
pub fn changed_at(path: &str) -> Option<SystemTime> {
    let found = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some(
        SystemTime::UNIX_EPOCH
            + Duration::new(found.ctime().try_into().ok()?, found.ctime_nsec() as u32),
    )
}

impl Symbols {
    pub fn open(path: &str) -> Option<Symbols> {
        // SAFETY: only read. Linkers and installers replace a file; they do not shorten it.
        let file = unsafe { memmap2::Mmap::map(&File::open(path).ok()?) }.ok()?;
        let lines = debug_file(Path::new(path), &ElfFile64::parse(&*file).ok()?)
            .and_then(|path| addr2line::Loader::new(path).ok());
        Some(Symbols { file, lines })
    }

    /// For each return address. The call is the instruction before it.
    pub fn frames(&self, offsets: &BTreeSet<u64>) -> BTreeMap<u64, Vec<SourceFrame>> {
        let mut frames: BTreeMap<_, _> = offsets
            .iter()
            .map(|offset| (*offset, self.inlined(offset.saturating_sub(1))))
            .collect();
        let Ok(elf) = ElfFile64::<Endianness>::parse(&*self.file) else {
            return frames;
        };
        // By size, not by the nearest symbol: in a stripped library that is some other function.
        for symbol in elf
            .symbols()
            .chain(elf.dynamic_symbols())
            .filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.size() > 0)
        {
            let inside = frames.range_mut(
                symbol.address().saturating_add(1)..=symbol.address().saturating_add(symbol.size()),
            );
            for outermost in inside
                .filter_map(|(_, frames)| frames.last_mut())
                .filter(|frame| frame.function.is_none())
            {
                outermost.function = symbol.name().ok().map(demangle);
            }
        }
        frames
    }

    fn inlined(&self, offset: u64) -> Vec<SourceFrame> {
        let mut found = self.lines.as_ref().and_then(|lines| lines.find_frames(offset).ok());
        let describe = |frame: addr2line::Frame<_>| SourceFrame {
            function: frame.function.and_then(|name| Some(demangle(&name.raw_name().ok()?))),
            file: frame.location.as_ref().and_then(|place| place.file).map(str::to_owned),
            line: frame.location.and_then(|place| place.line),
        };
        let mut frames: Vec<_> = std::iter::from_fn(|| found.as_mut()?.next().ok()?)
            .take(MAX_INLINED)
            .map(describe)
            .collect();
        frames.resize_with(frames.len().max(1), SourceFrame::default);
        frames
    }
}

/// The file itself, or the separate one that its build id or debug link names.
fn debug_file(path: &Path, elf: &ElfFile64<Endianness>) -> Option<PathBuf> {
    if elf.has_debug_symbols() {
        return Some(path.into());
    }
    // It is at the bottom of every stack, and unpacking its debug file takes a tenth of a second.
    if path.ends_with("libc.so.6") {
        return None;
    }
    let id = elf.build_id().ok().flatten();
    let by_id = id.and_then(<[u8]>::split_first).map(|(first, rest)| {
        let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
        PathBuf::from(format!("/usr/lib/debug/.build-id/{first:02x}/{rest}.debug"))
    });
    let link = elf.gnu_debuglink().ok().flatten().and_then(|(name, _)| str::from_utf8(name).ok());
    let by_link = link
        .into_iter()
        .flat_map(|name| [path.with_file_name(name), path.with_file_name(".debug").join(name)]);
    let is_same_build = |candidate: &PathBuf| {
        let data = File::open(candidate).map(ReadCache::new);
        data.is_ok_and(|data| {
            ElfFile64::<Endianness, _>::parse(&data)
                .is_ok_and(|debug| debug.build_id().ok().flatten() == id)
        })
    };
    by_id.into_iter().chain(by_link).find(is_same_build)
}
