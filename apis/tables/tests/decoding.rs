//! Payloads of real functions, laid out as the hook writes them, decoded with the real tables.

mod common;

use gputrace_apis::payload::Blob;
use gputrace_apis::{Value, decode};
use serde_json::json;

const ANY: [u16; 3] = [0; 3];
const CUDA_11: [u16; 3] = [11, 8, 0];
const UNREAD: &[u64] = &[Blob::UNREAD.0];

fn pair(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// A blob of `bytes` bytes that starts with `words`; the rest is zero.
fn blob(bytes: usize, words: &[u64]) -> Vec<u64> {
    let mut blob = [&[Blob::read(bytes, false).0], words].concat();
    blob.resize(1 + bytes.div_ceil(8), 0);
    blob
}

#[track_caller]
fn text(name: &str, release: [u16; 3], payload: &[&[u64]]) -> String {
    let (catalog, function) = common::define(name, release);
    let call = decode(&catalog, &function, &payload.concat(), true);
    format!("({}) = {}", call.args, call.result)
}

#[track_caller]
fn args(name: &str, release: [u16; 3], payload: &[&[u64]]) -> serde_json::Value {
    let (catalog, function) = common::define(name, release);
    serde_json::to_value(decode(&catalog, &function, &payload.concat(), true).args).unwrap()
}

#[test]
fn a_bound_texture_has_its_offset_format_and_reference() {
    let desc = blob(20, &[32, 0, 2]);
    let payload =
        [&[0x10, 0x20, 0x70c, 0x30, 64, 0], &*blob(8, &[12]), &blob(124, &[pair(0, 1)]), &desc];
    let bound = args("cudaBindTexture", CUDA_11, &payload);
    assert_eq!((&bound["offset"], &bound["devPtr"]), (&json!(12), &json!("0x70c")));
    assert_eq!(
        bound["desc"],
        json!({"x": 32, "y": 0, "z": 0, "w": 0, "f": "cudaChannelFormatKindFloat"})
    );
    assert_eq!(bound["texref"]["address"], "0x20");
    assert_eq!(bound["texref"]["filterMode"], "cudaFilterModeLinear");
    assert_eq!(text("cudaUnbindTexture", CUDA_11, &[&[0x20, 0]]), "(texref=0x20) = cudaSuccess");
}

#[test]
fn a_failed_call_has_no_outputs() {
    let payload = [&[0x10, 0x20, 19], UNREAD];
    assert_eq!(
        args("cudaGetTextureAlignmentOffset", CUDA_11, &payload),
        json!({"offset": null, "texref": "0x20"})
    );
}

#[test]
fn a_returned_struct_is_decoded() {
    assert_eq!(
        text("cudaCreateChannelDesc", CUDA_11, &[&[8, 8, 0, 0, 1, 0], &[pair(8, 8), 0, 1]]),
        "(x=8, y=8, z=0, w=0, f=cudaChannelFormatKindUnsigned) = {x=8, y=8, z=0, w=0, f=cudaChannelFormatKindUnsigned}"
    );
    assert_eq!(
        text("nppGetLibVersion", [12, 4, 1], &[&[0, 0x10], &blob(12, &[pair(12, 4), 1])]),
        "() = {major=12, minor=4, build=1}"
    );
}

#[test]
fn a_union_shows_the_member_in_use() {
    let linear = blob(64, &[2, 0x700, 32, 0, 2, 4096]);
    let created = args(
        "cudaCreateTextureObject",
        [12, 4, 0],
        &[&[1, 2, 0, 0, 0], &blob(8, &[5]), &linear, UNREAD, UNREAD],
    );
    assert_eq!(created["pTexObject"], "0x5");
    assert_eq!(created["pResDesc"]["res"]["linear"]["sizeInBytes"], 4096);
    assert_eq!(created["pTexDesc"], json!(null));

    assert_eq!(
        text(
            "cuStreamSetAttribute",
            ANY,
            &[&[0x10, 8, 0x20, 0], &blob(64, &[pair(-1i32 as u32, 9)])]
        ),
        "(hStream=0x10, attr=CU_LAUNCH_ATTRIBUTE_PRIORITY, value={priority=-1}) = CUDA_SUCCESS"
    );
}

#[test]
fn attributes_have_every_field_but_the_filler() {
    let attr = blob(144, &[0, 0, 0, pair(1024, 16), pair(75, 90)]);
    let attr = &args("cudaFuncGetAttributes", [12, 9, 0], &[&[0x10, 0x20, 0], &attr])["attr"];
    assert_eq!([&attr["numRegs"], &attr["ptxVersion"], &attr["binaryVersion"]], [16, 75, 90]);
    assert_eq!(attr.get("reserved"), None);

    let payload = [&[0x10, 0, 0], &*blob(1032, &[])];
    let device = args("cudaGetDeviceProperties_v2", [12, 9, 0], &payload);
    assert_eq!(device["prop"]["reservedSharedMemPerBlock"], 0);
}

#[test]
fn or_c_has_its_constant_length_and_stream_context() {
    let context = [0x50, pair(1, 132), pair(2048, 1024), 49152, pair(9, 0), 1];
    let call = args("nppsOrC_16u_I_Ctx", [13, 0, 1], &[&[0xff00, 0x700, 1 << 33], &context, &[0]]);
    assert_eq!((&call["nValue"], &call["nLength"]), (&json!(0xff00), &json!(1u64 << 33)));
    assert_eq!(call["nppStreamCtx"]["hStream"], "0x50");
    assert_eq!(call["nppStreamCtx"]["nMultiProcessorCount"], 132);
}

#[test]
fn an_image_map_is_complete() {
    let passed = [0x10, 0x20, 1, 3, 1, 1, 1, 0, 2, 1, 1, 0];
    let payload = [
        &passed[..],
        &[0, 0x7000],
        &blob(24, &[1, 2, 0]),
        &blob(24, &[4, 4, 1]),
        &blob(8, &[64]),
        UNREAD,
        &blob(16, &[0xa, 0xb]),
        &blob(8, &[0xc]),
    ];
    assert_eq!(
        text("clEnqueueMapImage", ANY, &payload),
        "(command_queue=0x10, image=0x20, blocking_map=CL_TRUE, map_flags=CL_MAP_READ|CL_MAP_WRITE, \
         origin=[1, 2, 0], region=[4, 4, 1], image_row_pitch=64, image_slice_pitch=NULL, \
         num_events_in_wait_list=2, event_wait_list=[0xa, 0xb], event=0xc, errcode_ret=CL_SUCCESS) = 0x7000"
    );
}

#[test]
fn an_answer_has_the_type_of_its_query() {
    let answer = |query, bytes, words: &[u64]| {
        args(
            "clGetDeviceInfo",
            ANY,
            &[&[1, query, 64, 1, 0, 0], &blob(bytes, words), UNREAD],
        )["param_value"]
            .take()
    };
    assert_eq!(answer(0x102b, 4, &[u64::from_le_bytes(*b"cpu\0\0\0\0\0")]), "cpu");
    assert_eq!(answer(0x1000, 8, &[4]), "CL_DEVICE_TYPE_GPU");
    assert_eq!(answer(0x1005, 24, &[8, 8, 1]), json!([8, 8, 1]));
    assert_eq!(answer(0x7777, 4, &[9]), 9);
}

#[test]
fn statuses_of_extensions_have_names() {
    let (catalog, list) = common::define("clGetPlatformIDs", ANY);
    assert_eq!(list.status_name(&catalog, -1001), Some("CL_PLATFORM_NOT_FOUND_KHR"));
}

#[test]
fn properties_show_their_keys() {
    assert_eq!(
        text(
            "clCreateCommandQueueWithProperties",
            ANY,
            &[&[1, 2, 3, 0], &[u64::from(-33i32 as u32), 0], &blob(16, &[0x1093, 2])]
        ),
        "(context=0x1, device=0x2, properties=[{key=CL_QUEUE_PROPERTIES, value=CL_QUEUE_PROFILING_ENABLE}], \
         errcode_ret=CL_INVALID_DEVICE) = NULL"
    );
}

#[test]
fn a_call_that_never_returned_shows_what_was_passed() {
    let (catalog, function) = common::define("cudaMalloc", CUDA_11);
    let call = decode(&catalog, &function, &[0x10, 64], false);
    assert_eq!(call.args.to_string(), "devPtr=0x10, size=64");
    assert_eq!(call.result, Value::Absent);
    assert_eq!(function.status_code(&catalog, &[0x10, 64]), None);
}

#[test]
fn warnings_and_not_ready_are_no_failures() {
    let (catalog, query) = common::define("cudaStreamQuery", CUDA_11);
    assert_eq!(query.status_code(&catalog, &[0, 600]), Some(600));
    assert_eq!(query.status_name(&catalog, 600), Some("cudaErrorNotReady"));
    assert_eq!([0, 600, 700].map(|code| query.is_failure(code)), [false, false, true]);

    let (catalog, or) = common::define("nppiOrC_8u_C1R", CUDA_11);
    assert_eq!(or.status_name(&catalog, -14), Some("NPP_STEP_ERROR"));
    assert_eq!([0, 1, -14].map(|code| or.is_failure(code)), [false, false, true]);
}
