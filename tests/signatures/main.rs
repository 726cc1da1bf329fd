//! Every distinct shape of signature in the tables passes through a hook intact and is recorded.
//!
//! For each shape this writes a stand-in function and a caller in C, so gcc, and not the tables,
//! decides where arguments go. Each is called twice: to succeed and to fail.

#[path = "../support/mod.rs"]
mod support;

mod c_types;
mod case;
mod shapes;

use c_types::CTypes;
use case::{Arena, Case, FAILURE};
use gputrace_apis::{Api, Catalog, Function, Release, decode};
use serde_json::Value;
use std::fs;
use support::Scratch;

/// The name and the version function by which the library is recognised.
fn identity(api: Api, release: Release) -> (String, String) {
    let Release { major, minor, build } = release;
    match api {
        Api::Cudart => (
            format!("libcudart.so.{major}"),
            format!(
                "int cudaRuntimeGetVersion(int *v) {{ *v = {}; return 0; }}",
                major * 1000 + minor * 10
            ),
        ),
        Api::Npp => (
            format!("libnppc.so.{major}"),
            format!(
                "void *nppGetLibVersion(void) {{ static int v[] = {{{major}, {minor}, {build}}}; return v; }}"
            ),
        ),
        Api::Cuda => ("libcuda.so.1".into(), String::new()),
        Api::OpenCl => ("libOpenCL.so.1".into(), String::new()),
    }
}

fn as_dumped(value: &impl serde::Serialize) -> Value {
    serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
}

fn check_library(catalog: &Catalog, api: Api, release: Release, functions: &[&Function]) {
    let (mut types, mut arena) = (CTypes::new(catalog), Arena::default());
    let cases: Vec<_> = (functions.iter())
        .map(|function| Case::new(function, catalog, &mut types, &mut arena))
        .collect();
    let source = |part: fn(&Case) -> &str| cases.iter().map(part).collect::<String>();
    let common = format!("#include \"stand_in.h\"\n{}", types.definitions);
    let (soname, version) = identity(api, release);

    let scratch = Scratch::new();
    let write = |name: &str, bytes: &[u8]| {
        fs::write(scratch.path(name), bytes).unwrap();
        scratch.path(name)
    };
    write("arena", &arena.bytes);
    let library = format!("{common}{version}\n{}", source(|case| &case.definition));
    let caller = format!("{common}void call_all(void) {{\n{}}}", source(|case| &case.call));
    let flags = ["-O0", "-g0", "-shared", "-fPIC", &format!("-Wl,-soname,{soname}")];
    let library = scratch.compile_as(&soname, write("library.c", library.as_bytes()), flags);
    let caller = write("caller.c", caller.as_bytes());
    let flags =
        ["-O0", "-g0", "-Wl,-rpath,$ORIGIN", caller.to_str().unwrap(), library.to_str().unwrap()];
    let command = scratch.command(scratch.compile("stand_in_main.c", flags));

    for status in [0, FAILURE] {
        let command = command.clone().arg(status.to_string());
        command.run().success();
        let calls = command.traced().success().trace.calls();
        assert_eq!(calls.len(), cases.len(), "{soname} {release:?}");
        for ((call, case), function) in calls.iter().zip(&cases).zip(functions) {
            let expected = decode(catalog, function, case.payload(status), true);
            assert_eq!(
                (&call.name, &call.args, &call.result),
                (&function.name, &as_dumped(&expected.args), &as_dumped(&expected.result)),
                "{release:?}, status {status}"
            );
        }
    }
}

fn check(api: Api) {
    let (catalog, releases) = shapes::distinct(api);
    assert!(!releases.is_empty());
    for (release, ids) in releases {
        let functions: Vec<_> = ids.iter().map(|id| &catalog.functions[id]).collect();
        println!("{api:?} {release:?}: {} shapes", functions.len());
        check_library(&catalog, api, release, &functions);
    }
}

#[test]
fn cuda_runtime() {
    check(Api::Cudart);
}

#[test]
fn cuda_driver() {
    check(Api::Cuda);
}

#[test]
fn npp() {
    check(Api::Npp);
}

#[test]
fn opencl() {
    check(Api::OpenCl);
}
