//! The rules on written event lists: what the hardware at hand cannot produce, and what must
//! raise no alarm.

use std::ops::Range;
use std::time::Duration;

use gputrace_analyzer::rules::{Options, Severity};
use gputrace_analyzer::{Member, TraceSet};
use gputrace_apis::{Api, Release};
use gputrace_formats::{Device, Event, Fact, Library, Loss, Obstacle, ProcessId, Untraced};
use gputrace_script::{Script, json};

pub const A: u64 = 0x7f00_0000_0000;
pub const B: u64 = 0x7f00_0010_0000;
pub const HOST: u64 = 0x5500_0000_0000;

/// "rule: message" of each error and warning.
pub fn alarms(script: &Script) -> Vec<String> {
    let set = TraceSet::new(vec![Member::new("app.gtrace".into(), script.trace(), false)]);
    let findings = set.check(&Options::default()).findings.into_iter();
    let serious = findings.filter(|finding| finding.severity > Severity::Advice);
    serious.map(|finding| format!("{}: {}", finding.rule.name, finding.message)).collect()
}

#[track_caller]
pub fn assert_rules(script: &Script, expected: &[&str]) {
    let alarms = alarms(script);
    let rules: Vec<_> = alarms.iter().map(|alarm| alarm.split(':').next().unwrap()).collect();
    assert_eq!(rules, expected, "{alarms:#?}");
}

pub fn malloc(script: &mut Script, address: u64, size: u64) {
    script.call("cudaMalloc", json!({"devPtr": address, "size": size}));
}

pub fn fill(script: &mut Script, address: u64, count: u64, stream: u64) {
    script.call("cudaMemsetAsync", json!({"devPtr": address, "count": count, "stream": stream}));
}

/// Streams 16 and 32, neither of which waits for the default stream, event 64, and 4096 bytes at `A`.
pub fn two_streams() -> Script {
    let mut script = Script::new();
    malloc(&mut script, A, 4096);
    for stream in [16, 32] {
        script.call("cudaStreamCreateWithFlags", json!({"pStream": stream, "flags": 1}));
    }
    script.call("cudaEventCreate", json!({"event": 64}));
    script
}

fn library(script: &mut Script, api: Api, major: u16, minor: u16) {
    let release = Some(Release { major, minor, build: 0 });
    script.fact(Fact::Library(Library {
        api,
        path: api.name().into(),
        release,
        hooked: 1,
        patched_bytes: 0,
    }));
}

#[test]
fn an_old_driver_is_told_from_none_and_from_a_compatible_one() {
    let on_driver = |version: u64, status| {
        let mut script = Script::new();
        library(&mut script, Api::Cudart, 13, 2);
        script.call("cudaDriverGetVersion", json!({"driverVersion": version}));
        for _ in 0..3 {
            script.call("cudaMalloc", json!({"devPtr": A, "size": 64})).status(status);
        }
        alarms(&script)
    };
    let returned = "so cudaMalloc returned cudaErrorInsufficientDriver";
    assert_eq!(
        on_driver(12040, 35),
        [format!("old-driver: the driver is for CUDA 12.4 and the runtime is 13.2, {returned}")]
    );
    assert_eq!(on_driver(0, 35), [format!("no-driver: there is no NVIDIA driver, {returned}")]);
    assert_eq!(on_driver(13000, 0), [""; 0]);
}

#[test]
fn a_call_newer_than_its_platform() {
    for (version, expected) in
        [("OpenCL 1.2 CUDA", &["opencl-version"][..]), ("OpenCL 3.0 CUDA", &[])]
    {
        let mut script = Script::new();
        script.fact(Fact::Platform { name: "Vendor".into(), version: version.into() });
        script.call("clCreateCommandQueueWithProperties", json!({})).returns(16);
        assert_rules(&script, expected);
    }
}

#[test]
fn a_stray_context_on_the_first_of_two_devices() {
    for (early, expected) in [(true, &["stray-context"][..]), (false, &[])] {
        let mut script = Script::new();
        if !early {
            script.call("cudaSetDevice", json!({"device": 1}));
        }
        script.call("cudaMallocHost", json!({"ptr": HOST, "size": 64}));
        script.call("cudaSetDevice", json!({"device": 1}));
        malloc(&mut script, A, 64);
        assert_rules(&script, expected);
    }
}

