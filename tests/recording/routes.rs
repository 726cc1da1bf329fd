//! Every way from a program to a function is seen, or reported as not seen.

use crate::assert_says;
use crate::support::{Cmd, Counts, Cuda, Scratch, Traced, counts, tool};
use serde_json::json;

const VERSION: &str = "cudaRuntimeGetVersion";

#[track_caller]
fn same_output_traced(command: &Cmd) -> Traced {
    let (plain, traced) = (command.run().success(), command.traced().success());
    assert_eq!(traced.outcome.stdout, plain.stdout);
    traced
}

fn runtime_calls(traced: &Traced) -> Counts {
    let mut counts = traced.trace.counts();
    counts.retain(|name, _| name.starts_with("cuda"));
    counts
}

/// The calls of `runtime.c`.
#[track_caller]
fn check_runtime(command: &Cmd, cuda: Cuda, synchronize: &str) {
    let traced = same_output_traced(command);
    let expected = [VERSION, "cudaCreateChannelDesc", synchronize, "cudaGetLastError"];
    let expected = counts(expected.map(|name| (name, 1)));
    assert_eq!(runtime_calls(&traced), expected, "{}", traced.outcome);
    assert_eq!(
        traced.trace.only_call("cudaCreateChannelDesc").result,
        json!({"x": 8, "y": 16, "z": 0, "w": 0, "f": "cudaChannelFormatKindFloat"})
    );
    let versions = traced.trace.report().versions;
    let runtime = versions.iter().find(|found| found.api == "cudart").unwrap();
    assert!(runtime.version.starts_with(&format!("{}.", cuda.major())));
}

fn runtime_flags(cuda: Cuda, library: &str, more: &[&str]) -> Vec<String> {
    let more = more.iter().map(|flag| flag.to_string());
    cuda.flags(&[library]).into_iter().chain(more).collect()
}

#[test]
fn linked() {
    let scratch = Scratch::new();
    for cuda in Cuda::ALL {
        let program = scratch.compile("runtime.c", cuda.flags(&["cudart"]));
        check_runtime(&scratch.command(program), cuda, "cudaStreamSynchronize");
    }
}

#[test]
fn static_runtime() {
    let scratch = Scratch::new();
    for cuda in [Cuda::V12, Cuda::V13] {
        for more in [
            &["-pie"][..],
            &["-no-pie"],
            &["-Wl,--gc-sections"],
            &["-no-pie", "-Wl,--gc-sections,--hash-style=sysv"],
        ] {
            let program = scratch.compile("runtime.c", runtime_flags(cuda, "cudart_static", more));
            check_runtime(&scratch.command(program), cuda, "cudaStreamSynchronize");
        }
    }
}

#[test]
fn static_runtime_started_through_the_loader() {
    let scratch = Scratch::new();
    let program = scratch.compile("runtime.c", Cuda::V13.flags(&["cudart_static"]));
    let command = scratch.command("/lib64/ld-linux-x86-64.so.2").arg(program);
    check_runtime(&command, Cuda::V13, "cudaStreamSynchronize");
}

#[test]
fn static_runtime_inside_a_shared_library() {
    let scratch = Scratch::new();
    let loads = scratch.compile("loads.c", ["-ldl"]);
    for cuda in [Cuda::V12, Cuda::V13] {
        let flags = runtime_flags(cuda, "cudart_static", &["-shared", "-fPIC"]);
        let library = scratch.compile("runtime.c", flags);
        let command = scratch.command(&loads).args(["now", "main"]).arg(library);
        check_runtime(&command, cuda, "cudaStreamSynchronize");
    }
}

#[test]
fn per_thread_default_stream() {
    let scratch = Scratch::new();
    for library in ["cudart", "cudart_static"] {
        let flags = runtime_flags(Cuda::V13, library, &["-DCUDA_API_PER_THREAD_DEFAULT_STREAM"]);
        let command = scratch.command(scratch.compile("runtime.c", flags));
        check_runtime(&command, Cuda::V13, "cudaStreamSynchronize_ptsz");
    }
}

#[test]
fn a_stripped_static_runtime_is_explained() {
    let scratch = Scratch::new();
    let flags = runtime_flags(Cuda::V13, "cudart_static", &["-s"]);
    let traced = same_output_traced(&scratch.command(scratch.compile("runtime.c", flags)));
    assert_eq!(runtime_calls(&traced), Counts::new());
    assert_says(&traced.outcome.stderr, "its symbols are stripped");
}

