//! A bad file gives what is intact and a statement of what is not, or a refusal with its cause.

mod support;

use gputrace_script::{Script, json};
use std::fs;
use support::{Outcome, Scratch, Trace, gputrace};

const CALLS: u64 = 40;
const CHUNK_CALLS: u64 = 10;

/// A trace, and where its chunks start: the events, four of calls, and the end.
fn intact() -> (Vec<u8>, Vec<usize>) {
    let mut script = Script::new();
    script.chunk_spans = CHUNK_CALLS as usize;
    for size in 0..CALLS {
        script.call("cudaMalloc", json!({"devPtr": 0x1000, "size": size}));
    }
    let bytes = script.bytes();
    let starts: Vec<_> =
        (0..bytes.len()).filter(|at| bytes[*at..].starts_with(b"\xc7gck")).collect();
    assert_eq!(starts.len(), 6);
    (bytes, starts)
}

fn report_and_dump(scratch: &Scratch, bytes: &[u8]) -> [Outcome; 2] {
    fs::write(scratch.path("bad.gtrace"), bytes).unwrap();
    ["report", "dump"]
        .map(|command| gputrace([command, "bad.gtrace"]).current_dir(scratch.root()).run())
}

#[track_caller]
fn assert_refused(bytes: &[u8], cause: &str) {
    for outcome in report_and_dump(&Scratch::new(), bytes) {
        let outcome = outcome.exits(2);
        assert!(
            outcome.stderr.contains("bad.gtrace") && outcome.stderr.contains(cause),
            "{outcome}"
        );
        assert_eq!(outcome.stdout, "");
    }
}

#[track_caller]
fn assert_keeps(bytes: &[u8], calls: u64, statement: &str) {
    let scratch = Scratch::new();
    for outcome in report_and_dump(&scratch, bytes) {
        let outcome = outcome.success();
        assert!(outcome.to_string().contains(statement), "{outcome}");
    }
    let trace = Trace::new(scratch.path("bad.gtrace"));
    let report = trace.report();
    assert_eq!((report.total_calls, report.complete), (calls, false));
    assert_eq!(trace.read("dump", &["--format", "jsonl"]).lines().count() as u64, calls);
}

#[test]
fn files_that_are_no_trace_are_refused() {
    assert_refused(b"", "the file is empty");
    assert_refused(b"{\"traceEvents\": []}", "not a gputrace trace");
    assert_refused(&[0; 4096], "not a gputrace trace");
    assert_refused(&intact().0[..5], "nothing in the trace is intact");
    assert_refused(&intact().0[..40], "nothing in the trace is intact");
}

#[test]
fn a_newer_version_asks_for_an_upgrade() {
    let (mut bytes, _) = intact();
    bytes[8] = 99;
    assert_refused(&bytes, "upgrade gputrace");
}

#[test]
fn a_cut_file_gives_the_calls_before_the_cut() {
    let (bytes, starts) = intact();
    assert_keeps(&bytes[..starts[3]], 2 * CHUNK_CALLS, "its end is missing");
    assert_keeps(&bytes[..starts[3] + 7], 2 * CHUNK_CALLS, "cut off");
    assert_keeps(&bytes[..starts[4] - 1], 2 * CHUNK_CALLS, "cut off");
    assert_keeps(&bytes[..bytes.len() - 1], CALLS, "cut off");
}

#[test]
fn damage_costs_one_chunk_and_is_located() {
    let (intact, starts) = intact();
    // Its marker, its length, its summary and its body.
    for at in [starts[2], starts[2] + 5, starts[2] + 22, starts[3] - 3] {
        let mut bytes = intact.clone();
        bytes[at] ^= 0x40;
        assert_keeps(&bytes, CALLS - CHUNK_CALLS, "are damaged and were skipped");
    }
}

#[test]
fn calls_whose_signatures_are_damaged_are_still_counted() {
    let (mut bytes, starts) = intact();
    bytes[starts[1] - 1] ^= 1;
    assert_keeps(&bytes, CALLS, "are damaged and were skipped");
}
