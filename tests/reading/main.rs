//! `report`, `dump` and `export`, as a user runs them.

#[path = "../support/mod.rs"]
mod support;

mod exports;
mod hostile;
mod manners;
mod page;
mod readme;
mod reports;

use gputrace_apis::Api;
use gputrace_formats::work::{RangeKind, WorkKind};
use gputrace_formats::{Device, Fact, Kernel, Named};
use gputrace_script::{Script, json};
use serde_json::Value;
use support::{Cmd, GPUTRACE, Outcome, Scratch, python, repo_path, tool};

const SCALE: &str = "void math::scale<float>(float*)";
const STEPS: u64 = 4;
const STEP_NS: u64 = 1_000_000;

/// One rank of a job. It waits in the collective for as long as the slowest rank computes.
fn rank(number: u32, scale_ns: u64) -> Script {
    let mut script = Script::new();
    (script.run.rank, script.run.host) = (Some(number), format!("node{number}"));
    let attributes = |name: &str, value| vec![(name.to_owned(), value)];
    let (name, limits) = ("Model 9".into(), attributes("multiprocessors", 8));
    script.fact(Fact::Device(Device { api: Api::Cuda, id: 0, name, attributes: limits }));
    let attributes = attributes("registers", 32);
    script.fact(Fact::Kernel(Kernel { id: 1, name: SCALE.into(), attributes, params: Vec::new() }));
    script.fact(Fact::Name { of: Named::Stream, id: 8, name: "network".into() });
    script.call("cudaMalloc", json!({"devPtr": 0x10_0000, "size": 4000})).line("app.cu", 5);
    script.call("cudaMalloc", json!({"devPtr": 0x20_0000, "size": 6000})).line("app.cu", 6);
    for at_ns in (1..=STEPS).map(|step| step * STEP_NS) {
        script.range("step").at(at_ns).took(900_000);
        let copy = json!({"dst": 0x10_0000, "src": 0x7000, "count": 4000, "kind": "cudaMemcpyHostToDevice"});
        script.call("cudaMemcpy", copy).line("app.cu", 10).at(at_ns + 1000).took(9000);
        script.work(WorkKind::HostToDevice).on(0, 7).bytes(4000).at(at_ns + 5000).took(2000);
        launch(&mut script, SCALE, 11);
        script.work(WorkKind::Kernel).kernel(SCALE).on(0, 7).at(at_ns + 20_000).took(scale_ns);
        launch(&mut script, "ncclAllReduce", 12);
        let work = script.work(WorkKind::Kernel).kernel("ncclAllReduce").on(0, 8);
        work.at(at_ns + 20_000 + scale_ns).took(800_000 - scale_ns);
        script.call("cudaDeviceSynchronize", json!({})).line("app.cu", 13).took(820_000);
    }
    script.range_of(RangeKind::Mark, "done");
    script.call("cudaFree", json!({"devPtr": 0x10_0000})).line("app.cu", 20);
    script.call("cudaFree", json!({"devPtr": 0x10_0000})).line("app.cu", 21).thread(101).status(1);
    script
}

/// As nvcc compiles `<<<>>>`: the call is made from a header's code.
fn launch(script: &mut Script, kernel: &str, line: u32) {
    let size = json!({"x": 1, "y": 1, "z": 1});
    let call = script.call("cudaLaunchKernel", json!({"gridDim": size, "blockDim": size}));
    call.frame("helper", "/cuda/crt/device_functions.h", 9).line("app.cu", line);
    call.kernel(kernel).took(4000);
}

/// A folder with `0.gtrace`, `1.gtrace` and so on.
struct Traces(Scratch);

impl Traces {
    fn of(scripts: impl IntoIterator<Item = Script>) -> Traces {
        let scratch = Scratch::new();
        for (number, script) in scripts.into_iter().enumerate() {
            std::fs::write(scratch.path(format!("{number}.gtrace")), script.bytes()).unwrap();
        }
        Traces(scratch)
    }

    /// Three ranks with the same pid, of which the second lags.
    fn job() -> Traces {
        Traces::of([rank(0, 100_000), rank(1, 700_000), rank(2, 100_000)])
    }

    fn command(&self, line: &str) -> Cmd {
        self.0.command(GPUTRACE).args(shlex::split(line).unwrap())
    }

    #[track_caller]
    fn run(&self, line: &str) -> Outcome {
        self.command(line).run().success()
    }

    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --format json")).stdout).unwrap()
    }

    /// What one of the scripts beside this file prints.
    fn read_with(&self, script: &str, argument: &str) -> Value {
        let script = repo_path("tests/reading").join(script);
        let read = self.0.command(python()).arg(script).arg(argument).run().success();
        serde_json::from_str(&read.stdout).unwrap()
    }

    /// The same reading of both timeline formats, which must agree.
    fn timeline(&self, traces: &str) -> Value {
        self.run(&format!("export {traces} --format perfetto -o out.pftrace"));
        self.run(&format!("export {traces} --format chrome -o out.json"));
        let timeline = self.read_with("timeline.py", "out.pftrace");
        assert_eq!(timeline, self.read_with("timeline.py", "out.json"));
        timeline
    }

    fn sql(&self, query: &str) -> Value {
        self.read_with("sql.py", query)
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

fn named<'v>(list: &'v Value, name: &str) -> Vec<&'v Value> {
    items(list).iter().filter(|item| item["name"] == name).collect()
}
