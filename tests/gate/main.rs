//! `baseline`, `gate`, `diff` and `calibrate`, as a user runs them.

#[path = "../support/mod.rs"]
mod support;

mod budgets;
mod coverage;
mod outputs;
mod real;
mod refusals;

use gputrace_formats::work::WorkKind;
use gputrace_script::{Script, json};
use serde_json::Value;
use support::{GPUTRACE, Outcome, Scratch};

/// A loop whose times are exact. `extra` adds to each step.
fn steps(copy_ns: u64, extra: impl Fn(&mut Script)) -> Script {
    let mut script = Script::new();
    script
        .call("cudaMalloc", json!({"devPtr": 0x10_0000, "size": 4096}))
        .line("app.cu", 5)
        .took(90_000_000);
    for step in 0..20 {
        let copy = json!({"dst": 0x10_0000, "src": 0x7000, "count": 4096, "kind": "cudaMemcpyHostToDevice"});
        script.range(format!("step {step}")).took(copy_ns + 50_000);
        script.call("cudaMemcpy", copy).line("app.cu", 10).took(copy_ns);
        let size = json!({"x": 1, "y": 1, "z": 1});
        script
            .call("cudaLaunchKernel", json!({"gridDim": size, "blockDim": size}))
            .kernel("void scale<float>(float*)")
            .line("app.cu", 11)
            .took(4000);
        script.work(WorkKind::Kernel).kernel("void scale<float>(float*)").took(30_000);
        extra(&mut script);
    }
    script.call("cudaFree", json!({"devPtr": 0x10_0000})).line("app.cu", 20);
    script
}

fn usual() -> Script {
    steps(40_000, |_| {})
}

/// A folder with `usual.gtrace` and its `baseline.json`.
struct Project(Scratch);

impl Project {
    fn new() -> Project {
        let project = Project(Scratch::new());
        project.write("usual.gtrace", usual().bytes());
        project.run("baseline -o baseline.json usual.gtrace").success();
        project
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.0.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path(name)).unwrap()
    }

    fn run(&self, line: &str) -> Outcome {
        self.0.command(GPUTRACE).args(shlex::split(line).unwrap()).run()
    }

    fn gate(&self, script: &Script, options: &str) -> Outcome {
        self.write("new.gtrace", script.bytes());
        self.run(&format!("gate --baseline baseline.json new.gtrace {options}"))
    }
}

fn verdicts(outcome: &Outcome, wanted: &str) -> Vec<Value> {
    let report: Value = serde_json::from_str(&outcome.stdout).unwrap();
    let all = report["verdicts"].as_array().unwrap().iter();
    all.filter(|verdict| verdict["outcome"] == wanted).cloned().collect()
}

/// The names in the regressions of a gate that wrote JSON.
fn regressed(outcome: &Outcome) -> Vec<String> {
    let name = |verdict: Value| verdict["name"].as_str().unwrap().to_owned();
    verdicts(outcome, "regressed").into_iter().map(name).collect()
}

#[track_caller]
fn assert_refused(outcome: Outcome, cause: &str) {
    assert!(outcome.stderr.contains(cause), "expected {cause:?}: {outcome}");
    outcome.exits(2);
}
