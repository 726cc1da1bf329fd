//! Budgets on recordings that hold only a part of what the program did.

use super::*;
use gputrace_apis::Api;
use gputrace_formats::Filter;

const NO_SYNC: &str = "function = 'cudaDeviceSynchronize'\ncount = 0";

fn gate(mut script: Script, narrow: impl Fn(&mut Filter), budget: &str) -> Outcome {
    let project = Project(Scratch::new());
    narrow(&mut script.run.filter);
    project.write("new.gtrace", script.bytes());
    project.write("gputrace.toml", format!("[[gate.budget]]\n{budget}"));
    project.run("gate new.gtrace")
}

fn excluding(pattern: &str, budget: &str) -> Outcome {
    gate(usual(), |filter| filter.exclude = vec![pattern.into()], budget)
}

#[test]
fn a_filter_that_could_hide_a_violation_is_named() {
    for (pattern, budget) in [
        ("cudaDeviceSynchronize", NO_SYNC),
        ("cudaMemcpyAsync", "function = 'cudaMemcpy*'\np99 = '1s'"),
        ("clEnqueueWrite*", "bytes-copied = '1 GB'"),
        ("cudaMemset", "synchronizations = 100"),
        ("cudaMallocAsync", "allocations = 100"),
        ("clCreateBuffer", "peak-memory = '1 GB'"),
        ("cuLaunchKernel", "kernel = 'scale'\ncount = 100"),
    ] {
        assert_refused(excluding(pattern, budget), &format!("`--exclude {pattern}` leaves out"));
        excluding("cudaGetDevice", budget).success();
    }
    assert_refused(excluding("cudaGetDevice", "failed-calls = 0"), "--exclude cudaGetDevice");
    let only_copies = |filter: &mut Filter| filter.include = vec!["cudaMemcpy*".into()];
    assert_refused(gate(usual(), only_copies, NO_SYNC), "`--include cudaMemcpy*`");
    assert_refused(gate(usual(), |it| it.apis = vec![Api::OpenCl], NO_SYNC), "`--api opencl`");
    excluding("cudaMemcpyAsync", "bytes-copied = '1 kB'").exits(1);
}

#[test]
fn a_window_is_judged_as_one_if_it_holds_work() {
    let window = |filter: &mut Filter| filter.duration_ns = Some(1_000_000_000);
    let passed = gate(usual(), window, NO_SYNC).success();
    assert!(passed.stdout.contains("passed, judging only the window that --duration"), "{passed}");
    let absent = "function = 'cudaMemset'\ncount = 5";
    assert_refused(gate(usual(), window, absent), "only the window of --duration");
    for budget in [NO_SYNC, "bytes-copied = '1 kB'"] {
        let mut setting_up = Script::new();
        setting_up.call("cudaMalloc", json!({"devPtr": 0x10_0000, "size": 4096}));
        assert_refused(gate(setting_up, window, budget), "--duration holds no work");
    }
}

#[test]
fn kernels_are_counted_without_the_devices_timeline() {
    let launches = |others: &[&str], limit: &str| {
        let mut script = Script::new();
        for _ in 0..3 {
            script.call("cudaLaunchKernel", json!({})).kernel("blur");
        }
        for name in others {
            script.call(name, json!({}));
        }
        gate(script, |_| {}, &format!("kernel = 'blur'\n{limit}"))
    };
    launches(&[], "count = 3").success();
    launches(&[], "count = 2").exits(1);
    assert_refused(launches(&[], "p50 = '1s'"), "record with --device");
    assert_refused(launches(&["cudaGraphLaunch"], "count = 3"), "a graph show only with --device");
}
