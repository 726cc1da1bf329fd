//! `check` and `explain` as a user meets them: output, exit status and settings.

use std::fs;

use crate::support::findings::{Planted, check};
use crate::support::{Cmd, Scratch, gputrace, repo_path};
use gputrace_script::{Script, json};

/// An error that repeats, a warning, and two pieces of advice of different cost.
fn scratch_with_trace() -> Scratch {
    let (data, stale) = (0x7f00_0000_0000u64, 0x7f00_0010_0000u64);
    let mut script = Script::new();
    script.call("cudaMalloc", json!({"devPtr": data, "size": 1 << 20})).line("src/app.cu", 10);
    script.call("cudaMalloc", json!({"devPtr": stale, "size": 4096})).line("src/app.cu", 11);
    script.call("cudaFree", json!({"devPtr": stale})).line("src/app.cu", 12);
    for _ in 0..40 {
        script.call("cudaGetDeviceProperties", json!({})).line("src/app.cu", 20);
    }
    let upload = json!({"dst": data, "src": 0x5500_0000u64, "count": 1 << 20, "kind": "cudaMemcpyHostToDevice"});
    script.call("cudaMemcpyAsync", upload).line("src/app.cu", 21).took(900_000);
    script
        .call("cudaLaunchKernel", json!({}))
        .kernel("scale\x1b[2J(float*)")
        .arguments(&[stale])
        .line("src/app.cu", 22);
    for _ in 0..3 {
        let call = script.call("cudaMemset", json!({"devPtr": data + 16, "count": 1 << 20}));
        call.frame("clear", "vendor/my lib.cu", 5).frame("main", "src/app.cu", 30);
    }
    script.call("cudaFree", json!({"devPtr": data})).line("src/app.cu", 40);
    let scratch = Scratch::new();
    fs::write(scratch.path("app.gtrace"), script.bytes()).unwrap();
    scratch
}

fn command(scratch: &Scratch, options: &[&str]) -> Cmd {
    gputrace(["check", "app.gtrace"]).args(options).current_dir(scratch.root())
}

#[test]
fn text_and_json() {
    let scratch = scratch_with_trace();
    insta::assert_snapshot!("text", command(&scratch, &[]).run().exits(1).stdout);
    let options = ["--format", "json", "--ignore", "query-in-loop,pageable-copy,use-after-free"];
    insta::assert_snapshot!("json", command(&scratch, &options).run().exits(1).stdout);
}

#[test]
fn sarif() {
    let output = command(&scratch_with_trace(), &["--format", "sarif"]).run().exits(1).stdout;
    let log: serde_json::Value = serde_json::from_str(&output).unwrap();
    let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
    assert_eq!((&log["version"], &rule["id"]), (&json!("2.1.0"), &result["ruleId"]));
    insta::assert_snapshot!(serde_json::to_string_pretty(result).unwrap());
}

#[test]
fn the_exit_status_follows_fail_on() {
    let scratch = scratch_with_trace();
    let without_errors =
        |options: &[&str]| command(&scratch, &["--ignore", "out-of-bounds"]).args(options).run();
    without_errors(&[]).exits(0);
    without_errors(&["--fail-on", "warning"]).exits(1);
    without_errors(&["--fail-on", "warning", "--ignore", "use-after-free"]).exits(0);
    without_errors(&["--fail-on", "advice", "--ignore", "use-after-free"]).exits(1);
    fs::write(scratch.path("gputrace.toml"), "[check]\nfail-on = 'Warning'").unwrap();
    without_errors(&[]).exits(1);
    without_errors(&["--fail-on", "never"]).exits(0);
}

#[test]
fn a_damaged_trace_without_a_readable_call_does_not_pass() {
    let scratch = scratch_with_trace();
    let whole = fs::read(scratch.path("app.gtrace")).unwrap();
    let cut = [&Script::new().bytes(), &whole[whole.len() / 2..][..100]].concat();
    fs::write(scratch.path("cut.gtrace"), cut).unwrap();
    let refusal = command(&scratch, &["cut.gtrace", "--fail-on", "never"]).run().exits(2).stderr;
    assert!(refusal.contains("cut.gtrace: none of its calls can be read"), "{refusal}");
    fs::write(scratch.path("app.gtrace"), Script::new().bytes()).unwrap();
    command(&scratch, &[]).run().exits(0);
}

