//! Answers that use summaries, tallies and the zoom index equal a plain scan of the written events.

use gputrace_analyzer::{
    By, Filter, Grid, LaneKind, Latencies, Member, Progress, ResultFilter, TraceSet, ZoomIndex,
};
use gputrace_apis::Api;
use gputrace_formats::spans::Track;
use gputrace_formats::work::{RangeKind, WorkKind};
use gputrace_script::{Script, json};
use proptest::prelude::*;
use std::collections::BTreeMap;

const FUNCTIONS: [&str; 3] = ["cudaStreamSynchronize", "cudaLaunchKernel", "clFinish"];
const RANGES: [&str; 2] = ["step", "load"];
const HORIZON_NS: u64 = 100_000;

#[derive(Clone, Debug)]
struct Call {
    name: &'static str,
    tid: u32,
    stream: u64,
    failed: bool,
    start_ns: u64,
    duration_ns: u64,
}

#[derive(Clone, Debug)]
struct Range {
    name: &'static str,
    /// `None` is a range of the whole process.
    tid: Option<u32>,
    during: std::ops::Range<u64>,
}

impl Range {
    fn holds(&self, call: &Call) -> bool {
        self.tid.is_none_or(|tid| tid == call.tid) && self.during.contains(&call.start_ns)
    }
}

fn calls(at_most: usize) -> impl Strategy<Value = Vec<Call>> {
    let duration = prop_oneof![20 => 0..40u64, 1 => 0..20_000u64];
    let call = (0..3usize, 1..3u32, 1..4u64, any::<bool>(), 0..HORIZON_NS, duration).prop_map(
        |(name, tid, stream, failed, start_ns, duration_ns)| Call {
            name: FUNCTIONS[name],
            tid,
            stream,
            failed,
            start_ns,
            duration_ns,
        },
    );
    prop::collection::vec(call, 0..at_most)
}

fn window() -> impl Strategy<Value = std::ops::Range<u64>> {
    (0..HORIZON_NS, prop_oneof![1..300u64, 1..HORIZON_NS])
        .prop_map(|(start, width)| start..start + width)
}

fn ranges() -> impl Strategy<Value = Vec<Range>> {
    let range = (0..2usize, prop::option::of(1..3u32), window());
    prop::collection::vec(
        range.prop_map(|(name, tid, during)| Range { name: RANGES[name], tid, during }),
        0..12,
    )
}

fn sometimes<T: Clone + std::fmt::Debug>(
    item: impl Strategy<Value = T>,
) -> impl Strategy<Value = Option<T>> {
    prop::option::weighted(0.25, item)
}

prop_compose! {
    fn filter()(
        window in prop::option::of(window()),
        tid in sometimes(1..3u32),
        api in sometimes(prop::sample::select(vec![Api::Cudart, Api::OpenCl])),
        name in sometimes(prop::sample::select(vec!["cuda*", "CLFINISH", "scale"])),
        stream in sometimes(1..4u64),
        range in sometimes(Just("step")),
        result in sometimes(prop::sample::select(vec![ResultFilter::Failed, ResultFilter::Succeeded])),
        min_ns in sometimes(0..100u64),
        max_ns in sometimes(0..100u64),
    ) -> Filter {
        Filter {
            window,
            tids: tid.into_iter().collect(),
            apis: api.into_iter().collect(),
            names: name.into_iter().map(String::from).collect(),
            streams: stream.into_iter().collect(),
            ranges: range.into_iter().map(String::from).collect(),
            result,
            min_ns: min_ns.unwrap_or(0),
            max_ns,
            ..Filter::default()
        }
    }
}

/// Each call also queues a kernel that starts 7 ns after it and lasts as long.
fn record(calls: &[Call], ranges: &[Range], chunk_spans: usize) -> TraceSet {
    let mut script = Script::new();
    script.chunk_spans = chunk_spans;
    for call in calls {
        let stream = if call.name == "clFinish" { "command_queue" } else { "stream" };
        let step = script.call(call.name, json!({stream: call.stream}));
        step.at(call.start_ns).took(call.duration_ns).thread(call.tid).status(call.failed.into());
        if call.name == "cudaLaunchKernel" {
            step.kernel("void scale<float>(float*)");
        }
        script
            .work(WorkKind::Kernel)
            .on(0, call.stream)
            .at(call.start_ns + 7)
            .took(call.duration_ns);
    }
    for Range { name, tid, during } in ranges {
        let kind = if tid.is_some() { RangeKind::Nested } else { RangeKind::Free };
        script
            .range_of(kind, name)
            .thread(tid.unwrap_or(1))
            .at(during.start)
            .took(during.end - during.start);
    }
    TraceSet::new(vec![Member::new("test".into(), script.trace(), false)])
}

