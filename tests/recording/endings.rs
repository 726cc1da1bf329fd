//! However the program or the recorder ends, the trace keeps what it can and says what it lacks.

use crate::assert_says;
use crate::support::{Cmd, Scratch, TICK, Trace, counts, signal, wait_until};
use libc::{SIGABRT, SIGCONT, SIGKILL, SIGSEGV, SIGSTOP};
use std::os::unix::process::ExitStatusExt;

/// The calls of `ends.c`.
#[track_caller]
fn check_last_call(trace: &Trace) {
    assert_eq!(trace.counts(), counts([(TICK, 1000), ("clFinish", 1)]));
    assert_eq!(trace.only_call("clFinish").duration_ns, None);
    assert!(trace.report().complete);
}

#[test]
fn every_ending_keeps_the_calls_and_names_the_last() {
    let scratch = Scratch::new();
    let ends = scratch.program("ends.c");
    for (how, code, killer) in [
        ("kill", None, Some(SIGKILL)),
        ("fault", None, Some(SIGSEGV)),
        ("abort", None, Some(SIGABRT)),
        ("_exit", Some(7), None),
        ("exit", Some(8), None),
    ] {
        let run = ends.clone().arg(how).traced();
        let status = run.outcome.status;
        assert_eq!((status.code(), status.signal()), (code, killer), "{how}");
        assert_says(&run.outcome.stderr, "clFinish never returned");
        check_last_call(&run.trace);
    }
}

#[test]
fn a_hang_that_ends_with_the_whole_job_killed() {
    let scratch = Scratch::new();
    let command = scratch.program("ends.c").arg("hang");
    let mut running = command.under_gputrace(&[]).spawn();
    running.hear("hanging");
    let trace = command.trace();
    trace.recorder_pid();
    wait_until("the finished calls can be read", || {
        (trace.report().count(TICK) == 1000).then_some(())
    });
    signal(-running.pid(), SIGKILL);
    running.wait();
    check_last_call(&trace.finished());
}

/// Does `harm` to the recorder once 1,000 calls are in the file. Many rings' worth follow.
#[track_caller]
fn check_recorder_failure(harm: impl FnOnce(i32, &Trace), message: &str) {
    let scratch = Scratch::new();
    let command = scratch.program("paced.c").args(["1000", "go", "1000000"]);
    let mut running = command.under_gputrace(&[]).spawn();
    running.hear("go");
    let trace = command.trace();
    let recorder = trace.recorder_pid();
    wait_until("the calls are written", || (trace.report().count(TICK) == 1000).then_some(()));
    harm(recorder, &trace);
    scratch.release("go");
    assert_says(&running.wait().success().stderr, message);
    let report = trace.report();
    assert!(!report.complete);
    assert_eq!(report.counts(), counts([(TICK, 1000)]));
}

#[test]
fn a_killed_recorder() {
    check_recorder_failure(|recorder, _| signal(recorder, SIGKILL), "the recorder was killed");
}

#[test]
fn a_disk_that_fills_in_the_middle_of_a_write() {
    let leave_ten_bytes = |recorder: i32, trace: &Trace| {
        let limit = trace.path().metadata().unwrap().len() + 10;
        let options = [format!("--pid={recorder}"), format!("--fsize={limit}")];
        Cmd::new("prlimit").args(options).run().success();
    };
    check_recorder_failure(leave_ten_bytes, "File too large");
}

#[test]
fn a_disk_that_is_full_from_the_start() {
    let scratch = Scratch::new();
    let run = scratch.program("paced.c").arg("1000000").trace_to("/dev/full").traced();
    assert_says(&run.outcome.success().stderr, "No space left");
}

#[test]
fn a_stopped_recorder_does_not_hang_the_program_and_the_loss_is_counted() {
    let scratch = Scratch::new();
    let command = scratch.program("paced.c").args(["1", "go", "200000", "end"]);
    let mut running = command.under_gputrace(&[]).spawn();
    running.hear("go");
    let recorder = command.trace().recorder_pid();
    signal(recorder, SIGSTOP);
    scratch.release("go");
    running.hear("end");
    signal(recorder, SIGCONT);
    scratch.release("end");
    assert_says(&running.wait().success().stderr, "calls were lost");
    let report = command.trace().report();
    let unfinished = report.json["calls"][0]["unfinished"].as_u64().unwrap();
    assert_eq!(report.count(TICK) - unfinished + report.lost, 200_001);
}