#[test]
fn a_fault_is_blamed_on_unfinished_work_and_its_flood_is_one_finding() {
    let mut script = two_streams();
    script.call("cudaLaunchKernel", json!({"stream": 16})).kernel("innocent");
    script.call("cudaLaunchKernel", json!({"stream": 32})).kernel("guilty");
    script.call("cudaStreamSynchronize", json!({"stream": 16}));
    script.call("cudaDriverGetVersion", json!({})).status(700);
    for _ in 0..5 {
        script.call("cudaMemset", json!({"devPtr": A, "count": 9999})).status(700);
    }
    let expected = "device-fault: kernel `guilty` faulted on the device; later, cudaDriverGetVersion returned \
        cudaErrorIllegalAddress; 5 more calls failed because of it";
    assert_eq!(alarms(&script), [expected]);
}

#[test]
fn every_way_of_ordering_two_streams_is_seen() {
    let between = |order: &dyn Fn(&mut Script)| {
        let mut script = two_streams();
        fill(&mut script, A, 4096, 16);
        script.call("cudaEventRecord", json!({"event": 64, "stream": 16}));
        order(&mut script);
        fill(&mut script, A + 100, 8, 32);
        script
    };
    let orders = [
        ("cudaStreamWaitEvent", json!({"stream": 32, "event": 64})),
        ("cuStreamWaitEvent", json!({"hStream": 32, "hEvent": 64})),
        ("cudaEventSynchronize", json!({"event": 64})),
        ("cudaEventQuery", json!({"event": 64})),
        ("cudaStreamQuery", json!({"stream": 16})),
        ("cudaStreamSynchronize", json!({"stream": 16})),
        ("cudaLaunchHostFunc", json!({"stream": 16})),
        ("cuStreamWaitValue32_v2", json!({"stream": 32})),
        ("cudaDeviceSynchronize", json!({})),
    ];
    for (name, args) in orders {
        assert_rules(&between(&|script| _ = script.call(name, args.clone())), &[]);
    }
    let no_orders = [
        ("cudaEventQuery", json!({"event": 64}), 600),
        ("cudaStreamSynchronize", json!({"stream": 0}), 0),
        ("cudaFree", json!({"devPtr": B}), 0),
    ];
    for (name, args, status) in no_orders {
        assert_rules(
            &between(&|script| _ = script.call(name, args.clone()).status(status)),
            &["unordered-access"],
        );
    }
}

#[test]
fn chunks_of_one_allocation_may_go_through_different_streams() {
    let mut script = two_streams();
    for (offset, stream) in [(0, 16), (2048, 32)] {
        fill(&mut script, A + offset, 2048, stream);
        script
            .call("cudaLaunchKernel", json!({"stream": stream}))
            .kernel("scale")
            .arguments(&[A, offset]);
    }
    assert_rules(&script, &[]);
}

#[test]
fn an_address_that_another_thread_is_given_during_its_free_is_live() {
    let mut script = Script::new();
    malloc(&mut script, A, 64);
    script
        .call("cudaMalloc", json!({"devPtr": A, "size": 4096}))
        .thread(101)
        .at(10_000)
        .took(9_000);
    script.call("cudaFree", json!({"devPtr": A})).at(11_000);
    script.call("cudaMemset", json!({"devPtr": A, "count": 4096})).thread(101).at(30_000);
    script.call("cudaFree", json!({"devPtr": A})).thread(101).at(40_000);
    assert_rules(&script, &[]);
}

#[test]
fn npp_takes_every_kind_of_memory_that_the_device_reaches() {
    let on = |prepare: &dyn Fn(&mut Script)| {
        let mut script = Script::new();
        prepare(&mut script);
        script.call("nppsOrC_8u_I", json!({"pSrcDst": A + 256, "nLength": 256}));
        script
    };
    let sources = [
        ("cudaMallocManaged", json!({"devPtr": A, "size": 512})),
        ("cudaHostAlloc", json!({"pHost": A, "size": 512})),
        ("cudaHostRegister", json!({"ptr": A, "size": 512})),
        ("cuMemAddressReserve", json!({"ptr": A, "size": 512})),
        ("cudaIpcOpenMemHandle", json!({"devPtr": A})),
        ("cudaGetSymbolAddress", json!({"devPtr": A})),
        ("cudaGraphAddMemAllocNode", json!({"nodeParams": {"dptr": A, "bytesize": 512}})),
    ];
    for (name, args) in sources {
        assert_rules(&on(&|script| _ = script.call(name, args.clone())), &[]);
    }
    let device = |pageable| {
        let attributes = vec![("pageable_memory_access".into(), pageable)];
        Fact::Device(Device { api: Api::Cuda, id: 0, name: "GPU".into(), attributes })
    };
    assert_rules(&on(&|script| script.fact(device(1))), &[]);
    assert_rules(&on(&|script| script.fact(device(0))), &["npp-host-pointer"]);
}

