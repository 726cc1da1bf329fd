//! The ordered walk equals a sort, and a distribution equals its sorted durations.

use gputrace_analyzer::{InOrder, Latencies, Member, TraceSet};
use gputrace_formats::spans::Track;
use gputrace_script::{Script, json};
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

/// Thread, start, duration and depth. The ranges are narrow, so that there are ties.
type Call = (u32, u64, u64, u8);

fn member(calls: &[Call], chunk_spans: usize, began_ns: u64) -> Member {
    let mut script = Script::new();
    (script.chunk_spans, script.sync.monotonic_ns) = (chunk_spans, began_ns);
    for &(thread, start_ns, duration_ns, depth) in calls {
        let call = script.call("cudaDeviceSynchronize", json!({}));
        call.thread(thread).at(start_ns).took(duration_ns).depth(depth);
    }
    Member::new("written".into(), script.trace(), false)
}

fn durations() -> impl Strategy<Value = Vec<u64>> {
    let duration = || (0..50u32, any::<u64>()).prop_map(|(bits, random)| random % (1 << bits));
    prop_oneof![vec(duration(), 0..10), vec(duration(), 1000..1100)]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 100, ..Default::default() })]

    #[test]
    fn the_walk_visits_each_span_once_by_start_and_depth(
        traces in vec((vec((1..4u32, 0..60u64, 0..30u64, 0..3u8), 0..50), 1..12usize, 0..40u64), 1..4),
    ) {
        let members = traces.iter().map(|(calls, chunk_spans, began_ns)| member(calls, *chunk_spans, *began_ns));
        let set = TraceSet::new(members.collect());
        let mut visited = Vec::new();
        InOrder::walk(set.blocks(Track::Calls), |_, _| (), |chunk, span, index| {
            prop_assert_eq!(chunk.spans.spans[index], span);
            let thread = chunk.spans.template(span.template).key.tid;
            visited.push((chunk.block.member.offset_ns + span.start_ns, span.depth, thread, span.duration_ns));
            Ok(())
        })?;
        prop_assert!(visited.is_sorted_by_key(|(start_ns, depth, ..)| (start_ns, depth)));

        let mut expected = Vec::new();
        for (member, (calls, ..)) in set.members.iter().zip(&traces) {
            for &(thread, start_ns, duration_ns, depth) in calls {
                expected.push((member.offset_ns + start_ns, depth, thread, duration_ns));
            }
        }
        expected.sort();
        visited.sort();
        prop_assert_eq!(visited, expected);
    }

    #[test]
    fn merged_percentiles_are_within_one_percent(parts in vec(durations(), 1..5), share in 0.0..=1.0) {
        let mut merged = Latencies::default();
        for part in &parts {
            let mut latencies = Latencies::default();
            part.iter().for_each(|duration_ns| latencies.record(*duration_ns));
            merged.merge(latencies);
        }
        let mut sorted = parts.concat();
        sorted.sort_unstable();
        let figures = merged.distribution();
        prop_assert_eq!((merged.count(), figures.total_ns), (sorted.len() as u64, sorted.iter().sum()));
        prop_assert_eq!(figures.max_ns, sorted.last().copied().unwrap_or(0));
        for (share, found) in [(0.5, figures.p50_ns), (0.99, figures.p99_ns), (share, merged.quantile(share))] {
            let rank = (share * sorted.len() as f64).ceil() as usize;
            let exact = sorted.get(rank.saturating_sub(1)).copied().unwrap_or(0);
            prop_assert!(found.abs_diff(exact) <= exact / 100, "{found} for {exact} at {share}");
        }
    }
}

#[test]
fn a_failed_visit_ends_the_walk() {
    let calls: Vec<Call> = (0..100).map(|start_ns| (1, start_ns, 0, 0)).collect();
    let set = TraceSet::new(vec![member(&calls, 1, 0)]);
    let stop = |_: &mut InOrder<()>, span: gputrace_formats::spans::Span, _| Err(span.start_ns);
    assert_eq!(InOrder::walk(set.blocks(Track::Calls), |_, _| (), stop), Err(0));
}
