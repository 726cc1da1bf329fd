//! Kernels, devices, builds and the device timeline, on PoCL.

use crate::support::{Scratch, Trace};
use serde_json::{Value, json};
use std::collections::BTreeSet;

pub fn track(trace: &Trace, name: &str) -> Vec<Value> {
    let lines = trace.read("dump", &["--format", "jsonl", "--track", name]);
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn number(object: &Value, key: &str) -> u64 {
    object[key].as_u64().unwrap()
}

#[test]
fn device_times_are_the_events_own_and_follow_their_calls() {
    let scratch = Scratch::new();
    let program = scratch.compile("device_work.c", ["-lOpenCL"]);
    let run = scratch.command(program).arg("profiled").traced_with(&["--device"]).success();
    let own: Vec<u64> =
        serde_json::from_str(run.outcome.stdout.strip_prefix("durations=").unwrap()).unwrap();

    crate::assert_says(&run.outcome.stderr, "on the device");
    let mut work = track(&run.trace, "device");
    work.sort_by_key(|one| number(one, "call_start_ns"));
    assert_eq!(work.iter().map(|one| number(one, "duration_ns")).collect::<Vec<_>>(), own);

    let calls = run.trace.calls();
    let queued: Vec<_> = calls.iter().filter(|call| call.name.starts_with("clEnqueue")).collect();
    assert_eq!(queued.len(), work.len());
    let last_wait = calls.iter().find(|call| call.name == "clWaitForEvents").unwrap();
    for (call, one) in queued.iter().zip(&work) {
        assert_eq!(number(one, "call_start_ns"), call.start_ns);
        assert!(number(one, "start_ns") >= call.start_ns, "{one}");
        // The driver's clock may run a little faster than the trace's.
        assert!(number(one, "start_ns") < last_wait.start_ns + 1_000_000, "{one}");
    }
    let others: Vec<_> = work
        .iter()
        .filter(|one| one["kind"] != "kernel")
        .map(|one| json!([one["kind"], one["bytes"].as_u64().unwrap_or(0)]))
        .collect();
    let expected = json!([
        ["host_to_device", 1 << 20],
        ["fill", 1 << 20],
        ["device_to_device", 1 << 19],
        ["map", 64],
        ["unmap", 0],
        ["device_to_host", 1 << 20]
    ]);
    assert_eq!(Value::from(others), expected);
    assert_eq!(work.iter().map(|one| one["stream"].to_string()).collect::<BTreeSet<_>>().len(), 2);
}

#[test]
fn the_program_cannot_tell_that_its_queues_are_profiled() {
    let scratch = Scratch::new();
    let command = scratch.command(scratch.compile("device_work.c", ["-lOpenCL"]));
    let run = command.traced_with(&["--device"]).success();
    assert_eq!(run.outcome.stdout, command.run().success().stdout);
    assert!(run.outcome.stdout.starts_with("times -7\n"));
    assert_eq!(track(&run.trace, "device").len(), 106);
    // Nor can a reader of the trace.
    assert_eq!(
        run.trace.only_call("clCreateCommandQueueWithProperties").args["properties"],
        Value::Null
    );
    assert_eq!(run.trace.only_call("clEnqueueFillBuffer").args["event"], Value::Null);
}

#[test]
fn launches_are_named_and_failed_builds_explained_by_default() {
    let scratch = Scratch::new();
    let run = scratch.command(scratch.compile("device_work.c", ["-lOpenCL"])).traced().success();
    let kernels: Vec<_> = track(&run.trace, "calls")
        .into_iter()
        .filter_map(|call| call["kernel"].as_str().map(str::to_owned))
        .collect();
    assert_eq!(kernels, ["scale", "shift"].repeat(50));
    assert_eq!(track(&run.trace, "device"), Vec::<Value>::new());

    let report = run.trace.read("report", &[]);
    assert!(report.contains("missing_name") && report.contains("-DWHY=1"), "{report}");
    assert!(!report.contains("quoted line"), "{report}");
}