#[test]
fn npp_sizes_follow_from_the_names() {
    let roi = json!({"width": 16, "height": 16});
    // The least that `A` can hold.
    let calls = [
        (
            "nppsMaximumError_32f",
            json!({"pSrc1": B, "pSrc2": B, "nLength": 99, "pDst": B + 4088, "pDeviceBuffer": B}),
            0,
        ),
        ("nppsConvert_8s32f", json!({"pSrc": B, "pDst": A, "nLength": 100}), 400),
        (
            "nppiAdd_32f_C3R",
            json!({"pSrc1": B, "nSrc1Step": 192, "pSrc2": B, "nSrc2Step": 192, "pDst": A, "nDstStep": 256, "oSizeROI": roi}),
            15 * 256 + 192,
        ),
        (
            "nppiRGBToGray_8u_C3C1R",
            json!({"pSrc": B, "nSrcStep": 48, "pDst": A, "nDstStep": 16, "oSizeROI": roi}),
            256,
        ),
        (
            "nppiCompare_8u_C4R",
            json!({"pSrc1": B, "nSrc1Step": 64, "pSrc2": B, "nSrc2Step": 64, "pDst": A, "nDstStep": 16, "oSizeROI": roi}),
            256,
        ),
        (
            "nppiRGBToYUV420_8u_C3P3R",
            json!({"pSrc": B, "nSrcStep": 48, "pDst": [A, B + 4032, B + 4032], "rDstStep": [16, 8, 8], "oSizeROI": roi}),
            256,
        ),
        (
            "nppiResize_8u_C1R",
            json!({"pSrc": B, "nSrcStep": 16, "oSrcSize": roi, "oSrcRectROI": roi, "pDst": A, "nDstStep": 8,
            "oDstSize": {"width": 8, "height": 8}, "oDstRectROI": {"x": 4, "y": 4, "width": 99, "height": 99}}),
            64,
        ),
    ];
    for (name, args, least) in calls {
        let with = |bytes| {
            let mut script = Script::new();
            malloc(&mut script, A, bytes);
            malloc(&mut script, B, 4096);
            script.call(name, args.clone());
            script
        };
        assert_rules(&with(least), &[]);
        if least > 0 {
            assert_rules(&with(least - 1), &["out-of-bounds"]);
        }
    }
}

#[test]
fn probing_and_trying_again_are_no_failures() {
    let mut script = two_streams();
    script.call("cudaPointerGetAttributes", json!({"ptr": HOST})).status(1);
    script.call("cudaGetLastError", json!({})).status(1);
    script.call("cudaEventRecord", json!({"event": 64}));
    for status in [600, 600, 0] {
        script.call("cudaEventElapsedTime", json!({"start": 64, "end": 64})).status(status);
    }
    for status in [2, 0] {
        script.call("cudaMalloc", json!({"devPtr": B, "size": 64})).status(status);
    }
    fill(&mut script, B, 64, 0);
    script.call("cudaFree", json!({"devPtr": B})).status(4);
    assert_rules(&script, &[]);
}

