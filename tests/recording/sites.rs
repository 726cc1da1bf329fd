//! Call sites and stacks, which a trace keeps once the program is gone.

use crate::device::track;
use crate::support::{Cuda, Scratch, repo_path};
use serde_json::Value;
use std::fs;

fn line_of(comment: &str) -> usize {
    let source = fs::read_to_string(repo_path("tests/programs/sites.cpp")).unwrap();
    1 + source.lines().position(|line| line.ends_with(comment)).unwrap()
}

fn calls(optimisation: &str, options: &[&str]) -> Vec<Value> {
    let scratch = Scratch::new();
    let flags = |more: &[&str]| {
        [more.iter().map(|flag| flag.to_string()).collect(), Cuda::V13.flags(&["cudart"])].concat()
    };
    let library = scratch.compile_as(
        "libframework.so",
        "framework.c",
        flags(&["-shared", "-fPIC", "-O2", "-g0"]),
    );
    let program = scratch.compile("sites.cpp", flags(&[optimisation, library.to_str().unwrap()]));
    let trace = scratch.command(&program).traced_with(options).success().trace;
    [program, library].iter().for_each(|file| fs::remove_file(file).unwrap());
    track(&trace, "calls")
}

#[test]
fn a_site_is_the_users_line_not_the_headers() {
    for optimisation in ["-O0", "-O2"] {
        let [allocation, synchronization, query] = &calls(optimisation, &[])[..] else {
            panic!("not three calls")
        };
        assert_eq!(allocation["site"]["line"], line_of("// template"), "{allocation}");
        assert!(allocation["site"]["file"].as_str().unwrap().ends_with("/sites.cpp"));
        assert_eq!(allocation["site"]["function"], "main");
        assert_eq!(synchronization["site"]["line"], line_of("// inlined"));
        assert_eq!(query["site"]["function"], "descend");
        assert_eq!(query["site"]["line"], Value::Null);
    }
}

#[test]
fn a_backtrace_leads_through_a_framework_to_the_users_line() {
    let query = &calls("-O2", &["--backtrace=cudaGet*"])[2];
    assert_eq!(query["site"]["line"], line_of("// framework"), "{query}");
    let stack = query["stack"].as_array().unwrap();
    assert_eq!(stack.iter().filter(|frame| frame["function"] == "descend").count(), 11);
    assert_eq!(stack.last().unwrap()["function"], "_start");
}

/// NPP's in-place function ends in a jump to the general one.
#[test]
fn a_tail_call_has_its_parents_site_and_stack() {
    let scratch = Scratch::new();
    let program = scratch.compile("npp_or.c", Cuda::V13.flags(&["npps", "nppial", "nppc"]));
    let trace =
        scratch.command(program).traced_with(&["--nested", "--backtrace=nppi*"]).success().trace;
    let [outer, inner] = ["C1IR", "C1R"].map(|it| trace.only_call(&format!("nppiOrC_8u_{it}_Ctx")));
    assert_eq!((inner.depth, inner.return_address), (1, outer.return_address));
    let images = track(&trace, "calls").into_iter().filter(|call| call["stack"].is_array());
    let stacks: Vec<_> = images.map(|call| call["stack"].clone()).collect();
    assert_eq!(stacks, [stacks[0].clone(), stacks[0].clone()]);
}
