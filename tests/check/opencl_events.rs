//! Written event lists for OpenCL's arguments, sub-buffers, images and shared virtual memory.

use gputrace_analyzer::rules::{Options, Severity::*};
use gputrace_analyzer::{Member, TraceSet};
use gputrace_apis::Api;
use gputrace_formats::{Device, Fact, Kernel, KernelParam};
use gputrace_script::{Script, json};
use serde_json::Value;

use crate::events::{A, HOST, alarms, assert_rules};

const QUEUE: u64 = 0x10_0000;
const OTHER: u64 = 0x11_0000;
const KERNEL: u64 = 0x20_0000;
const BUFFER: u64 = 0x30_0000;
const PART: u64 = 0x31_0000;
const SIBLING: u64 = 0x32_0000;
const IMAGE: u64 = 0x33_0000;
const EVENT: u64 = 0x40_0000;

const WRITE_ONLY: u64 = 2;
const HOST_NO_ACCESS: u64 = 1 << 9;
const FINE_GRAIN: u64 = 1 << 10;
const MAP_WRITE: u64 = 2;

const NONE: &[&str] = &[];
const RACE: &[&str] = &["unordered-access"];

/// Two queues, and a kernel whose parameter is set to a buffer of 4096 bytes.
fn prepared(type_name: &str, flags: u64) -> Script {
    let mut script = Script::new();
    let limits = [("max_threads_per_block", 256), ("max_shared_bytes_per_block", 1 << 16)];
    let attributes = limits.map(|(name, value)| (name.into(), value)).into();
    script.fact(Fact::Device(Device { api: Api::OpenCl, id: 1, name: "GPU".into(), attributes }));
    let params = vec![KernelParam { type_name: type_name.into(), ..Default::default() }];
    script.fact(Fact::Kernel(Kernel { id: 1, name: "step".into(), params, ..Default::default() }));
    for queue in [QUEUE, OTHER] {
        script.call("clCreateCommandQueue", json!({"device": 1})).returns(queue);
    }
    script.call("clCreateKernel", json!({})).returns(KERNEL);
    script.call("clCreateBuffer", json!({"flags": flags, "size": 4096})).returns(BUFFER);
    script.call("clSetKernelArg", json!({"kernel": KERNEL, "arg_size": 8, "arg_value": BUFFER}));
    script
}

fn launch(script: &mut Script, queue: u64) {
    script.call("clEnqueueTask", json!({"command_queue": queue, "kernel": KERNEL})).kernel("step");
}

fn read(script: &mut Script, queue: u64, buffer: u64, [offset, size]: [u64; 2]) {
    let args = json!({"command_queue": queue, "buffer": buffer, "offset": offset, "size": size, "ptr": HOST});
    script.call("clEnqueueReadBuffer", args);
}

fn sub_buffer(script: &mut Script, handle: u64, origin: u64) {
    let args = json!({"buffer": BUFFER, "buffer_create_type": "CL_BUFFER_CREATE_TYPE_REGION",
        "buffer_create_info": {"origin": origin, "size": 1024}});
    script.call("clCreateSubBuffer", args).returns(handle);
}

fn map_and_then_unmap(script: &mut Script, maps: &[(u64, u64)]) {
    for (buffer, size) in maps {
        let args = json!({"command_queue": QUEUE, "buffer": buffer, "blocking_map": 1, "map_flags": MAP_WRITE, "size": size});
        script.call("clEnqueueMapBuffer", args).returns(HOST + buffer);
    }
    for (buffer, _) in maps {
        let args = json!({"command_queue": QUEUE, "memobj": buffer, "mapped_ptr": HOST + buffer});
        script.call("clEnqueueUnmapMemObject", args);
    }
}

/// The alarms of one command on an image of 64 pixels of four bytes by 32 rows or layers.
fn on_image(kind: &str, name: &str, mut args: Value) -> String {
    let mut script = prepared("", 0);
    let image = json!({
        "image_format": {"image_channel_order": "CL_RGBA", "image_channel_data_type": "CL_UNORM_INT8"},
        "image_desc": {"image_type": kind, "image_width": 64, "image_height": 32, "image_array_size": 32},
    });
    script.call("clCreateImage", image).returns(IMAGE);
    args["command_queue"] = QUEUE.into();
    script.call(name, args).status(-30);
    alarms(&script).concat()
}