#[test]
fn a_rule_that_lacks_its_history_is_silent_and_listed() {
    type Spoiler = fn(&mut Script);
    let spoilers: [(&str, Spoiler); 6] = [
        ("the program called functions that gputrace does not know", |script| {
            let (library, functions) = ("libcuda.so.1".into(), vec!["cuMemAllocNew".into()]);
            script.fact(Fact::Untraced(Untraced {
                library,
                obstacle: Obstacle::UnknownCalled,
                functions,
            }))
        }),
        ("a filter left calls out", |script| {
            script.run.filter.exclude = vec!["cudaMalloc*".into()]
        }),
        ("a filter left calls out", |script| script.run.filter.apis = vec![Api::Npp]),
        ("only a part of the run was recorded", |script| script.run.filter.delay_ns = 1),
        ("the flight recorder discarded older calls", |script| {
            script.event(Event::Saved { discarded_calls: 9 })
        }),
        ("calls were lost", |script| {
            script.event(Event::Lost(ProcessId(1), Loss { calls: 1, ..Loss::default() }))
        }),
    ];
    for (reason, spoil) in spoilers {
        let mut script = Script::new();
        script.call("nppsOrC_8u", json!({"pSrc": A, "pDst": 0, "nLength": 8}));
        assert_rules(&script, &["npp-host-pointer", "npp-null-pointer"]);
        spoil(&mut script);
        assert_rules(&script, &["npp-null-pointer"]);
        let set = TraceSet::new(vec![Member::new("app.gtrace".into(), script.trace(), false)]);
        let skipped = set.check(&Options::default()).not_checked;
        let listed = skipped.iter().find(|skipped| skipped.reason == reason).unwrap();
        assert!(listed.rules.iter().any(|rule| rule.name == "npp-host-pointer"));
    }
}

#[test]
fn a_handle_that_a_failed_call_returns_may_be_released() {
    let mut script = Script::new();
    for status in [0, -1] {
        script.call("clCreateContextFromType", json!({})).returns(HOST).status(status);
        script.call("clReleaseContext", json!({"context": HOST}));
    }
    assert_rules(&script, &[]);
}

#[test]
fn memory_that_a_queue_frees_is_no_leak() {
    let freed_in_groups_of = |size: u64| {
        let mut script = Script::new();
        for step in 0..20 {
            let addresses = [A + step * 64, B + step * 64];
            for address in addresses {
                script.call("clSVMAlloc", json!({"size": 64})).returns(address).line("app.c", 1);
            }
            script.call("clEnqueueTask", json!({"command_queue": HOST}));
            for group in addresses.chunks(size.max(1) as usize).filter(|_| size > 0) {
                script.call(
                    "clEnqueueSVMFree",
                    json!({"command_queue": HOST, "num_svm_pointers": size, "svm_pointers": group}),
                );
            }
        }
        script
    };
    assert_rules(&freed_in_groups_of(0), &["leak"]);
    assert_rules(&freed_in_groups_of(1), &[]);
    assert_rules(&freed_in_groups_of(2), &[]);
}

#[test]
fn a_time_limit_that_has_run_out_reads_nothing() {
    let set = TraceSet::new(vec![Member::new("app.gtrace".into(), two_streams().trace(), false)]);
    let checked = set.check(&Options { time_limit: Some(Duration::ZERO), ..Options::default() });
    assert!(checked.is_cut_short && checked.calls == 0);
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..proptest::test_runner::Config::with_cases(32)
    })]

    /// Against a plain list, in an address range so small that it is reused all the time.
    #[test]
    fn a_pointer_leads_to_the_latest_allocation_around_it(
        steps in proptest::collection::vec((0..4u8, 0..64u64, 1..8u64), 1..200),
    ) {
        let (mut script, mut list) = (Script::new(), Vec::<(Range<u64>, bool)>::new());
        let (mut overruns, mut stale) = (0, 0);
        for (action, start, length) in steps {
            let range = A + start * 128..A + (start + length) * 128;
            let around = list.iter_mut().find(|(known, _)| known.contains(&range.start));
            match (action, around) {
                (0, _) => {
                    malloc(&mut script, range.start, length * 128);
                    list.retain(|(known, _)| known.end <= range.start || range.end <= known.start);
                    list.push((range, true));
                }
                (1, Some((known, is_live @ true))) => {
                    script.call("cudaFree", json!({"devPtr": known.start}));
                    *is_live = false;
                }
                (_, around) => {
                    fill(&mut script, range.start, length * 128, 0);
                    overruns += u64::from(matches!(&around, Some((known, true)) if range.end > known.end));
                    stale += u64::from(matches!(around, Some((_, false))));
                }
            }
        }
        let set = TraceSet::new(vec![Member::new("app.gtrace".into(), script.trace(), false)]);
        let findings = set.check(&Options::default()).findings;
        let count = |name| findings.iter().find(|one| one.rule.name == name).map_or(0, |one| one.count);
        proptest::prop_assert_eq!([count("out-of-bounds"), count("use-after-free")], [overruns, stale]);
    }
}
