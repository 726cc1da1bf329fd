//! Unpacks the embedded library to where the loader can map it and no other user can change it.

use rustix::fs::{Access, StatVfsMountFlags};
use std::env;
use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

const FILE_NAME: &str = "libgputrace.so";

#[derive(Debug, thiserror::Error)]
#[error("found no folder for the preloaded library ({}); set XDG_CACHE_HOME to a writable folder that allows execution", .0.join("; "))]
pub struct PreloadError(Vec<String>);

/// `id` differs between builds, so that a running program's library is never replaced.
pub fn unpack_library(bytes: &[u8], id: &str) -> Result<PathBuf, PreloadError> {
    let absolute = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
    let shared = [
        absolute("XDG_RUNTIME_DIR"),
        absolute("TMPDIR"),
        Some("/tmp".into()),
        Some("/var/tmp".into()),
        Some("/dev/shm".into()),
    ];
    let uid = rustix::process::geteuid().as_raw();
    let folders = cache
        .map(|cache| cache.join("gputrace"))
        .into_iter()
        .chain(shared.into_iter().flatten().map(|parent| parent.join(format!("gputrace-{uid}"))));
    let mut failures = Vec::new();
    for folder in folders {
        match unpack_into(&folder, bytes, id, uid) {
            Ok(path) => return Ok(path),
            Err(cause) => failures.push(format!("{}: {cause}", folder.display())),
        }
    }
    Err(PreloadError(failures))
}

fn unpack_into(folder: &Path, bytes: &[u8], id: &str, uid: u32) -> io::Result<PathBuf> {
    if folder.as_os_str().as_bytes().iter().any(|byte| b" :$".contains(byte)) {
        return Err(io::Error::other("LD_PRELOAD cannot hold a space, a colon or a dollar sign"));
    }
    // Others may pass through, so that a child which drops its privileges still finds the library.
    let mut builder = DirBuilder::new();
    builder.recursive(true).mode(0o711).create(folder)?;
    let found = fs::symlink_metadata(folder)?;
    if !found.is_dir() || found.uid() != uid || found.mode() & 0o022 != 0 {
        return Err(io::Error::other("another user could change it"));
    }
    if rustix::fs::statvfs(folder)?.f_flag.contains(StatVfsMountFlags::NOEXEC) {
        return Err(io::Error::other("it is mounted noexec"));
    }
    let folder = folder.join(id);
    let path = folder.join(FILE_NAME);
    if !fs::metadata(&path).is_ok_and(|found| found.len() == bytes.len() as u64) {
        builder.create(&folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&folder)?;
        file.write_all(bytes)?;
        file.as_file().set_permissions(Permissions::from_mode(0o555))?;
        file.as_file().sync_data()?;
        file.persist(&path)?;
    }
    link_command(&folder.join("gputrace"));
    Ok(path)
}

/// The library starts its own recorder through this link when there is no launcher.
fn link_command(link: &Path) {
    if rustix::fs::access(link, Access::EXEC_OK).is_err() {
        let _ = fs::remove_file(link);
        let _ = env::current_exe().and_then(|command| std::os::unix::fs::symlink(command, link));
    }
}