fn touches(call: &Call, window: &std::ops::Range<u64>) -> bool {
    call.start_ns < window.end && call.start_ns + call.duration_ns.max(1) > window.start
}

fn passes(filter: &Filter, call: &Call, ranges: &[Range]) -> bool {
    let is_opencl = call.name == "clFinish";
    filter.window.iter().all(|window| touches(call, window))
        && filter.tids.iter().all(|tid| *tid == call.tid)
        && filter.apis.iter().all(|api| (*api == Api::OpenCl) == is_opencl)
        && filter.names.iter().all(|name| match name.as_str() {
            "scale" => call.name == "cudaLaunchKernel",
            name => (name == "CLFINISH") == is_opencl,
        })
        && filter.streams.iter().all(|stream| *stream == call.stream)
        && filter
            .ranges
            .iter()
            .all(|name| ranges.iter().any(|range| range.name == name && range.holds(call)))
        && filter.result.iter().all(|result| (*result == ResultFilter::Failed) == call.failed)
        && (filter.min_ns..=filter.max_ns.unwrap_or(u64::MAX)).contains(&call.duration_ns)
}

#[test]
fn launches_of_long_names_are_all_logged() {
    let (mut script, name) = (Script::new(), "k".repeat(20_000));
    for argument in 0..500 {
        script.call("cudaLaunchKernel", json!({})).kernel(&name).arguments(&[argument]);
    }
    let set = TraceSet::new(vec![Member::new("test".into(), script.trace(), false)]);
    let mut logged = Vec::new();
    let visited = set.everything().log(
        Track::Calls,
        |_, call| Some(call.launch()?.arguments[0]),
        |entry| {
            logged.push(*entry.described);
            Ok::<_, ()>(())
        },
    );
    assert_eq!((visited, logged), (Ok(()), (0..500).collect()));
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(100))]

    #[test]
    fn filtered_groups_equal_a_scan(calls in calls(150), ranges in ranges(), filter in filter(), chunk_spans in 1..60usize) {
        let mut expected = BTreeMap::<String, [u64; 4]>::new();
        let mut starts = Vec::new();
        for call in calls.iter().filter(|call| passes(&filter, call, &ranges)) {
            let [count, errors, total, max] = expected.entry(call.name.into()).or_default();
            (*count, *errors) = (*count + 1, *errors + u64::from(call.failed));
            (*total, *max) = (*total + call.duration_ns, call.duration_ns.max(*max));
            starts.push(call.start_ns);
        }
        starts.sort_unstable();

        let set = record(&calls, &ranges, chunk_spans);
        let query = set.query(filter);
        let grouped = query.groups(Track::Calls, By::Name).into_iter().map(|(name, stats)| {
            (name.to_string(), [stats.count, stats.errors, stats.latencies.total_ns(), stats.slowest.unwrap().duration_ns])
        });
        prop_assert_eq!(&grouped.collect::<BTreeMap<_, _>>(), &expected);
        let totals = query.call_totals().into_iter().map(|row| (row.name.to_owned(), [row.count, row.errors, row.total_ns, row.max_ns]));
        prop_assert_eq!(&totals.collect::<BTreeMap<_, _>>(), &expected);
        let mut walked = Vec::new();
        query.walk(query.blocks(Track::Calls), |_, _| (), |_, span, _| { walked.push(span.start_ns); Ok::<_, ()>(()) }).unwrap();
        prop_assert_eq!(walked, starts);
    }

    #[test]
    fn stretches_of_polling_equal_a_scan(polls in calls(4), durations in prop::collection::vec(0..9000u64, 1..700)) {
        let repeats = polls.iter().flat_map(|poll| durations.iter().map(move |ns| (poll, *ns)));
        let calls: Vec<_> = repeats.zip(0..).map(|((poll, duration_ns), at)| Call { start_ns: 10_000 * at, duration_ns, ..poll.clone() }).collect();
        let set = record(&calls, &[], 1500);
        let groups = set.everything().groups(Track::Calls, By::Name);
        prop_assert_eq!(groups.iter().map(|(_, stats)| stats.count).sum::<u64>(), calls.len() as u64);
        for (name, stats) in groups {
            let own = || calls.iter().filter(|call| call.name == name.to_string());
            let slowest = own().min_by_key(|call| std::cmp::Reverse(call.duration_ns)).unwrap();
            prop_assert_eq!(stats.latencies.total_ns(), own().map(|call| call.duration_ns).sum::<u64>());
            prop_assert_eq!(stats.slowest.map(|it| (it.start_ns, it.duration_ns)), Some((slowest.start_ns, slowest.duration_ns)));
        }
    }

    #[test]
    fn time_inside_ranges_equals_a_scan(calls in calls(150), ranges in ranges(), chunk_spans in 1..60usize) {
        let set = record(&calls, &ranges, chunk_spans);
        let rows = set.everything().range_stats();
        prop_assert_eq!(rows.iter().map(|row| row.own.count).sum::<u64>(), ranges.len() as u64);
        for row in rows {
            let inside = || calls.iter().filter(|call| ranges.iter().any(|range| range.name == row.name && range.holds(call)));
            let expected = (inside().count() as u64, inside().map(|call| call.duration_ns).sum());
            prop_assert_eq!((row.calls.count, row.calls.total_ns), expected);
            prop_assert_eq!((row.device.count, row.device.total_ns), expected);
        }
    }

    #[test]
    fn device_use_equals_a_scan(mut calls in calls(80), chunk_spans in 1..60usize) {
        calls.retain(|call| call.name != "clFinish" && call.duration_ns > 0);
        prop_assume!(!calls.is_empty());
        let mut is_busy = vec![false; 2 * HORIZON_NS as usize];
        calls.iter().for_each(|call| is_busy[call.start_ns as usize..][..call.duration_ns as usize].fill(true));
        let last = is_busy.iter().rposition(|busy| *busy).unwrap();
        let gaps = is_busy[..=last].split(|busy| *busy).skip(1).map(|gap| gap.len() as u64);

        let set = record(&calls, &[], chunk_spans);
        let used = set.everything().device_use().remove(0);
        prop_assert_eq!(used.busy_ns, is_busy.iter().filter(|busy| **busy).count() as u64);
        prop_assert_eq!(used.idle_gaps.first().map_or(0, |gap| gap.duration_ns), gaps.max().unwrap_or(0));
    }
}

