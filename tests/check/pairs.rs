//! Each rule finds its bug at the marked line of a real program, and nothing in the fixed twin.
//! OpenCL's run here. CUDA's and NPP's ran on a GPU: `fixtures/rules/record.py` recorded them.

use std::collections::BTreeSet;
use std::fs;

use crate::support::findings::{Checked, Finding, Planted, check};
use crate::support::{Cmd, Cuda, Scratch, repo_path};

/// The hardware at hand cannot produce these; `events.rs` has them as written event lists.
const WRITTEN: [&str; 3] = ["old-driver", "opencl-version", "stray-context"];

fn sources() -> impl Iterator<Item = String> {
    let folder = fs::read_dir(repo_path("tests/programs/rules")).unwrap();
    let names = folder.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| !name.ends_with(".h"))
}

/// A busy machine makes gaps anywhere.
fn is_noise(finding: &Finding, planted: &[&Planted]) -> bool {
    finding.rule == "idle-gap" && !planted.iter().any(|planted| planted.is(finding))
}

/// The bug's side effects may give advice, or a fault that is blamed on the same line.
#[track_caller]
fn assert_found(planted: &[&Planted], checked: &Checked) {
    for planted in planted {
        let found = checked.findings.iter().filter(|finding| planted.is(finding));
        assert_eq!(found.count(), 1, "{planted:?} in {:#?}", checked.findings);
    }
    for finding in checked.errors_and_warnings() {
        let is_meant = |planted: &&Planted| {
            planted.is(finding) || (finding.rule == "device-fault" && planted.is_where(finding))
        };
        assert!(planted.iter().any(is_meant), "besides {planted:?}: {finding:#?}");
    }
}

#[track_caller]
fn assert_clean(planted: &[&Planted], checked: &Checked) {
    let findings: Vec<_> =
        checked.findings.iter().filter(|finding| !is_noise(finding, planted)).collect();
    assert!(findings.is_empty(), "the fixed twin of {planted:?}: {findings:#?}");
}

fn run_pairs(file: &str, flags: &[String], adjust: impl Fn(&Scratch, Cmd) -> Cmd) {
    let scratch = Scratch::new();
    let flags = flags.iter().map(String::as_str).chain(["-std=c++17", "-O0"]);
    let program = scratch.compile(format!("rules/{file}"), flags);
    for planted in Planted::all_in(file) {
        let options: &[&str] = if planted.rule == "low-utilization" { &["--device"] } else { &[] };
        let trace = |twin| {
            adjust(&scratch, scratch.command(&program).args([planted.case.as_str(), twin]))
                .traced_with(options)
        };
        // First, because it also fills PoCL's kernel cache.
        assert_clean(&[&planted], &check(trace("fixed").success().trace.path(), &[]));
        assert_found(&[&planted], &check(trace("bug").trace.path(), &[]));
    }
}

fn run_opencl_pairs(file: &str) {
    run_pairs(file, &["-lOpenCL".into()], |_, command| command);
}

#[test]
fn opencl_mapping() {
    run_opencl_pairs("opencl_mapping.cpp");
}

#[test]
fn opencl_objects() {
    run_opencl_pairs("opencl_objects.cpp");
}

#[test]
fn opencl_speed() {
    run_opencl_pairs("opencl_speed.cpp");
}

#[test]
fn no_driver() {
    run_pairs("no_driver.cpp", &Cuda::V13.flags(&["cudart"]), |scratch, command| {
        // The loader gives up at this file, even on a machine that has a driver.
        fs::write(scratch.path("libcuda.so.1"), "").unwrap();
        command.env("LD_LIBRARY_PATH", scratch.root())
    });
}

#[test]
fn recorded_on_a_gpu() {
    for file in sources().filter(|name| name.ends_with(".cu")) {
        let planted = Planted::all_in(&file);
        let planted: Vec<_> = planted.iter().collect();
        let fixture = |twin| {
            check(
                &repo_path(format!(
                    "tests/fixtures/rules/{}.{twin}.gtrace",
                    file.trim_end_matches(".cu")
                )),
                &[],
            )
        };
        assert_found(&planted, &fixture("bug"));
        assert_clean(&planted, &fixture("fixed"));
    }
}

#[test]
fn nested_calls_add_no_findings() {
    for program in ["cuda_memory", "npp"] {
        let [folded, nested] = ["bug", "nested"].map(|kind| {
            let checked =
                check(&repo_path(format!("tests/fixtures/rules/{program}.{kind}.gtrace")), &[]);
            let findings = checked.errors_and_warnings().into_iter();
            findings
                .map(|finding| (finding.rule.clone(), finding.sites[0].line, finding.count))
                .collect::<BTreeSet<_>>()
        });
        assert!(!folded.is_empty());
        assert_eq!(folded, nested, "{program}");
    }
}

#[test]
fn every_rule_has_a_pair() {
    let planted = sources().flat_map(|file| Planted::all_in(&file)).map(|planted| planted.rule);
    let tested: BTreeSet<_> = planted.chain(WRITTEN.map(String::from)).collect();
    assert_eq!(tested, gputrace_analyzer::rules::all().map(|rule| rule.name.to_owned()).collect());
}

/// The `clean_*` checks of `gpu/check.py` recorded these, and check more of them.
#[test]
fn frameworks_raise_no_alarm() {
    for name in ["cupy", "jax", "torch-graph", "torch-expandable"] {
        let checked = check(&repo_path(format!("tests/fixtures/frameworks/{name}.gtrace")), &[]);
        assert!(checked.not_checked.is_empty(), "{name}: {:#?}", checked.not_checked);
        assert!(checked.errors_and_warnings().is_empty(), "{name}: {checked:#?}");
    }
}