#[test]
fn a_kernel_writes_only_what_is_known_not_to_be_const() {
    for (declared, expected) in
        [("int*", RACE), ("constants*", RACE), ("const int*", NONE), ("", NONE)]
    {
        let mut script = prepared(declared, 0);
        script.call("clCreateBuffer", json!({"size": 64})).returns(PART);
        script.call(
            "clSetKernelArg",
            json!({"kernel": KERNEL, "arg_index": 1, "arg_size": 8, "arg_value": PART}),
        );
        launch(&mut script, QUEUE);
        read(&mut script, OTHER, BUFFER, [0, 4096]);
        assert_rules(&script, expected);
    }
}

#[test]
fn two_kernels_may_each_write_their_part_of_a_buffer() {
    let mut script = prepared("int*", WRITE_ONLY);
    launch(&mut script, QUEUE);
    launch(&mut script, OTHER);
    assert_rules(&script, NONE);
}

#[test]
fn a_number_may_equal_a_released_handle() {
    for (declared, expected) in [("ulong", None), ("", Some(Warning)), ("ulong*", Some(Error))] {
        let mut script = prepared(declared, 0);
        script.call("clReleaseMemObject", json!({"memobj": BUFFER}));
        launch(&mut script, QUEUE);
        let set = TraceSet::new(vec![Member::new("app.gtrace".into(), script.trace(), false)]);
        let findings = set.check(&Options::default()).findings;
        assert_eq!(findings.first().map(|finding| finding.severity), expected, "{findings:#?}");
    }
}

#[test]
fn looking_for_a_local_size_that_fits_is_no_failure() {
    let trying = |attempts: &[(u64, i32)]| {
        let mut script = prepared("int*", 0);
        for (local, status) in attempts {
            let args = json!({"command_queue": QUEUE, "kernel": KERNEL, "work_dim": 1,
                "global_work_size": [1024], "local_work_size": [local]});
            script
                .call("clEnqueueNDRangeKernel", args)
                .kernel("step")
                .status(*status)
                .line("app.c", 1);
        }
        read(&mut script, QUEUE, BUFFER, [0, 64]);
        script
    };
    assert_rules(&trying(&[(1024, -54), (512, -54), (256, -5), (128, -5), (64, 0)]), NONE);
    assert_rules(&trying(&[(1024, -54), (512, -54)]), &["launch-limit"]);
    assert_rules(&trying(&[(1024, -54), (1024, -54), (64, 0)]), &["launch-limit"]);
    assert_rules(&trying(&[(256, -5), (256, 0)]), &["failed-call"]);
}

#[test]
fn local_memory_past_the_limit_though_the_launch_is_accepted() {
    for (bytes, expected) in [(65536, NONE), (65537, &["launch-limit"])] {
        let mut script = prepared("int*", 0);
        script.call(
            "clSetKernelArg",
            json!({"kernel": KERNEL, "arg_size": bytes, "arg_value": null}),
        );
        launch(&mut script, QUEUE);
        assert_rules(&script, expected);
    }
}

#[test]
fn a_ring_of_events_does_not_grow() {
    let releasing = |released_in: fn(u64) -> Option<u64>| {
        let mut script = prepared("int*", 0);
        for step in 0..70 {
            if let Some(old) = released_in(step) {
                script.call("clReleaseEvent", json!({"event": EVENT + old}));
            }
            let args = json!({"command_queue": QUEUE, "kernel": KERNEL, "event": EVENT + step});
            script.call("clEnqueueTask", args).line("app.c", 1);
        }
        script
    };
    assert_rules(&releasing(|step| step.checked_sub(64)), NONE);
    assert_rules(&releasing(|step| (step % 2 == 1).then(|| step - 1)), &["leak"]);
    assert_rules(&releasing(|step| (1..5).contains(&step).then(|| step - 1)), &["leak"]);
}

#[test]
fn a_command_buffer_without_a_queue_still_makes_its_event() {
    let mut script = prepared("", 0);
    script.call("clEnqueueMarkerWithWaitList", json!({"command_queue": QUEUE, "event": EVENT}));
    script.call("clReleaseEvent", json!({"event": EVENT}));
    script.call("clEnqueueCommandBufferKHR", json!({"queues": null, "event": EVENT}));
    script.call("clWaitForEvents", json!({"num_events": 1, "event_list": [EVENT]}));
    script.call("clReleaseEvent", json!({"event": EVENT}));
    assert_rules(&script, NONE);
}

