//! Names and opens the trace file, leaving what exists alone until the program has started.

use crate::host;
use gputrace_formats::EXTENSION;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum OutputError {
    #[error("cannot write the trace to {}: {cause}; choose another place with -o", path.display())]
    Unwritable { path: PathBuf, cause: io::Error },
    #[error("another recording is writing {}; give each its own name, with %r for the rank or %p for the pid", .0.display())]
    Busy(PathBuf),
    #[error(
        "the output name has `%{0}`; use %h for the host, %r for the rank, %p for the pid or %% for a percent sign"
    )]
    UnknownPattern(String),
    #[error("{} is not a trace, and would be overwritten; remove it, or give -o another name", .0.display())]
    NotATrace(PathBuf),
    #[error("standard output is the program's; give -o the name of a file")]
    StandardOutput,
}

pub struct Output {
    pub path: PathBuf,
    pub file: File,
    created: bool,
}

impl Output {
    /// The file stays locked while it is written, which is how readers know that more is coming.
    pub fn open(
        pattern: Option<&OsStr>,
        program: &OsStr,
        pid: u32,
        overwrite: bool,
    ) -> Result<Output, OutputError> {
        let wanted =
            pattern.map_or_else(|| Ok(default_name(program)), |pattern| expand(pattern, pid))?;
        let unwritable = |cause| OutputError::Unwritable { path: wanted.clone(), cause };
        let is_device = fs::metadata(&wanted).is_ok_and(|found| !found.is_file());
        let has_contents =
            fs::metadata(&wanted).is_ok_and(|found| found.is_file() && found.len() > 0);
        if overwrite && has_contents && !gputrace_formats::is_trace(&wanted) {
            return Err(OutputError::NotATrace(wanted));
        } else if wanted == Path::new("-") {
            return Err(OutputError::StandardOutput);
        }
        let (mut path, mut number) = (wanted.clone(), 1);
        let (file, created) = loop {
            match File::create_new(&path) {
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
                    return Err(unwritable(error));
                }
                Err(_) if pattern.is_some() && (overwrite || is_device) => {
                    break (
                        File::options()
                            .write(true)
                            .create(true)
                            .truncate(false)
                            .open(&path)
                            .map_err(unwritable)?,
                        false,
                    );
                }
                Err(_) => number += 1,
                Ok(file) => break (file, true),
            }
            path = wanted.with_extension(format!("{number}.{EXTENSION}"));
        };
        match file.try_lock() {
            Err(TryLockError::WouldBlock) if !is_device => Err(OutputError::Busy(path)),
            _ => Ok(Output { path, file, created }),
        }
    }

    pub fn begin(&self) -> io::Result<()> {
        if self.file.metadata()?.is_file() { self.file.set_len(0) } else { Ok(()) }
    }

    pub fn abandon(self) {
        if self.created {
            let _ = fs::remove_file(self.path);
        }
    }
}

fn default_name(program: &OsStr) -> PathBuf {
    let mut name = Path::new(program).file_name().unwrap_or("trace".as_ref()).to_owned();
    name.extend(host::rank().map(|rank| OsString::from(format!(".rank{rank}"))));
    name.push(format!(".{EXTENSION}"));
    name.into()
}

fn expand(pattern: &OsStr, pid: u32) -> Result<PathBuf, OutputError> {
    let (mut name, mut bytes) = (Vec::new(), pattern.as_bytes().iter());
    while let Some(byte) = bytes.next() {
        if *byte != b'%' {
            name.push(*byte);
            continue;
        }
        name.extend(
            match bytes.next() {
                Some(b'h') => host::name(),
                Some(b'r') => host::rank().unwrap_or(0).to_string(),
                Some(b'p') => pid.to_string(),
                Some(b'%') => "%".to_owned(),
                other => {
                    return Err(OutputError::UnknownPattern(
                        other.map(|byte| byte.escape_ascii().to_string()).unwrap_or_default(),
                    ));
                }
            }
            .bytes(),
        );
    }
    Ok(OsString::from_vec(name).into())
}
