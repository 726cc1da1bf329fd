//! The gate's error rates on simulated noise, and what it makes of one run.

use gputrace_analyzer::compare::{
    Calibration, Comparison, Decision, Design, Kind, Measure, Method, Outcome, Policy, Profile,
    Round, Statistic, WarmUp,
};
use gputrace_analyzer::{Member, TraceSet};
use gputrace_script::{Script, json};

fn profile(script: &Script, warm_up: WarmUp) -> Profile {
    TraceSet::new(vec![Member::new("run".into(), script.trace(), false)]).profile(warm_up)
}

fn of_calls(calls: impl IntoIterator<Item = (&'static str, u32, u64)>, warm_up: WarmUp) -> Profile {
    let mut script = Script::new();
    script.chunk_spans = 7;
    for (name, line, duration_ns) in calls {
        script.call(name, json!({})).line("app.cu", line).took(duration_ns);
    }
    profile(&script, warm_up)
}

fn latency(profile: &Profile, name: &str, statistic: Statistic) -> u64 {
    profile.get(Kind::Function, name).unwrap().values(Measure::Latency(statistic))[0]
}

const FUNCTIONS: [&str; 6] = [
    "cudaMemcpy",
    "cudaDeviceSynchronize",
    "cudaMemset",
    "cudaGetDevice",
    "cudaGetLastError",
    "cudaSetDevice",
];

/// Each run and each function in it has a speed of its own; one run in twenty is far slower.
fn rounds(count: usize) -> Vec<Round> {
    let calls =
        (0..20).flat_map(|_| FUNCTIONS.into_iter().zip([200_000, 100_000, 30_000, 900, 300, 300]));
    let steady = of_calls(calls.map(|(name, ns)| (name, 1, ns)), WarmUp::default());
    let mut random = fastrand::Rng::with_seed(7);
    let mut run = |slowdown: f64| {
        let disturbance = if random.u8(..20) == 0 { 1.4 } else { 1.0 };
        let mut noise = || (0.06 * ((0..3).map(|_| random.f64()).sum::<f64>() - 1.5)).exp();
        let (mut run, speed) = (steady.clone(), disturbance * noise());
        for (name, series) in run.measured.get_mut(&Kind::Function).unwrap() {
            let factor = speed * noise() * if name == FUNCTIONS[1] { slowdown } else { 1.0 };
            series.latency_ns.retain(|statistic, _| *statistic == Statistic::Typical);
            (series.latency_ns.values_mut()).for_each(|ns| ns[0] = (ns[0] as f64 * factor) as u64);
        }
        run
    };
    let round = |_| Round { unchanged: [run(1.0), run(1.0)], changed: Some(run(1.1)) };
    (0..count).map(round).collect()
}

#[test]
fn on_simulated_noise_the_gate_is_right_where_a_plain_threshold_is_not() {
    let (rounds, policy) = (rounds(6000), Policy::default());
    let replay = |method, is_changed| {
        Calibration::replay(&rounds, method, is_changed, 200, 100, &policy).unwrap()
    };
    for method in &Method::ALL[..4] {
        let unchanged = replay(*method, false);
        assert!(unchanged.failed <= 1 && unchanged.undecided <= 10, "{unchanged:?}");
    }
    let changed = replay(Method::Paired, true);
    assert!(changed.failed >= 190, "{changed:?}");
    assert!(replay(Method::PlainThreshold, false).failed > 50);
}

#[test]
fn warm_up_leaves_latencies_but_stays_in_counts() {
    let calls =
        || (0..30).map(|index| ("cudaMemset", index % 2, if index < 4 { 1_000_000 } else { 100 }));
    let max_ns = |warm_up| latency(&of_calls(calls(), warm_up), "cudaMemset", Statistic::Max);
    assert_eq!(
        [WarmUp::Calls(3), WarmUp::Calls(4), WarmUp::Ns(3_000_000), WarmUp::Ns(4_000_000)]
            .map(max_ns),
        [1_000_000, 100, 1_000_000, 100]
    );
    let profile = of_calls(calls(), WarmUp::Calls(1000));
    let series = profile.get(Kind::Function, "cudaMemset").unwrap();
    assert_eq!((&series.count[..], &series.histogram[..]), (&[30][..], &[[64, 15]][..]));
}

#[test]
fn the_typical_latency_sees_one_slow_site_but_not_one_slow_call() {
    let typical = |is_slow: fn(u32) -> bool| {
        let calls = (0..400)
            .map(|index| ("cudaMemset", index % 20, if is_slow(index) { 21_000 } else { 1000 }));
        latency(&of_calls(calls, WarmUp::Calls(0)), "cudaMemset", Statistic::Typical)
    };
    assert_eq!([typical(|index| index % 20 == 3), typical(|index| index == 123)], [2000, 1000]);
}

#[test]
fn a_new_site_is_told_from_those_that_its_line_pushed_down() {
    let at = |lines: &'static [u32]| {
        of_calls(lines.iter().map(|line| ("cudaDeviceSynchronize", *line, 10)), WarmUp::default())
    };
    let (old, new) = (at(&[10, 20, 30]), at(&[10, 15, 22, 32]));
    let comparison = Comparison::gate(Some(&old), &new, Design::Apart, &Policy::default());
    let lines: Vec<_> = comparison.verdicts[0].sites.iter().map(|site| site.place.line).collect();
    assert_eq!(lines, [Some(15)]);
}

