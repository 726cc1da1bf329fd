//! Written event lists for NPP's pointers, steps and scratch buffers.

use gputrace_apis::Release;
use gputrace_script::{Script, json};
use serde_json::Value;

use crate::events::{A, B, HOST, alarms, assert_rules, malloc};

/// 4096 bytes at `A`, and plenty at `B`.
fn allocated() -> Script {
    let mut script = Script::new();
    malloc(&mut script, A, 4096);
    malloc(&mut script, B, 1 << 20);
    script
}

fn after(name: &str, args: Value) -> Script {
    let mut script = allocated();
    script.call(name, args);
    script
}

fn size(width: u64, height: u64) -> Value {
    json!({"width": width, "height": height})
}

#[test]
fn steps_are_judged_by_their_own_image() {
    let copy = |name, step| {
        let args = json!({"pSrc": B, "nSrcStep": step, "pDst": B, "nDstStep": 64, "oSizeROI": size(16, 16)});
        alarms(&after(name, args)).concat()
    };
    assert_eq!(copy("nppiCopy_32f_C1R", 68), "");
    assert!(copy("nppiCopy_32f_C1R", 66).starts_with("npp-misaligned: the step of `pSrc` is 66"));
    assert!(copy("nppiCopy_8u_AC4R", 16).contains("takes 64 bytes, so it seems to count pixels"));
    assert!(copy("nppiCopy_8u_AC4R", 48).contains("takes 64 bytes;"));
    for (step, expected) in [(40, &[][..]), (10, &["npp-step"])] {
        let args = json!({"pSrc": B, "nSrcStep": 10, "pDst": A, "nDstStep": step, "oSrcROI": size(10, 40)});
        assert_rules(&after("nppiTranspose_8u_C1R", args), expected);
    }
}

#[test]
fn packed_and_partial_pixels_fit_their_allocation() {
    let calls = [
        (
            "nppiCopy_32f_C2C1R_Ctx",
            json!({"pSrc": A + 4, "nSrcStep": 256, "pDst": B, "nDstStep": 128}),
        ),
        (
            "nppiRGB_8u_ToUYVY_8u_C3C3R_Ctx",
            json!({"pSrc": B, "nSrcStep": 96, "pDst": A + 3072, "nDstStep": 64}),
        ),
        (
            "nppiP010ToRGB_16u_P2C3R_Ctx",
            json!({"pSrc": [A, A + 3584], "nSrcStep": 64, "pDst": B, "nDstStep": 192}),
        ),
    ];
    for (name, mut args) in calls {
        let mut script = allocated();
        script.release = Some(Release { major: 13, minor: 2, build: 0 });
        args["oSizeROI"] = size(32, 16);
        args["nppStreamCtx"] = json!({"nMultiProcessorCount": 132, "nMaxThreadsPerMultiProcessor": 2048,
            "nMaxThreadsPerBlock": 1024, "nCudaDevAttrComputeCapabilityMajor": 9});
        script.call(name, args);
        assert_rules(&script, &[]);
    }
}

#[test]
fn a_filter_needs_its_kernel_and_a_statistic_its_scratch() {
    for (pointer, expected) in [(A, &[][..]), (0, &["npp-null-pointer"])] {
        let filter = json!({"pSrc": B, "nSrcStep": 64, "pDst": B, "nDstStep": 64, "oSizeROI": size(16, 16), "pKernel": pointer});
        assert_rules(&after("nppiFilter_32f_C1R", filter), expected);
        let sum = json!({"pSrc": B, "nLength": 16, "pSum": B, "pDeviceBuffer": pointer});
        assert_rules(&after("nppsSum_32f", sum), expected);
    }
}

#[test]
fn scratch_is_compared_with_the_least_answer() {
    let filters = [
        ("nppiFilterMedianGetBufferSize_8u_C1R", "nBufferSize", "nppiFilterMedian_8u_C1R"),
        ("nppiMorphGetBufferSize_8u_C1R", "hpBufferSize", "nppiMorphOpenBorder_8u_C1R"),
    ];
    let cases: [(&[u64], u64, &[&str]); 5] = [
        (&[4096, 9000], A, &[]),
        (&[9000, 4097], A, &["npp-scratch"]),
        (&[], 0, &[]),
        (&[0], 0, &[]),
        (&[64], 0, &["npp-null-pointer"]),
    ];
    for (query, output, filter) in filters {
        for (answers, scratch, expected) in cases {
            let mut script = allocated();
            for bytes in answers {
                script.call(query, json!({"oSizeROI": size(16, 16), output: bytes}));
            }
            let args = json!({"pSrc": B, "nSrcStep": 16, "pDst": B, "nDstStep": 16, "oSizeROI": size(16, 16), "pBuffer": scratch});
            script.call(filter, args);
            assert_rules(&script, expected);
        }
    }
}

#[test]
fn memory_may_outlive_another_context() {
    for (pointer, expected) in [(A + 64, &[][..]), (HOST, &["npp-host-pointer"])] {
        let mut script = after("cuCtxDestroy_v2", json!({}));
        script.call("nppsOrC_8u_I", json!({"pSrcDst": pointer, "nLength": 64}));
        assert_rules(&script, expected);
    }
}

#[test]
fn memory_that_the_device_is_seen_to_reach_is_not_the_hosts() {
    let frames = |statuses: &[i32]| {
        let mut script = Script::new();
        for status in statuses {
            script.call("nppsOrC_8u_I", json!({"pSrcDst": A, "nLength": 64})).line("app.cu", 1);
            script.call("cudaDeviceSynchronize", json!({})).status(*status);
        }
        script.call("cudaDeviceReset", json!({}));
        script
    };
    assert_rules(&frames(&[0]), &[]);
    assert_rules(&frames(&[0, 0, 0]), &[]);
    assert_rules(&frames(&[700]), &["npp-host-pointer", "device-fault"]);
}
