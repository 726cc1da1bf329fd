//! Traces that `gpu/check.py` recorded on an H100 still say what their programs did.

use crate::assert_says;
use crate::support::{Trace, repo_path};
use serde_json::{Value, json};

fn fixture(name: &str) -> Trace {
    let trace = Trace::new(repo_path(format!("tests/fixtures/gpu/{name}.gtrace")));
    assert!(trace.report().complete);
    trace
}

fn device_work(trace: &Trace) -> Vec<Value> {
    let lines = trace.read("dump", &["--track", "device", "--format", "jsonl"]);
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn texture_references() {
    let trace = fixture("texture-references");
    let [refused, bound] = &trace.calls_to("cudaBindTexture")[..] else { panic!("not two") };
    assert_eq!(refused.result, "cudaErrorInvalidValue");
    assert_eq!(bound.args["offset"], 12);
    let one_float = json!({"x": 32, "y": 0, "z": 0, "w": 0, "f": "cudaChannelFormatKindFloat"});
    assert_eq!(bound.args["desc"], one_float);
    assert_eq!(trace.only_call("cudaGetChannelDesc").args["desc"], one_float);
    assert_eq!(trace.only_call("cudaRuntimeGetVersion").args["runtimeVersion"], 11080);
    assert_eq!(trace.only_call("cudaFuncGetAttributes").args["attr"]["binaryVersion"], 90);
}

#[test]
fn npp_11_and_13() {
    for (name, version) in [("npp-11", "11.8.0"), ("npp", "13.0.1")] {
        let trace = fixture(name);
        assert!(trace.report().versions.iter().any(|row| row.version == version), "{name}");
        let call = trace.only_call("nppsOrC_32u_Ctx");
        assert_eq!(call.args["nValue"], 0x9000_0000u32);
        assert_eq!(call.args["nLength"], 1000);
        assert_eq!(call.args["nppStreamCtx"]["nMultiProcessorCount"], 132);
    }
}

#[test]
fn an_image_map_on_nvidias_opencl() {
    let trace = fixture("opencl-map");
    let map = trace.only_call("clEnqueueMapImage");
    assert_eq!(map.args["origin"], json!([4, 2, 0]));
    assert_eq!(map.args["image_row_pitch"], 400);
    assert_eq!(trace.calls_to("clEnqueueUnmapMemObject")[0].args["mapped_ptr"], map.result);
}

#[test]
fn a_stripped_program_shows_its_launches_as_driver_calls() {
    let (whole, stripped) = (fixture("default").report(), fixture("stripped"));
    assert!(whole.count("cudaLaunchKernel") > 0);
    assert_eq!(stripped.report().count("cuLaunchKernel"), whole.count("cudaLaunchKernel"));
    assert_says(&stripped.read("report", &[]), "-cudart shared");
}

#[test]
fn kernels_on_three_streams() {
    let report = fixture("device-streams").report().json;
    let kernel = &report["kernels"][0];
    assert_eq!(kernel["name"], "void work::spin<1>(char*, int)");
    assert_eq!(kernel["count"], 60);
    // It spins for 300 microseconds.
    assert!((300_000..306_000).contains(&kernel["p50_ns"].as_u64().unwrap()), "{kernel}");
    assert_eq!(report["streams"].as_array().unwrap().len(), 3);
}

#[test]
fn a_graphs_work_belongs_to_its_launch() {
    let trace = fixture("device-graph");
    let (launches, work) = (trace.calls_to("cudaGraphLaunch"), device_work(&trace));
    assert_eq!(work.len(), 4 * launches.len());
    assert!(!launches.is_empty());
    for launch in launches {
        let its = work.iter().filter(|one| one["call_start_ns"] == launch.start_ns);
        assert_eq!(its.filter(|one| one["start_ns"].as_u64() >= Some(launch.start_ns)).count(), 4);
    }
}

#[test]
fn a_baseline_of_version_1_still_judges() {
    let baseline = repo_path("tests/fixtures/gpu/device-streams.baseline.json");
    let options = ["--format", "json", "--baseline", baseline.to_str().unwrap()];
    let gate: Value =
        serde_json::from_str(&fixture("device-streams").read("gate", &options)).unwrap();
    assert_eq!(gate["decision"], "pass");
    assert!(gate["verdicts"].as_array().unwrap().iter().any(|it| it["name"] == "cudaLaunchKernel"));
}