#[test]
fn a_sub_buffer_shares_its_bytes_with_its_parent_and_siblings() {
    let reads = [
        (BUFFER, [0, 4096], RACE),
        (BUFFER, [0, 1024], NONE),
        (SIBLING, [0, 512], RACE),
        (SIBLING, [512, 512], NONE),
    ];
    let parts = || {
        let mut script = prepared("", 0);
        sub_buffer(&mut script, PART, 1024);
        sub_buffer(&mut script, SIBLING, 1536);
        script
    };
    for (buffer, range, expected) in reads {
        let mut script = parts();
        script.call(
            "clEnqueueWriteBuffer",
            json!({"command_queue": QUEUE, "buffer": PART, "size": 1024}),
        );
        read(&mut script, OTHER, buffer, range);
        assert_rules(&script, expected);
    }
    for (bytes, expected) in [(512, NONE), (513, &["overlapping-maps"])] {
        let mut script = parts();
        map_and_then_unmap(&mut script, &[(PART, bytes), (SIBLING, 64)]);
        assert_rules(&script, expected);
    }
}

#[test]
fn a_sub_buffer_inherits_the_hosts_access() {
    let mut script = prepared("", HOST_NO_ACCESS);
    sub_buffer(&mut script, PART, 0);
    read(&mut script, QUEUE, PART, [0, 64]);
    assert_rules(&script, &["host-access"]);
}

#[test]
fn a_kernel_must_come_after_the_unmap() {
    for (queue, expected) in [(QUEUE, NONE), (OTHER, RACE)] {
        let mut script = prepared("const int*", 0);
        map_and_then_unmap(&mut script, &[(BUFFER, 4096)]);
        launch(&mut script, queue);
        assert_rules(&script, expected);
    }
}

#[test]
fn shared_virtual_memory_by_its_grain() {
    let cases: [(&str, &[&str], &[&str]); 5] = [
        ("map unmap launch finish free", NONE, NONE),
        ("map map unmap unmap free", NONE, NONE),
        ("map launch finish free", &["use-while-mapped"], NONE),
        ("map unmap unmap finish free", &["bad-unmap"], NONE),
        ("launch free", &["early-free"], &["early-free"]),
    ];
    for (steps, coarse, fine) in cases {
        for (flags, expected) in [(0, coarse), (FINE_GRAIN, fine)] {
            let mut script = prepared("int*", 0);
            script.call("clSVMAlloc", json!({"flags": flags, "size": 4096})).returns(A);
            script.call("clSetKernelArgSVMPointer", json!({"kernel": KERNEL, "arg_value": A}));
            let map = json!({"command_queue": QUEUE, "blocking_map": 1, "flags": MAP_WRITE, "svm_ptr": A, "size": 4096});
            for step in steps.split(' ') {
                match step {
                    "launch" => launch(&mut script, QUEUE),
                    "map" => _ = script.call("clEnqueueSVMMap", map.clone()),
                    "unmap" => {
                        _ = script.call(
                            "clEnqueueSVMUnmap",
                            json!({"command_queue": QUEUE, "svm_ptr": A}),
                        )
                    }
                    "finish" => _ = script.call("clFinish", json!({"command_queue": QUEUE})),
                    _ => _ = script.call("clSVMFree", json!({"svm_pointer": A})),
                }
            }
            assert_rules(&script, expected);
        }
    }
}

#[test]
fn refused_commands_on_images_are_explained() {
    let flat = "CL_MEM_OBJECT_IMAGE2D";
    let write = |origin: u64, width: u64| {
        let args = json!({"image": IMAGE, "origin": [origin, 0, 0], "region": [width, 8, 1]});
        on_image(flat, "clEnqueueWriteImage", args)
    };
    assert!(write(60, 8).ends_with("do not fit the destination image of [64, 32, 1] pixels"));
    assert!(write(0, 256).ends_with("the width looks like a count of bytes"));

    let copy = json!({"src_image": IMAGE, "dst_buffer": BUFFER, "src_origin": [0, 0, 0], "region": [64, 32, 1]});
    let overrun = on_image(flat, "clEnqueueCopyImageToBuffer", copy);
    assert!(overrun.starts_with("out-of-bounds: the destination spans 8192 bytes, 4096 past"));

    let map = json!({"image": IMAGE, "origin": [0, 0, 0], "region": [64, 1, 1], "image_row_pitch": 0, "image_slice_pitch": null});
    assert_eq!(on_image(flat, "clEnqueueMapImage", map.clone()), "");
    assert_eq!(
        on_image("CL_MEM_OBJECT_IMAGE1D_ARRAY", "clEnqueueMapImage", map),
        "missing-pitch: `image_slice_pitch` is null"
    );
}

#[test]
fn a_negative_offset_is_shown_as_one() {
    let mut script = prepared("", 0);
    read(&mut script, QUEUE, BUFFER, [4u64.wrapping_neg(), 64]);
    assert!(alarms(&script).concat().contains("the source has the negative offset -4 into"));
}
