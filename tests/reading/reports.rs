//! What `report` and `dump` say.

use crate::*;
use insta::assert_snapshot;

#[test]
fn text() {
    assert_snapshot!(Traces::job().run("report 0.gtrace").stdout);
}

#[test]
fn markdown_names_the_rank_that_lags() {
    let traces = Traces::job();
    assert_snapshot!(
        traces.run("report 0.gtrace 1.gtrace 2.gtrace --format markdown --by rank").stdout
    );
    assert_eq!(traces.json("report 0.gtrace 2.gtrace")["lag"], Value::Null);
}

#[test]
fn csv() {
    let traces = Traces::job();
    let tables = ["", "--by kernel", "--by transfer", "--by site --top 3"]
        .map(|table| traces.run(&format!("report 0.gtrace --format csv {table}")).stdout);
    assert_snapshot!(tables.join("\n"));
}

#[test]
fn dump() {
    let traces = Traces::job();
    let outputs = ["calls", "device", "ranges"].map(|track| {
        let line = format!("dump 0.gtrace --track {track} --from 4ms");
        traces.run(&line).stdout
            + &traces.run(&format!("{line} --to 4.006ms --format jsonl")).stdout
    });
    assert_snapshot!(outputs.join("\n"));
}

#[test]
fn every_key_of_the_json_is_documented() {
    let (report, manual) =
        (Traces::job().json("report 0.gtrace"), include_str!("../../docs/reading.md"));
    for (key, value) in report.as_object().unwrap() {
        let inner = value[0].as_object().into_iter().flat_map(|row| row.keys());
        for key in inner.chain([key]) {
            assert!(manual.contains(&format!("`{key}`")), "{key} is not documented");
        }
    }
    let memory = &report["memory"][0];
    assert_eq!([&memory["peak_bytes"], &memory["final_bytes"]], [10_000, 6000]);
    assert_eq!(report["transfers"][0]["bytes_per_second"], 2_000_000_000);
}

#[test]
fn each_filter_selects_the_same_calls_in_every_command() {
    let traces = Traces::job();
    for (filter, count) in [
        ("--from 2ms --to 3ms", 3 * 4),
        ("--rank 0,2 --tid 101", 2),
        ("--pid 100 --api cudart --name 'cuda*alloc' --name cudaFree", 3 * 4),
        ("--name scale", 3 * STEPS),
        ("--range 'st*' --min-duration 5us --max-duration 10us", 3 * STEPS),
        ("--result failed", 3),
        ("--result '*InvalidValue'", 3),
        ("--stream 0 --rank 1", 2 * STEPS),
        ("--api opencl", 0),
    ] {
        let chosen = format!("0.gtrace 1.gtrace 2.gtrace {filter}");
        let exported = traces.run(&format!("export {chosen} --format chrome -o -")).stdout;
        let counts = [
            traces.json(&format!("report {chosen}"))["total_calls"].as_u64().unwrap(),
            traces.run(&format!("dump {chosen}")).stdout.lines().count() as u64,
            exported.matches("\"cat\":\"cudart\"").count() as u64,
        ];
        assert_eq!(counts, [count; 3], "{filter}");
    }
}

#[test]
fn a_launch_in_a_window_shows_the_arguments_set_before_it() {
    let mut script = Script::new();
    script.chunk_spans = 3;
    let set =
        |index, value| json!({"kernel": 9, "arg_index": index, "arg_size": 8, "arg_value": value});
    script.call("clSetKernelArg", set(0, 77)).thread(101);
    for step in 1..10u64 {
        script.call("clSetKernelArg", set(1, step)).at(step * STEP_NS - 5000);
        script
            .call("clEnqueueNDRangeKernel", json!({"kernel": 9}))
            .kernel("add")
            .at(step * STEP_NS);
    }
    let lines = Traces::of([script]).run("dump 0.gtrace --from 5ms --to 5.5ms").stdout;
    assert!(lines.lines().count() == 1 && lines.contains("launches add(0x4d, 0x5)"), "{lines}");
}

#[test]
fn mistakes_and_empty_answers_are_explained() {
    let traces = Traces::job();
    for (options, status, words) in [
        ("--name malloc", 0, "nothing passes the filter"),
        ("--by build", 0, "that table is empty"),
        ("--from 2s --to 1s", 2, "--to must be later"),
        ("--by memory --name cudaMalloc", 2, "whole history"),
        ("--format json --top 3", 2, "leave out"),
        ("0.gtrace", 2, "named twice"),
    ] {
        let outcome = traces.command(&format!("report 0.gtrace {options}")).run().exits(status);
        assert!(outcome.stdout.contains(words) || outcome.stderr.contains(words), "{outcome}");
    }
}
