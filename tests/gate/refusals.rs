//! The gate never passes by accident.

use super::*;
use gputrace_formats::{Ending, Event, Loss, ProcessId};

fn changed(change: impl FnOnce(&mut Script)) -> Script {
    let mut script = usual();
    change(&mut script);
    script
}

#[test]
fn a_run_that_is_no_evidence_is_neither_judged_nor_made_a_baseline() {
    let project = Project::new();
    let after = |event| changed(|script| script.event(event));
    for (script, cause) in [
        (Script::new(), "holds no GPU calls"),
        (changed(|script| script.finished = false), "its end is missing"),
        (
            after(Event::Lost(ProcessId(1), Loss { calls: 3, ..Loss::default() })),
            "3 calls were lost",
        ),
        (after(Event::CommandEnded(Ending::Exited(3))), "failed with status 3"),
        (after(Event::CommandEnded(Ending::Signalled(11))), "killed by signal 11"),
        (after(Event::Saved { discarded_calls: 9 }), "flight recorder"),
    ] {
        assert_refused(project.gate(&script, ""), cause);
        assert_refused(project.run("baseline -o other.json new.gtrace"), cause);
        assert!(!project.0.path("other.json").exists());
    }
    assert_refused(
        project.gate(&changed(|script| script.run.filter.nested = true), ""),
        "a different --nested",
    );
}

#[test]
fn on_other_hardware_only_counts_are_compared() {
    let project = Project::new();
    let mut elsewhere = steps(4_000_000, |_| {});
    elsewhere.event(Event::Processor("Another CPU".into()));
    assert_refused(
        project.gate(&elsewhere, ""),
        "different hardware cannot be compared (before: host host; now: Another CPU)",
    );
    project.gate(&elsewhere, "--counts-only").success();
    assert_refused(
        project.run("baseline -o other.json usual.gtrace new.gtrace"),
        "different hardware",
    );
}

#[test]
fn a_threshold_that_the_runs_cannot_resolve_is_undecided() {
    let project = Project::new();
    project.gate(&usual(), "").success();
    project.write("gputrace.toml", "[gate]\nthreshold = '10%'");
    assert!(project.gate(&usual(), "").exits(2).stdout.contains("undecided: cudaMemcpy typical"));
}

#[test]
fn a_bad_baseline_is_refused_in_every_format() {
    let project = Project::new();
    let good = project.read("baseline.json");
    for (text, cause) in [
        (String::new(), "is not a baseline"),
        (good[..good.len() / 2].into(), "is damaged"),
        (good.replace("\"runs\": 1", "\"runs\": 2"), "a number for each run"),
        (good.replace("\"gputrace_baseline\": 1", "\"gputrace_baseline\": 2"), "upgrade gputrace"),
    ] {
        project.write("baseline.json", text);
        assert_refused(project.gate(&usual(), "--junit gate.xml"), cause);
        assert!(project.read("gate.xml").contains("errors=\"1\""));
    }
    project.write("baseline.json", format!("\u{feff}{}", good.replace('\n', "\r\n")));
    project.gate(&usual(), "").success();
    project.write("gputrace.toml", "[gate]\nwarm-up = '1 call'");
    assert_refused(project.gate(&usual(), ""), "another `warm-up`");
}

#[test]
fn a_baseline_never_overwrites_a_trace() {
    let project = Project::new();
    project.write("first.gtrace", usual().bytes());
    assert_refused(project.run("baseline -o first.gtrace usual.gtrace"), "is a trace");
    project.write("notes.json", "{}");
    assert_refused(project.run("baseline -o notes.json usual.gtrace"), "is not a baseline");
    project.run("report first.gtrace").success();
}

#[test]
fn the_ranks_of_a_job_are_one_run() {
    let project = Project::new();
    for (name, rank) in [("a0", 0), ("a1", 1), ("b0", 0), ("b1", 1)] {
        project.write(name, changed(|script| script.run.rank = Some(rank)).bytes());
    }
    project.run("baseline -o job.json a0 a1 b0 b1").success();
    let baseline: Value = serde_json::from_str(&project.read("job.json")).unwrap();
    assert_eq!(baseline["measured"]["function"]["cudaMemcpy"]["count"], json!([40, 40]));
    assert_refused(project.run("gate --baseline job.json a0"), "2 ranks");
}

#[test]
fn a_report_never_overwrites_a_trace_a_baseline_or_the_configuration() {
    let project = Project::new();
    project.write("unnamed", usual().bytes());
    project.write("other.json", project.read("baseline.json"));
    project.write("gputrace.toml", "[gate]");
    project.write("rules", "[gate]");
    for (option, file) in [
        ("--json", "usual.gtrace"),
        ("--junit", "unnamed"),
        ("--json", "./baseline.json"),
        ("--json", "other.json"),
        ("--junit", "gputrace.toml"),
        ("--config rules --json", "rules"),
    ] {
        let contents = || std::fs::read(project.0.path(file)).unwrap();
        let before = contents();
        let outcome = project.gate(&usual(), &format!("--markdown gate.md {option} {file}"));
        assert_refused(outcome, &format!("cannot write {file}"));
        assert!(contents() == before && project.read("gate.md").contains("cannot judge"));
    }
    project.gate(&usual(), "--markdown gate.md").success();
}

#[test]
fn a_warm_up_that_leaves_nothing_is_refused_but_a_short_program_is_not() {
    let project = Project::new();
    project.write("gputrace.toml", "[gate]\nwarm-up = '2s'");
    let cause = "`warm-up` leaves no latency";
    assert!(project.run("baseline -o baseline.json usual.gtrace").success().stderr.contains(cause));
    assert_refused(project.gate(&usual(), ""), cause);
    project.gate(&usual(), "--counts-only").success();

    project.write("gputrace.toml", "");
    let mut short = Script::new();
    short.call("cudaDeviceSynchronize", json!({}));
    project.write("short.gtrace", short.bytes());
    project.run("baseline -o baseline.json short.gtrace").success();
    project.gate(&short, "").success();
    short.call("cudaDeviceSynchronize", json!({}));
    project.gate(&short, "").exits(1);
}

#[test]
fn a_diff_concludes_nothing_from_a_cut_trace_or_a_failed_run() {
    let (project, whole) = (Project::new(), usual().bytes());
    project.write("cut.gtrace", &whole[..whole.len() - 8]);
    assert_refused(project.run("diff usual.gtrace cut.gtrace"), "its end is missing");
    let failed = changed(|script| script.event(Event::CommandEnded(Ending::Exited(3))));
    project.write("failed.gtrace", failed.bytes());
    let text = project.run("diff usual.gtrace failed.gtrace").success().stdout;
    assert!(text.starts_with("warning: failed.gtrace: the program failed"), "{text}");
    assert!(!text.contains("better"), "{text}");
}

#[test]
fn a_misspelt_recording_option_is_not_blamed_on_the_program() {
    let outcome = Project::new().run("gate --old true --new true --record --devce");
    assert!(outcome.stderr.contains("'--device'"), "{outcome}");
    assert_refused(outcome, "--record: unexpected argument '--devce'");
}
