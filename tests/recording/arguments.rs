//! What a trace holds of a call's arguments, and what it must not hold.

use crate::assert_says;
use crate::support::{Scratch, Trace};
use gputrace_formats::spans::Spans;
use serde_json::{Value, json};
use std::fs::{self, File};

#[track_caller]
fn assert_has(args: &Value, expected: Value) {
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(args.get(name), Some(value), "{name} in {args}");
    }
}

#[test]
fn maps_and_unmaps() {
    let scratch = Scratch::new();
    let run = scratch.program("maps.c").traced().success();
    let seen: Value = serde_json::from_str(&run.outcome.stdout).unwrap();

    let image = run.trace.only_call("clEnqueueMapImage");
    assert_eq!(image.result, seen["pixels"]);
    assert_has(
        &image.args,
        json!({
            "image": seen["image"], "map_flags": "CL_MAP_READ|CL_MAP_WRITE",
            "origin": [1, 2, 3], "region": [4, 5, 1],
            "image_row_pitch": seen["row"], "image_slice_pitch": seen["slice"],
            "event_wait_list": seen["waited"], "event": seen["mapped"], "errcode_ret": "CL_SUCCESS",
        }),
    );

    let buffers = run.trace.calls_to("clEnqueueMapBuffer");
    assert_eq!([&buffers[0].result, &buffers[1].result], [&seen["bytes"], &json!("0x0")]);
    assert_has(
        &buffers[0].args,
        json!({
            "map_flags": "CL_MAP_WRITE_INVALIDATE_REGION", "offset": 128, "size": 256,
            "event_wait_list": null, "event": null,
        }),
    );
    assert_has(&buffers[1].args, json!({"event": null, "errcode_ret": "CL_INVALID_VALUE"}));

    let unmaps = run.trace.calls_to("clEnqueueUnmapMemObject");
    assert_has(
        &unmaps[0].args,
        json!({
            "memobj": seen["image"], "mapped_ptr": seen["pixels"], "event_wait_list": [seen["mapped"]],
        }),
    );
    assert_has(
        &unmaps[1].args,
        json!({
            "mapped_ptr": seen["bytes"], "event_wait_list": seen["waited"], "event": null,
        }),
    );
}

#[test]
fn an_event_that_overwrites_its_wait_list() {
    let scratch = Scratch::new();
    let trace = scratch.program("aliased_event.c").traced().success().trace;
    let args = trace.only_call("clEnqueueMarkerWithWaitList").args;
    assert_has(&args, json!({"event_wait_list": ["0x10", "0x20"], "event": "0x30"}));
}

/// All that the file holds, decompressed, whether or not a command would show it.
fn contents(trace: &Trace) -> String {
    let file = gputrace_formats::Trace::open(File::open(trace.path()).unwrap()).unwrap();
    let (mut bytes, mut spans) = (fs::read(trace.path()).unwrap(), Spans::default());
    for chunk in &file.chunks {
        file.spans(chunk, &mut spans).unwrap();
        for call in spans.templates() {
            bytes.extend(call.payload.iter().flat_map(|word| word.to_le_bytes()));
        }
    }
    String::from_utf8_lossy(&bytes).into_owned() + &trace.read("report", &["--format", "json"])
}

#[test]
fn no_source_contents_or_environment() {
    let scratch = Scratch::new();
    let command = scratch.program("secrets.c").env("API_KEY", "classified");
    let run = command.env("CUDA_VISIBLE_DEVICES", "public-device").traced();
    let contents = contents(&run.success().trace);
    assert_says(&contents, "-DPUBLIC_OPTION");
    assert_says(&contents, "undeclared identifier 'misspelt'");
    assert_says(&contents, "public-device");
    assert!(!contents.contains("classified") && !contents.contains("API_KEY"));
}

#[test]
fn text_from_the_program_stays_text() {
    let scratch = Scratch::new();
    let hostile = "a\x1b[2J\"\n\u{9b}\u{202e}b";
    let program = scratch.compile_as(hostile, "names_kernel.c", ["-lOpenCL"]);
    let command = scratch.command(program).arg(hostile);
    let run = command.trace_to(scratch.path(format!("{hostile}.gtrace"))).traced().success();
    assert_eq!(run.trace.only_call("clCreateKernel").args["kernel_name"], hostile);
    let dump = run.trace.read("dump", &[]);
    assert_eq!(dump.lines().count(), 1);
    for text in [dump, run.trace.read("report", &[]), run.outcome.stderr] {
        assert!(!text.contains(['\x1b', '\u{9b}', '\u{202e}']), "{text:?}");
    }
}

#[test]
fn a_long_string_is_cut_and_marked() {
    let scratch = Scratch::new();
    let run = scratch.program("names_kernel.c").arg("x".repeat(100_000)).traced();
    let call = run.success().trace.only_call("clCreateKernel");
    let kept = "x".repeat(gputrace_apis::payload::MAX_BLOB_BYTES);
    assert_eq!(call.args["kernel_name"], kept + "...");
}
