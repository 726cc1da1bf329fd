//! Written event lists for the corners of CUDA's ordering.

use gputrace_formats::{Fact, Kernel, KernelParam};
use gputrace_script::{Script, json};

use crate::events::{A, B, HOST, assert_rules, fill, two_streams};

#[test]
fn a_context_records_and_waits_for_events() {
    let with = |record: Option<&str>, wait: Option<&str>| {
        let mut script = two_streams();
        fill(&mut script, A, 4096, 16);
        match record {
            Some(name) => script.call(name, json!({"hEvent": 64})),
            None => script.call("cudaEventRecord", json!({"event": 64, "stream": 16})),
        };
        match wait {
            Some(name) => script.call(name, json!({"hEvent": 64})),
            None => script.call("cudaStreamWaitEvent", json!({"event": 64, "stream": 32})),
        };
        fill(&mut script, A, 4096, 32);
        script
    };
    assert_rules(&with(Some("cuCtxRecordEvent"), None), &[]);
    assert_rules(&with(None, Some("cuGreenCtxWaitEvent")), &[]);
    let mut later = with(Some("cuGreenCtxRecordEvent"), None);
    fill(&mut later, A, 4096, 16);
    assert_rules(&later, &["unordered-access"]);
}

#[test]
fn parts_of_an_array_may_go_through_different_streams() {
    for (first_width, expected) in [(512, &[][..]), (1024, &["unordered-access"])] {
        let mut script = two_streams();
        let array = json!({"array": B, "desc": {"x": 8}, "width": 1024, "height": 4});
        script.call("cudaMallocArray", array);
        for (left, width, stream) in [(0, first_width, 16), (512, 512, 32)] {
            let copy = json!({"dst": B, "wOffset": left, "src": A, "spitch": 1024, "width": width,
                "height": 4, "kind": "cudaMemcpyDeviceToDevice", "stream": stream});
            script.call("cudaMemcpy2DToArrayAsync", copy);
        }
        assert_rules(&script, expected);
    }
}

#[test]
fn a_synchronous_fill_waits_only_on_pinned_memory() {
    for (address, expected) in [(HOST, &[][..]), (A, &["unordered-access"])] {
        let mut script = two_streams();
        script.call("cudaMallocHost", json!({"ptr": HOST, "size": 4096}));
        script.call("cudaMemset", json!({"devPtr": address, "count": 4096}));
        fill(&mut script, address, 4096, 16);
        assert_rules(&script, expected);
    }
}

#[test]
fn a_kernel_without_a_signature_is_not_taken_to_write() {
    for (name, expected) in [("scale", &[][..]), ("scale(float*)", &["unordered-access"])] {
        let mut script = two_streams();
        script.call("cudaLaunchKernel", json!({"stream": 16})).kernel(name).arguments(&[A]);
        script.call("cudaMemcpyAsync", json!({"dst": HOST, "src": A, "count": 4096, "kind": "cudaMemcpyDeviceToHost", "stream": 32}));
        assert_rules(&script, expected);
    }
}

#[test]
fn a_smaller_block_is_a_retry_only_at_the_same_place() {
    for (line, expected) in [(1, &[][..]), (2, &["launch-limit"])] {
        let mut script = Script::new();
        let attributes = vec![("max_threads_per_block".into(), 1024)];
        let params = Vec::<KernelParam>::new();
        script.fact(Fact::Kernel(Kernel { id: 1, name: "scale".into(), attributes, params }));
        for (threads, status, line) in [(2048, 9, 1), (1024, 0, line)] {
            let size = |x| json!({"x": x, "y": 1, "z": 1});
            let launch = json!({"gridDim": size(1), "blockDim": size(threads)});
            script
                .call("cudaLaunchKernel", launch)
                .kernel("scale")
                .status(status)
                .line("app.cu", line);
        }
        assert_rules(&script, expected);
    }
}
