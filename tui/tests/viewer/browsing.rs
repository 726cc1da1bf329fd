//! Scans from any place, in either direction, agree with a plain sort of the written calls.

use crate::set_of;
use gputrace_analyzer::browse::{Browser, Place, Wanted, Way};
use gputrace_analyzer::{Block, ChunkCache, Filter};
use gputrace_formats::spans::{Template, Track};
use gputrace_script::{Script, json};

#[test]
fn scans_equal_a_sort() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..40 {
        let (mut script, mut starts) = (Script::new(), Vec::new());
        script.chunk_spans = random.usize(1..40);
        for _ in 0..random.usize(1..300) {
            let (start_ns, tid) = (random.u64(..500), random.u32(1..5));
            let duration_ns = random.u64(..1000) >> random.u32(..10);
            script.call("cudaGetDevice", json!({})).at(start_ns).took(duration_ns).thread(tid);
            starts.extend((tid != 2 && duration_ns >= 1).then_some(start_ns));
        }
        starts.sort_unstable();
        let set = set_of(&script);
        let browser =
            Browser { set: &set, cache: &ChunkCache::new(4096), progress: Default::default() };
        let test = |_: Block, call: &Template| call.key.tid != 2;
        let wanted =
            Wanted { track: Track::Calls, filter: Filter { min_ns: 1, ..Filter::default() }, test };
        let all = browser.scan(&wanted, Place::FIRST, Way::Forward, usize::MAX);
        assert_eq!(all.iter().map(|place| place.start_ns).collect::<Vec<_>>(), starts);
        for (index, place) in all.iter().enumerate().step_by(17) {
            let limit = random.usize(1..30);
            let later = browser.scan(&wanted, *place, Way::Forward, limit);
            assert!(later.iter().eq(all[index..].iter().take(limit)));
            let earlier = browser.scan(&wanted, place.beyond(Way::Backward), Way::Backward, limit);
            assert!(earlier.iter().eq(all[..index].iter().rev().take(limit)));
        }
    }
}

#[test]
fn memory_keeps_its_peak_when_there_are_too_many_changes_to_keep() {
    let mut script = Script::new();
    // Each process has its share of the room.
    (200..2_200).for_each(|pid| _ = script.process(pid));
    for index in 0..2_000u64 {
        let size = if index == 777 { 9_000 } else { 100 };
        script.call("cudaMalloc", json!({"devPtr": 0x1000, "size": size})).at(index * 10_000);
        script.call("cudaFree", json!({"devPtr": 0x1000}));
    }
    let levels = set_of(&script).everything().levels().pop_first().unwrap().1;
    assert_eq!((levels.peak_bytes, levels.peak_at_ns), (9_000, 7_771_000));
    let most = [0..7_000_000, 7_000_000..8_500_000, 8_500_000..20_000_000, 21_000_000..22_000_000];
    assert_eq!(most.map(|window| levels.most_during(window)), [100, 9_000, 100, 0]);
}
