//! A test's own folder, and the programs it builds there.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use tempfile::TempDir;

use super::{Cmd, pocl_env, tool};

/// A path given relative to the repository's root.
pub fn repo_path(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Removed when dropped, unless the test is failing.
pub struct Scratch {
    folder: TempDir,
    names: AtomicUsize,
}

impl Scratch {
    pub fn new() -> Self {
        let folder = TempDir::with_prefix("gputrace-test-").expect("create a scratch folder");
        Self { folder, names: AtomicUsize::new(0) }
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root().join(name)
    }

    fn next_number(&self) -> usize {
        self.names.fetch_add(1, Ordering::Relaxed)
    }

    /// Builds a `.c` or `.cpp` file of `tests/programs/` (or an absolute path) under a fresh name.
    #[track_caller]
    pub fn compile(
        &self,
        source: impl AsRef<Path>,
        flags: impl IntoIterator<Item: AsRef<OsStr>>,
    ) -> PathBuf {
        let stem = source.as_ref().file_stem().expect("a file name").to_string_lossy();
        self.compile_as(&format!("{stem}-{}", self.next_number()), &source, flags)
    }

    /// Like [`Self::compile`], for when the name matters, as a shared library's does.
    #[track_caller]
    pub fn compile_as(
        &self,
        name: &str,
        source: impl AsRef<Path>,
        flags: impl IntoIterator<Item: AsRef<OsStr>>,
    ) -> PathBuf {
        let programs = repo_path("tests/programs");
        let source = programs.join(source);
        let is_c = source.extension().is_some_and(|extension| extension == "c");
        let output = self.path(name);
        Cmd::new(tool(if is_c { "gcc" } else { "g++" }))
            .args(["-g", "-O1", "-Wall", "-pthread", "-I"])
            .args([&programs, &source])
            .arg("-o")
            .arg(&output)
            .args(flags)
            .run()
            .success();
        output
    }

    /// A command that runs in this folder, on PoCL, and has a trace file of its own here.
    #[track_caller]
    pub fn command(&self, program: impl AsRef<OsStr>) -> Cmd {
        Cmd::new(program)
            .current_dir(self.root())
            .envs(pocl_env())
            .trace_to(self.path(format!("trace-{}.gtrace", self.next_number())))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.folder.disable_cleanup(true);
            eprintln!("this test's files are kept in {}", self.root().display());
        }
    }
}