#[test]
fn three_versions_loaded_in_every_way() {
    let scratch = Scratch::new();
    let loads = scratch.command(scratch.compile("loads.c", ["-ldl"]));
    let libraries = Cuda::ALL.map(|cuda| cuda.library("cudart"));
    for how in ["lazy", "now", "global", "deepbind", "nodelete", "dlmopen"] {
        let command = loads.clone().args([how, VERSION]).args(&libraries);
        let trace = command.traced().success().trace;
        assert_eq!(trace.report().count(VERSION), 3, "{how}");
        let versions = trace.report().versions.into_iter();
        let runtimes = versions.filter(|found| found.api == "cudart");
        let runtimes: Vec<_> = runtimes.map(|found| found.version).collect();
        assert_eq!(runtimes, ["11.8", "12.9", "13.0"], "{how}");
    }
}

#[test]
fn unloaded_and_loaded_again() {
    let scratch = Scratch::new();
    let libraries = [Cuda::V12, Cuda::V12, Cuda::V13, Cuda::V12].map(|cuda| cuda.library("cudart"));
    let loads = scratch.command(scratch.compile("loads.c", ["-ldl"]));
    let traced = loads.args(["unload", VERSION]).args(libraries).traced();
    assert_eq!(runtime_calls(&traced.success()), counts([(VERSION, 4)]));
}

#[test]
fn ctypes() {
    let scratch = Scratch::new();
    let script = "import ctypes, sys; ctypes.CDLL(sys.argv[1]).cudaSetDevice(77)";
    let python = scratch.command(tool("/usr/bin/python3"));
    let command = python.args(["-c", script]).arg(Cuda::V12.library("cudart"));
    let call = command.traced().success().trace.only_call("cudaSetDevice");
    assert_eq!(call.args, json!({"device": 77}));
}

#[test]
fn npp() {
    let scratch = Scratch::new();
    for cuda in [Cuda::V11, Cuda::V13] {
        let program = scratch.compile("npp_or.c", cuda.flags(&["npps", "nppial", "nppc"]));
        let trace = same_output_traced(&scratch.command(program)).trace;
        assert_eq!(trace.only_call("nppGetLibVersion").result["major"], cuda.major());
        let signal = trace.only_call("nppsOrC_16u_I_Ctx").args;
        assert_eq!((&signal["nValue"], &signal["nLength"]), (&json!(0xbeef), &json!(1000)));
        assert_eq!(signal["nppStreamCtx"]["nMultiProcessorCount"], 132);
        let image = trace.only_call("nppiOrC_8u_C1IR_Ctx");
        assert_eq!(image.args["oSizeROI"], json!({"width": 48, "height": 32}));
        assert_eq!(image.result, "NPP_NULL_POINTER_ERROR");
    }
}

#[test]
fn opencl_extension_functions() {
    let scratch = Scratch::new();
    let report = scratch.program("extensions.c").traced().success().trace.report();
    assert_eq!(report.count("clIcdGetPlatformIDsKHR"), 2);
    assert_eq!(report.count("clGetExtensionFunctionAddressForPlatform"), 5);
    let reported: Vec<_> = report.untraced.iter().map(|part| &part.functions).collect();
    let called = "clCommandBarrierWithWaitListKHR";
    assert_eq!(reported, [&json!([called, "clSetContentSizeBufferPoCL"]), &json!([called])]);
}

#[test]
fn awkward_entries_are_hooked_or_reported() {
    let hooked = [
        "cuCtxDestroy_v2",
        "cuStreamQuery",
        "cuEventQuery",
        "cuEventSynchronize",
        "cuStreamSynchronize",
        "cuModuleUnload",
        "cuArrayDestroy",
        "cuGraphDestroy",
    ];
    let unpatchable = ["cuLinkDestroy", "cuMemFreeHost", "cuTexRefDestroy"];
    let (unknown, idle) = (["cuNotInAnyRelease"], "cuNeverCalled");
    let scratch = Scratch::new();
    let flags = ["-shared", "-Wl,-soname,libcuda.so.1"];
    scratch.compile_as("libcuda.so.1", "entries_library.c", flags);
    let entries = scratch.command(scratch.compile("entries.c", ["-ldl"]));
    let traced = same_output_traced(&entries.args(hooked).args(unpatchable).args(unknown));
    let report = traced.trace.report();
    assert_eq!(report.counts(), counts(hooked.map(|name| (name, 2))));
    let reported: Vec<_> = report.untraced.iter().map(|part| &part.functions).collect();
    assert_eq!(reported, [&json!([idle, unknown[0]]), &json!(unpatchable), &json!(unknown)]);
    assert_says(&traced.outcome.stderr, unknown[0]);
    assert!(!traced.outcome.stderr.contains(idle));
    assert_says(&traced.trace.read("report", &[]), idle);
}