#[test]
fn a_trace_with_stacks_is_not_told_to_record_them() {
    let scratch = Scratch::new();
    let program = scratch.compile("rules/opencl_objects.cpp", ["-std=c++17", "-g0", "-lOpenCL"]);
    for (options, hint) in
        [(&[][..], "record with --backtrace"), (&["--backtrace=*"], "native frames")]
    {
        let run = scratch.command(&program).args(["read_past_the_end", "bug"]).traced_with(options);
        let text = gputrace(["check"]).arg(run.trace.path()).run().exits(1).stdout;
        assert!(text.lines().last().unwrap().contains(hint), "{text}");
    }
}

#[test]
fn suppressions_hide_what_fits_all_their_keys() {
    let scratch = scratch_with_trace();
    let hidden = |keys: &str| {
        let config = scratch.path("settings.toml");
        fs::write(&config, format!("[[check.suppress]]\r\n{keys}\r\nreason = 'known'")).unwrap();
        check(&scratch.path("app.gtrace"), &["--config", config.to_str().unwrap()]).suppressed
    };
    let cases = [
        ("rule = 'Out_Of_Bounds'", 1),
        ("rule = ['out-of-bounds', 'pageable-copy']", 2),
        ("function = 'cudaMem*'", 2),
        ("function = 'clear'", 1),
        ("file = 'vendor/'", 1),
        ("file = 'my lib.cu'", 1),
        ("file = 'lib.cu'", 0),
        ("library = 'app'", 4),
        ("library = 'libother.so'", 0),
        ("rule = 'pageable-copy'\nfile = 'vendor/*'", 0),
    ];
    assert_eq!(cases.map(|(keys, _)| (keys, hidden(keys))), cases);
}

#[test]
fn mistakes_name_their_line_and_the_nearest_name() {
    let scratch = scratch_with_trace();
    let with = |text: &str| {
        fs::write(scratch.path("gputrace.toml"), text).unwrap();
        command(&scratch, &[]).run().exits(2).stderr
    };
    let messages = [
        with("[check]\nignore = [\n  'leak',\n  'use-after-fre',\n]"),
        with("[[check.suppress]]\nrule = 'leak'\nfiles = 'a.cu'"),
        with("[check]\n\n[[check.suppress]]\nreason = 'all'"),
        with("[check]\nfail-on = 'warnings'"),
        gputrace(["explain", "double-fre"]).run().exits(2).stderr,
    ];
    insta::assert_snapshot!(messages.concat());
}

#[test]
fn explain_shows_a_rule_and_lists_them_all() {
    insta::assert_snapshot!(gputrace(["explain", "texture-offset-ignored"]).run().success().stdout);
    let list = gputrace(["explain"]).run().success().stdout;
    assert!(gputrace_analyzer::rules::all().all(|rule| list.contains(rule.summary)));
}

#[test]
fn the_reference_is_current() {
    let written = gputrace(["explain", "--markdown"]).run().success().stdout;
    let page = fs::read_to_string(repo_path("docs/rules.md")).unwrap();
    assert!(page == written, "run `cargo run -- explain --markdown > docs/rules.md`");
}

#[test]
fn run_sums_up_the_findings_and_check_quotes_the_source() {
    let scratch = Scratch::new();
    let program = scratch.compile("rules/opencl_objects.cpp", ["-std=c++17", "-O0", "-lOpenCL"]);
    let planted = Planted::all_in("opencl_objects.cpp")
        .into_iter()
        .find(|planted| planted.rule == "out-of-bounds")
        .unwrap();
    let run = scratch.command(program).args([planted.case.as_str(), "bug"]).traced().success();
    let place = format!("opencl_objects.cpp:{}: clEnqueueReadBuffer", planted.line);
    let summary = &run.outcome.stderr;
    assert!(summary.contains("error[out-of-bounds]") && summary.contains(&place), "{summary}");
    let text = gputrace(["check"]).arg(run.trace.path()).run().exits(1).stdout;
    assert!(text.contains(&format!("{} | clEnqueueReadBuffer(cl.queue", planted.line)), "{text}");
}
