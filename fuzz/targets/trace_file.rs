//! Reads a trace through to its decoded calls, as text and as JSON, and through the rules.
#![no_main]

use gputrace_analyzer::{Block, Member, TraceSet};
use gputrace_formats::Trace;
use gputrace_formats::spans::{Spans, Template, Track};
use gputrace_formats::work::{DeviceWork, unpack_name};
use std::hint::black_box;

libfuzzer_sys::fuzz_target!(
    init: {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1);
        pool.use_current_thread().build_global().unwrap();
    },
    |input: &[u8]| read(gputrace_fuzz::pack(input))
);

fn read(file: Vec<u8>) {
    let Ok(trace) = Trace::open(file) else { return };
    let set = TraceSet::new(vec![Member::new("fuzz".into(), trace, false)]);
    let mut spans = Spans::default();
    for track in [Track::Calls, Track::Ranges, Track::Device] {
        for block in set.blocks(track) {
            if block.read(&mut spans) {
                assert_eq!(spans.spans.len(), block.chunk.summary.count as usize);
                spans.templates().for_each(|template| decode(block, &template));
            }
        }
    }
    black_box((set.call_totals(), set.call_stats(), set.overview()));
    // These start threads, which is slow, so they are spared what is plainly damaged.
    if set.members[0].problems().is_empty() {
        black_box((
            set.check(&Default::default()),
            set.profile(Default::default()),
            set.everything().profile(),
        ));
    }
}

fn decode(block: Block, call: &Template) {
    black_box((DeviceWork::from_words(call.payload), unpack_name(call.payload)));
    black_box(block.location(call).map(|location| location.to_string()));
    serde_json::to_string(&block.member.kernel_arguments(call)).unwrap();
    if let Some((_, decoded)) = block.member.decode(call) {
        black_box(format!("{} = {}", decoded.args, decoded.result));
        serde_json::to_string(&(&decoded.args, &decoded.result)).unwrap();
    }
}
