//! Builds the preloaded library, which the command embeds so that one binary is all there is to
//! install. It needs a profile of its own, hence a cargo of its own.

use std::{env, fs, path::PathBuf, process::Command};

const SOURCES: [&str; 5] = ["Cargo.toml", "Cargo.lock", "apis", "formats/ring", "interposer"];
const TARGET: &str = "x86_64-unknown-linux-gnu";

fn main() {
    SOURCES.iter().for_each(|source| println!("cargo::rerun-if-changed={source}"));
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    // Beside the profiles' folders, so that they all share one build of it.
    let profile =
        out.ancestors().find(|folder| folder.ends_with("build")).and_then(|build| build.parent());
    let folder = profile.and_then(|profile| profile.parent()).unwrap_or(&out).join("preload-build");

    let status = Command::new(env::var_os("CARGO").expect("cargo sets CARGO"))
        .args([
            "build",
            "--package",
            "gputrace-interposer",
            "--profile",
            "preload",
            "--target",
            TARGET,
            "--target-dir",
        ])
        .arg(&folder)
        // Clippy, coverage and sanitizers are meant for the command.
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .env_remove("RUSTFLAGS")
        .env("CARGO_BUILD_BUILD_DIR", &folder)
        .status()
        .expect("cargo runs");
    assert!(status.success(), "the preloaded library did not build");

    let library = fs::read(folder.join(TARGET).join("preload/libgputrace_interposer.so"))
        .expect("the library was just built");
    println!("cargo::rustc-env=LIBRARY_CHECKSUM={:08x}", crc32fast::hash(&library));
    fs::write(out.join("libgputrace.so"), library).expect("OUT_DIR is writable");
}
