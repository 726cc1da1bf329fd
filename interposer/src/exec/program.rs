//! Whether the library can be preloaded into a program that is about to be started.

use core::ffi::CStr;
use gputrace_ring::Session;
use object::elf::{FileHeader64, PT_INTERP, ProgramHeader64};
use object::{LittleEndian, Pod, pod};
use rustix::fd::{BorrowedFd, OwnedFd};
use rustix::fs::{self, AtFlags, Mode, OFlags};

/// `PT_INTERP` comes before the segments that are loaded.
const SEARCHED_SEGMENTS: u64 = 8;

/// A 32-bit loader would complain on the child's stderr, another C library's would refuse to start
/// it, and a setuid program's would ignore us.
pub fn accepts_preload(folder: BorrowedFd, path: &CStr) -> bool {
    let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NONBLOCK;
    let file = fs::openat(folder, path, flags, Mode::empty());
    let changes_user = fs::statat(folder, path, AtFlags::empty()).is_ok_and(|found| {
        found.st_mode & libc::S_ISUID != 0 && found.st_uid != rustix::process::getuid().as_raw()
    });
    !changes_user && file.ok().and_then(|file| is_foreign(&file)) != Some(true)
}

fn is_foreign(file: &OwnedFd) -> Option<bool> {
    let header: FileHeader64<LittleEndian> = read(file, 0)?;
    match pod::bytes_of(&header) {
        [0x7f, b'E', b'L', b'F', 1, ..] => return Some(true),
        [0x7f, b'E', b'L', b'F', ..] => {}
        _ => return None,
    }
    let count = SEARCHED_SEGMENTS.min(header.e_phnum.get(LittleEndian).into());
    let segment = |index| {
        let offset = index * size_of::<ProgramHeader64<LittleEndian>>() as u64;
        read(file, header.e_phoff.get(LittleEndian).wrapping_add(offset))
    };
    let loader = (0..count)
        .map_while(segment)
        .find(|it: &ProgramHeader64<LittleEndian>| it.p_type.get(LittleEndian) == PT_INTERP)?;
    let mut path = [0; 256];
    rustix::io::pread(file, &mut path[..255], loader.p_offset.get(LittleEndian)).ok()?;
    Some(Session::is_foreign_loader(CStr::from_bytes_until_nul(&path).ok()?.to_bytes()))
}

fn read<T: Pod>(file: &OwnedFd, offset: u64) -> Option<T> {
    let mut words = [0u64; 8];
    let bytes = pod::bytes_of_slice_mut(&mut words);
    let length = rustix::io::pread(file, &mut *bytes, offset).ok()?;
    Some(*pod::from_bytes(&bytes[..length]).ok()?.0)
}
