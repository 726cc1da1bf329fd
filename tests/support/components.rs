//! Finds what `scripts/setup test` installs. A missing component fails the test; none is skipped.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[track_caller]
fn require(path: PathBuf) -> PathBuf {
    assert!(path.exists(), "{} is missing: run `scripts/setup test`", path.display());
    path
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn cache() -> PathBuf {
    variable("GPUTRACE_TEST_DEPS").unwrap_or_else(|| {
        variable("XDG_CACHE_HOME")
            .unwrap_or_else(|| variable("HOME").expect("HOME is set").join(".cache"))
            .join("gputrace-dev")
    })
}

/// The Python that has DuckDB and Perfetto's message definitions.
#[track_caller]
pub fn python() -> PathBuf {
    require(cache().join("venv/bin/python"))
}

/// The path of an installed program, given its name or its absolute path.
#[track_caller]
pub fn tool(name: &str) -> PathBuf {
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
        .unwrap_or_else(|| panic!("{name} is not installed: run `scripts/setup test`"))
}

/// Makes PoCL the only OpenCL platform. Its kernel cache is kept between runs, since compiling
/// kernels takes far longer than running them.
#[track_caller]
pub fn pocl_env() -> [(&'static str, OsString); 2] {
    let driver = require(PathBuf::from("/etc/OpenCL/vendors/pocl.icd"));
    let kernels = Path::new(env!("CARGO_TARGET_TMPDIR")).join("pocl-cache");
    [("OCL_ICD_VENDORS", driver.into()), ("POCL_CACHE_DIR", kernels.into())]
}

/// A CUDA release. All have cudart; 12 and 13 also have it static; 11 and 13 have NPP.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cuda {
    V11 = 11,
    V12 = 12,
    V13 = 13,
}

impl Cuda {
    pub const ALL: [Self; 3] = [Self::V11, Self::V12, Self::V13];

    pub fn major(self) -> u32 {
        self as u32
    }

    fn root(self) -> PathBuf {
        cache().join(format!("cuda{}", self.major()))
    }

    #[track_caller]
    pub fn include(self) -> PathBuf {
        require(self.root().join("include"))
    }

    #[track_caller]
    pub fn lib(self) -> PathBuf {
        require(self.root().join("lib"))
    }

    /// The path of a shared library: `library("cudart")`.
    #[track_caller]
    pub fn library(self, name: &str) -> PathBuf {
        require(self.lib().join(format!("lib{name}.so")))
    }

    /// Compiler flags for this release's headers and the named libraries: `flags(&["cudart"])`.
    #[track_caller]
    pub fn flags(self, libraries: &[&str]) -> Vec<String> {
        let lib = self.lib();
        let mut flags = vec![
            format!("-isystem{}", self.include().display()),
            format!("-L{}", lib.display()),
            // An RPATH, unlike a RUNPATH, also serves NPP's libraries when they look for libnppc.
            format!("-Wl,--disable-new-dtags,-rpath,{}", lib.display()),
        ];
        for name in libraries {
            let extension = if name.ends_with("_static") { "a" } else { "so" };
            require(lib.join(format!("lib{name}.{extension}")));
            flags.push(format!("-l{name}"));
        }
        flags
    }
}
