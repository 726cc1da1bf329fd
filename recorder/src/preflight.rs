//! Recognises the programs that the loader will not preload a library into.

use gputrace_ring::Session;
use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endianness, FileKind, ReadCache, elf};
use rustix::process::{getgid, getuid};
use std::{ffi::OsStr, fs::File, os::unix::fs::MetadataExt};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Hindrance {
    #[error("is linked fully statically, so nothing can be preloaded into it; link it dynamically")]
    Static,
    #[error("is a 32-bit program, and gputrace records 64-bit programs only")]
    ThirtyTwoBit,
    #[error("uses musl or uClibc, and gputrace records programs that use glibc")]
    ForeignLibc,
    #[error(
        "is setuid, setgid or has file capabilities, so the loader refuses to preload into it; run a plain copy, or run gputrace as its owner"
    )]
    Privileged,
}

impl Hindrance {
    pub fn of(program: &OsStr) -> Option<Hindrance> {
        let path = which::which(program).ok()?;
        let found = path.metadata().ok()?;
        let gains_user = found.mode() & libc::S_ISUID != 0 && found.uid() != getuid().as_raw();
        let gains_group = found.mode() & libc::S_ISGID != 0 && found.gid() != getgid().as_raw();
        let gains_capabilities = !getuid().is_root()
            && rustix::fs::getxattr(&path, "security.capability", &mut [0u8; 64][..]).is_ok();
        if gains_user || gains_group || gains_capabilities {
            return Some(Hindrance::Privileged);
        }
        let data = &ReadCache::new(File::open(&path).ok()?);
        if FileKind::parse(data).ok()? == FileKind::Elf32 {
            return Some(Hindrance::ThirtyTwoBit);
        }
        let segments = elf::FileHeader64::<Endianness>::parse(data)
            .ok()?
            .program_headers(Endianness::Little, data)
            .ok()?;
        let loader =
            segments.iter().find_map(|it| it.interpreter(Endianness::Little, data).ok()?);
        if loader.is_some_and(Session::is_foreign_loader) {
            return Some(Hindrance::ForeignLibc);
        }
        let is_loader = path.file_name()?.as_encoded_bytes().starts_with(b"ld-");
        (loader.is_none() && !is_loader).then_some(Hindrance::Static)
    }
}
