//! A real program on PoCL. What is asserted here does not depend on how busy the machine is.

use super::*;
use support::repo_path;

fn project() -> Project {
    let project = Project(Scratch::new());
    project.0.compile_as("steps", "gate_steps.c", ["-lOpenCL"]);
    project
}

fn line_of(comment: &str) -> usize {
    let source = std::fs::read_to_string(repo_path("tests/programs/gate_steps.c")).unwrap();
    1 + source.lines().position(|line| line.ends_with(comment)).unwrap()
}

#[test]
fn one_run_shows_an_extra_call_at_its_line_and_polling_trips_nothing() {
    let project = project();
    let gate = |extra: &str| {
        project.run(&format!("run -o new.gtrace ./steps fill 20 100 poll {extra}")).success();
        project.run("gate --baseline baseline.json --counts-only --format json new.gtrace")
    };
    project.run("run -o old.gtrace ./steps fill 20 100 poll").success();
    project.run("baseline -o baseline.json old.gtrace").success();
    for _ in 0..3 {
        assert!(!verdicts(&gate("").success(), "varies").is_empty());
    }
    for (extra, total, comment) in [
        ("sync", "synchronizations", "// extra sync"),
        ("allocate", "allocations", "// extra allocation"),
    ] {
        let found = verdicts(&gate(extra).exits(1), "regressed");
        let verdict = found.iter().find(|verdict| verdict["name"] == total).unwrap();
        assert_eq!(verdict["new"].as_u64(), verdict["old"].as_u64().map(|old| old + 20));
        assert_eq!(verdict["sites"][0]["line"], line_of(comment));
    }
}

#[test]
fn paired_mode_runs_both_versions_until_it_can_decide() {
    let project = project();
    let gate = |new: &str, options: &str| {
        project
            .run(&format!("gate --old './steps fill 10 100' --new '{new}' --format json {options}"))
    };
    let same = gate("./steps fill 10 100", "--counts-only").success();
    assert!(same.stdout.contains("\"new_runs\": 6"), "{same}");
    assert!(regressed(&gate("./steps fill 10 100 sync", "").exits(1)).contains(&"clFinish".into()));
    assert_refused(gate("echo last words; ./steps fill 10 100 fail", ""), "| last words");
    assert_refused(gate("true", ""), "the trace of `true`: it holds no GPU calls");
    assert_refused(
        gate("./steps fill 10 100", "--time-limit 1ms --counts-only"),
        "after 1 of the 6 pairs",
    );
}

#[test]
fn paired_mode_finds_a_kernel_that_is_far_slower() {
    let project = project();
    let commands = "--old './steps kernel 12 10' --new './steps kernel 12 20000'";
    project.write("gputrace.toml", "[gate]\nignore = 'cl*'");
    let outcome = project.run(&format!("gate {commands} --record --device --format json")).exits(1);
    assert!(regressed(&outcome).contains(&"stir".into()), "{outcome}");
}

#[test]
fn calibration_replays_every_method() {
    let line = "calibrate --rounds 10 --comparisons 5 --json --slower './steps fill 10 100 sync' './steps fill 10 100'";
    let report: Value = serde_json::from_str(&project().run(line).success().stdout).unwrap();
    let results = report["results"].as_array().unwrap();
    assert_eq!((&report["rounds"], results.len()), (&json!(10), 10));
    assert!(results[5..9].iter().all(|result| result["failed"] == 5), "{report}");
}