#[test]
fn waiting_that_moves_to_another_call_is_no_regression() {
    let run = |copy_ns, wait_ns| {
        let step = [("cudaMemsetAsync", 1, copy_ns), ("cudaStreamSynchronize", 2, wait_ns)];
        of_calls(step.repeat(20), WarmUp::default())
    };
    let worst = |new: Profile| {
        Comparison::gate(Some(&run(2000, 900_000)), &new, Design::Apart, &Policy::default())
            .verdicts[0]
            .outcome
    };
    assert_eq!(
        [worst(run(900_000, 2000)), worst(run(900_000, 900_000))],
        [Outcome::Passed, Outcome::Regressed]
    );
}

/// The outcomes of a step that changed, against a baseline and in pairs.
fn decisions(old: &[(&'static str, u32, u64)], new: &[(&'static str, u32, u64)]) -> [Decision; 2] {
    let [old, new] = [old, new].map(|step| {
        let (run, mut runs) = (of_calls(step.repeat(20), WarmUp::default()), Profile::default());
        (0..12).for_each(|_| runs.append(&run));
        runs
    });
    [Design::Apart, Design::Paired]
        .map(|design| Comparison::gate(Some(&old), &new, design, &Policy::default()).decision())
}

#[test]
fn the_wait_of_a_removed_synchronize_is_credited_once() {
    use Decision::*;
    let (copy, fill) = (|ns| ("cudaMemcpy", 3, ns), |ns| ("cudaMemset", 1, ns));
    let wait = |line, ns| ("cudaDeviceSynchronize", line, ns);
    let old = [fill(100_000), wait(2, 228_000), copy(8000)];
    assert_eq!(decisions(&old, &[fill(100_000), copy(236_000)]), [Pass, Pass]);
    assert_eq!(decisions(&old, &[fill(100_000), wait(2, 900), copy(235_000)]), [Pass, Pass]);
    assert_eq!(decisions(&old, &[fill(100_000), copy(260_000)]), [Pass, Regression]);
    assert_eq!(decisions(&old, &[fill(100_000), copy(470_000)]), [Regression; 2]);
    assert_eq!(decisions(&old, &[fill(200_000), copy(236_000)])[1], Regression);
    // Without the second, which had nothing to wait for, the typical one takes twice as long.
    assert_eq!(decisions(&[wait(1, 228_000), wait(2, 900)], &[wait(1, 228_000)]), [Pass, Pass]);
}

#[test]
fn a_verdict_shows_what_was_measured() {
    let runs = |latencies: &[u64]| {
        let mut runs = Profile::default();
        for ns in latencies {
            runs.append(&of_calls([("cudaMemcpy", 1, *ns); 20], WarmUp::default()));
        }
        runs
    };
    let (old, new) = (runs(&[1000, 1000, 1000, 1000, 900_000]), runs(&[2000]));
    let verdicts = Comparison::gate(Some(&old), &new, Design::Apart, &Policy::default()).verdicts;
    let latency = verdicts.iter().find(|verdict| verdict.measure == "typical").unwrap();
    assert_eq!((latency.old, latency.new), (1000, 2000));
    assert!((latency.change.unwrap() - 1.0).abs() < 1e-9);
}

#[test]
fn the_peak_follows_references_and_frees() {
    let mut script = Script::new();
    let buffer = |script: &mut Script, handle: u64, size: u64| {
        script.call("clCreateBuffer", json!({"size": size})).returns(handle);
    };
    buffer(&mut script, 0x10, 1000);
    script.call("clRetainMemObject", json!({"memobj": 0x10}));
    script.call("clReleaseMemObject", json!({"memobj": 0x10}));
    buffer(&mut script, 0x20, 200);
    script.call("clReleaseMemObject", json!({"memobj": 0x10}));
    buffer(&mut script, 0x10, 900);
    script.call("cudaMallocHost", json!({"ptr": 0x5000, "size": 1 << 20}));
    let profile = profile(&script, WarmUp::default());
    assert_eq!(profile.get(Kind::Total, "peak-memory").unwrap().count, [1200]);
}