proptest! {
    // Enough calls that a chunk's digest is coarser than its spans.
    #![proptest_config(ProptestConfig::with_cases(16))]

    #[test]
    fn cells_equal_a_scan(calls in calls(6000), windows in prop::collection::vec(window(), 4), cells in 1..120usize) {
        let set = record(&calls, &[], 1500);
        let index = ZoomIndex::new(&set);
        let is_first_thread = |lane: &gputrace_analyzer::Lane| lane.kind == LaneKind::Calls { tid: 1, depth: 0 };
        for window in windows {
            let grid = Grid::covering(window, cells.max(2));
            let frame = index.frame(grid, is_first_thread);
            prop_assert!(frame.is_exact && index.sketch(grid, is_first_thread).is_exact);
            let drawn = frame.lanes.into_values().next().unwrap_or(vec![Default::default(); grid.cells]);
            for (place, cell) in drawn.iter().enumerate() {
                let during = grid.cell_start_ns(place)..grid.cell_start_ns(place + 1);
                let touching = || calls.iter().filter(|call| call.tid == 1 && touches(call, &during));
                let starting = || touching().filter(|call| during.contains(&call.start_ns));
                let overlap = |call: &Call| (call.start_ns + call.duration_ns).min(during.end) - call.start_ns.max(during.start);
                prop_assert_eq!(cell.count, starting().count() as u64);
                prop_assert_eq!(cell.errors, starting().filter(|call| call.failed).count() as u64);
                prop_assert_eq!(cell.busy_ns, touching().map(overlap).sum::<u64>());
                prop_assert_eq!(cell.longest.as_ref().map(|(at, _)| at.duration_ns), touching().map(|call| call.duration_ns).max());
                prop_assert!(cell.longest.iter().all(|(at, _)| index.cache.find(*at).is_some()));
            }
        }
    }

    #[test]
    fn the_peak_of_memory_and_its_owners_equal_a_scan(
        steps in prop::collection::vec((1..8u64, 0..100u64, 1..4u32), 1..80),
        chunk_spans in 1..30usize,
    ) {
        let (mut script, mut held, mut at_peak) = (Script::new(), BTreeMap::new(), BTreeMap::new());
        script.chunk_spans = chunk_spans;
        let total = |held: &BTreeMap<u64, (u32, u64)>| held.values().map(|it| it.1).sum::<u64>();
        for (index, &(slot, size, line)) in steps.iter().enumerate() {
            let call = if index > 0 && size < 40 {
                held.remove(&slot);
                script.call("cudaFree", json!({"devPtr": slot << 12}))
            } else {
                held.insert(slot, (line, size + 1));
                script.call("cudaMalloc", json!({"devPtr": slot << 12, "size": size + 1}))
            };
            call.line("app.cu", line).thread(100 + line);
            script.call("cudaDeviceSynchronize", json!({})).thread(100 + slot as u32);
            if total(&held) > total(&at_peak) {
                at_peak.clone_from(&held);
            }
        }
        let set = TraceSet::new(vec![Member::new("test".into(), script.trace(), false)]);
        let profile = set.everything().profile();
        let used = &profile.memory[0];
        prop_assert_eq!((used.peak_bytes, used.final_bytes), (total(&at_peak), total(&held)));
        for owner in &used.owners {
            let own = at_peak.values().filter(|it| Some(it.0) == owner.site.unwrap().line);
            prop_assert_eq!(owner.bytes, own.map(|it| it.1).sum::<u64>());
        }
        prop_assert_eq!(used.owners.iter().map(|it| it.bytes).sum::<u64>(), used.peak_bytes);
        // Chunks that allocate are tallied on another path than the rest.
        prop_assert_eq!(profile.calls.iter().map(|it| it.1.count).sum::<u64>(), 2 * steps.len() as u64);
    }

    #[test]
    fn percentiles_are_within_one_percent(
        mut durations in prop::collection::vec((0..40u32, any::<u64>()).prop_map(|(bits, noise)| noise % (2 << bits)), 1..5000),
        chunk_spans in 500..3000usize,
    ) {
        let (mut script, mut one_by_one) = (Script::new(), Latencies::default());
        script.chunk_spans = chunk_spans;
        for duration_ns in &durations {
            script.call("cudaDeviceSynchronize", json!({})).took(*duration_ns);
            one_by_one.record(*duration_ns);
        }
        let set = TraceSet::new(vec![Member::new("test".into(), script.trace(), false)]);
        let (_, stats) = set.everything().groups(Track::Calls, By::Name).remove(0);
        durations.sort_unstable();
        for share in [0.1, 0.5, 0.9, 0.99, 1.0] {
            let exact = durations[(share * durations.len() as f64).ceil() as usize - 1];
            for latencies in [&stats.latencies, &one_by_one] {
                prop_assert!(latencies.quantile(share).abs_diff(exact) <= exact / 100);
            }
        }
    }
}

#[test]
fn a_sketch_reads_nothing_and_a_cancelled_build_leaves_it_so() {
    let call =
        Call { name: "clFinish", tid: 1, stream: 1, failed: false, start_ns: 10, duration_ns: 5 };
    let set = record(&[call], &[], 10);
    let (index, grid, cancelled) =
        (ZoomIndex::new(&set), Grid::covering(0..100, 10), Progress::default());
    cancelled.cancel();
    index.build(&cancelled);
    assert!(!index.sketch(grid, |_| true).is_exact);
    index.build(&Progress::default());
    let sketch = index.sketch(grid, |_| true);
    assert!(sketch.is_exact);
    assert!(sketch.lanes.into_keys().eq(index.lanes()));
    assert_eq!(index.lanes().len(), 2);
}
