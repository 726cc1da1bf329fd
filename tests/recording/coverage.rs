//! Each function of the real libraries is either recorded or reported: none is missed in silence.

use crate::support::{Cmd, Cuda, Scratch, tool};
use gputrace_apis::Api;
use gputrace_formats::{Fact, Trace};
use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};

/// `command` is `unpatched.c`, about to look at `file`.
fn check(command: Cmd, file: &Path, nm_options: &[&str]) {
    let listing = Cmd::new(tool("nm")).arg("--defined-only").args(nm_options).arg(file);
    let listing = listing.run().success().stdout;
    let functions: Vec<_> = (listing.lines())
        .filter_map(|line| line.split('@').next())
        .filter(|line| match line.split(' ').collect::<Vec<_>>()[..] {
            [_, "T" | "t", name] => Api::of_symbol(name.as_bytes()).is_some(),
            _ => false,
        })
        .collect();
    let addresses: BTreeSet<_> = functions.iter().map(|line| line.split(' ').next()).collect();
    assert_eq!(addresses.len(), functions.len(), "two names in {file:?} would be counted as one");

    let run = command.stdin(&functions.join("\n")).traced().success();
    let unpatched: BTreeSet<_> = run.outcome.stdout.lines().collect();
    assert!(unpatched.len() < functions.len() / 2, "{file:?}: {unpatched:?}");
    let report = run.trace.report();
    let is_the_file = |path: &str| Path::new(path).canonicalize().ok() == file.canonicalize().ok();
    let reported: BTreeSet<_> = (report.untraced.iter())
        .filter(|part| is_the_file(&part.library))
        .flat_map(|part| part.functions.as_array().unwrap())
        .map(|name| name.as_str().unwrap())
        .collect();
    assert!(unpatched.is_subset(&reported), "{file:?}: {unpatched:?}");

    let trace = Trace::open(File::open(run.trace.path()).unwrap()).unwrap();
    let facts = trace.processes.values().flat_map(|process| &process.facts);
    let recorded = facts.filter_map(|fact| match fact {
        Fact::Library(library) if is_the_file(&library.path) => Some(library.hooked as usize),
        _ => None,
    });
    assert_eq!(recorded.sum::<usize>() + reported.len(), functions.len(), "{file:?}");
}

#[test]
fn shared_libraries() {
    let scratch = Scratch::new();
    let loader = Cmd::new(tool("gcc")).arg("-print-file-name=libOpenCL.so").run();
    let mut libraries: Vec<PathBuf> = vec![loader.stdout.trim().into()];
    libraries.extend(Cuda::ALL.map(|cuda| cuda.library("cudart")));
    for cuda in [Cuda::V11, Cuda::V13] {
        let parts = ["c", "s", "ial", "icc", "idei", "if", "ig", "im", "ist", "isu", "itc"];
        libraries.extend(parts.map(|part| cuda.library(&format!("npp{part}"))));
    }
    let unpatched = scratch.command(scratch.compile("unpatched.c", ["-ldl"]));
    for library in libraries {
        let command = unpatched.clone().arg(&library);
        check(command.env("LD_LIBRARY_PATH", library.parent().unwrap()), &library, &["-D"]);
    }
}

#[test]
fn static_runtimes() {
    let scratch = Scratch::new();
    for cuda in [Cuda::V12, Cuda::V13] {
        let flags = [vec!["-ucudaMalloc".into()], cuda.flags(&["cudart_static"])];
        let program = scratch.compile("unpatched.c", flags.concat());
        check(scratch.command(&program), &program, &[]);
    }
}
