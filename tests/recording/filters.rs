//! Choosing what is recorded.

use crate::assert_says;
use crate::support::{Cmd, Cuda, Scratch, TICK, Trace, counts, gputrace, wait_until};

fn two_apis(scratch: &Scratch) -> Cmd {
    let flags = [Cuda::V13.flags(&["cudart"]), vec!["-lOpenCL".into()]].concat();
    scratch.command(scratch.compile("two_apis.c", flags))
}

#[test]
fn by_api_and_by_name() {
    let scratch = Scratch::new();
    let command = two_apis(&scratch);
    for (options, expected) in [
        ("--api opencl", counts([(TICK, 5), ("clFlush", 1)])),
        ("--include clF*,cuda*Version", counts([("clFlush", 1), ("cudaDriverGetVersion", 1)])),
        ("--api opencl --exclude clSet*", counts([("clFlush", 1)])),
    ] {
        let run = command.traced_with(&options.split(' ').collect::<Vec<_>>());
        let trace = run.success().trace;
        assert_eq!(trace.counts(), expected, "{options}");
        assert_says(&trace.read("report", &[]), &format!("recorded with {options}"));
    }
}

#[test]
fn a_misspelt_name_is_refused() {
    let outcome = gputrace(["run", "--exclude", "clFinnish", "true"]).run();
    assert_says(&outcome.exits(2).stderr, "`clFinish`");
}

#[test]
fn by_profiler_range_even_where_the_runtime_is_filtered_out() {
    let scratch = Scratch::new();
    let command = two_apis(&scratch);
    for options in [&["--profiler-range"][..], &["--profiler-range", "--api", "opencl"]] {
        let trace = command.traced_with(options).success().trace;
        assert_eq!((trace.labels(), trace.report().count("clFlush")), (vec![2, 4], 0));
    }
}

#[test]
fn by_delay_and_duration() {
    let scratch = Scratch::new();
    let window = scratch.program("window.c");
    let delayed = window.clone().arg("opens").traced_with(&["--delay", "300ms"]);
    let calls = delayed.success().trace.calls();
    assert_eq!(calls.len(), 100);
    assert!(calls[0].start_ns > 299_000_000, "{:?}", calls[0]);

    let limited = window.arg("closes").traced_with(&["--duration", "500ms"]).success();
    assert_eq!(limited.trace.report().total_calls.to_string(), limited.outcome.stdout);
}

#[test]
fn a_flight_recorder_keeps_the_last_calls_and_counts_the_rest() {
    let scratch = Scratch::new();
    let command = scratch.program("paced.c").arg("600000");
    let trace = command.traced_with(&["--flight-recorder", "1MB"]).success().trace;
    let report = trace.report();
    let discarded = report.json["discarded"].as_u64().unwrap();
    assert!(discarded > 0 && trace.path().metadata().unwrap().len() < 1_100_000);
    assert_eq!(discarded + report.total_calls, 600_000);
    let dump =
        Cmd::new("sh").args(["-c", "\"$0\" dump \"$1\" | head -1", crate::support::GPUTRACE]);
    assert_says(&dump.arg(trace.path()).run().stdout, &format!("arg_index={discarded},"));
}

fn saved_ticks(trace: &Trace) -> u64 {
    trace.recorder_pid();
    trace.report().count(TICK)
}

#[test]
fn a_flight_recorder_saves_on_request() {
    let scratch = Scratch::new();
    let command = scratch.program("paced.c").args(["100", "go", "50"]);
    let mut running = command.under_gputrace(&["--flight-recorder", "1MB"]).spawn();
    running.hear("go");
    let trace = command.trace();
    assert_eq!(saved_ticks(&trace), 0);
    trace.read("save", &[]);
    assert_eq!(saved_ticks(&trace), 100);
    scratch.release("go");
    running.wait().success();
    assert_eq!(trace.labels(), Vec::from_iter(0..150));
    let too_late = gputrace(["save"]).arg(trace.path()).run();
    assert_says(&too_late.exits(2).stderr, "has ended");
}

#[test]
fn a_flight_recorder_saves_after_a_slow_call() {
    let scratch = Scratch::new();
    let command = scratch.program("paced.c").args(["100", "slow", "go"]);
    let options = ["--flight-recorder", "1MB", "--save-if-slower", "1s"];
    let mut running = command.under_gputrace(&options).spawn();
    running.hear("go");
    let (trace, expected) = (command.trace(), counts([(TICK, 100), ("clFinish", 1)]));
    wait_until("the calls are saved", || (trace.counts() == expected).then_some(()));
    scratch.release("go");
    running.wait().success();
    assert_eq!(trace.counts(), expected);
}
