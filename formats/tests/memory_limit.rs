//! A small file that unpacks into a vast one stops at the limit in `docs/trace-format.md`.

mod common;

use gputrace_formats::{
    Event, Fact, Obstacle, Problem, ProcessId, Site, SourceFrame, Trace, TraceWriter, Untraced,
};
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// What is kept, and the chunk that is being read.
const STATED_LIMIT: usize = (512 + 256) << 20;

static LIVE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(LIVE.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn file_of(events: impl Iterator<Item = Event>) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = TraceWriter::new(&mut bytes).unwrap();
    writer.spans(common::pack(&mut common::encoder(), &[])).unwrap();
    events.for_each(|event| writer.event(&event).unwrap());
    writer.flush().unwrap();
    bytes
}

#[test]
fn events_that_are_small_only_in_the_file_stop_at_the_limit() {
    let process = ProcessId(0);
    let empty_names = Event::Learned(
        process,
        Fact::Untraced(Untraced {
            library: String::new(),
            obstacle: Obstacle::UnknownFunction,
            functions: vec![String::new(); 1_100_000],
        }),
    );
    let empty_frames = |address| Event::Located {
        process,
        address,
        site: Site { frames: vec![SourceFrame::default(); 300_000], ..Site::default() },
    };
    let idle_processes = |id| Event::Waited { process: ProcessId(id), total_ns: 0 };
    let files = [
        file_of(std::iter::repeat_n(empty_names, 30)),
        file_of((0..60).map(empty_frames)),
        file_of((0..4_000_000).map(idle_processes)),
    ];
    for file in files {
        PEAK.store(0, Relaxed);
        let problems = Trace::open(file).unwrap().problems;
        assert!(matches!(problems[..], [Problem::OverLimit { .. }]), "{problems:?}");
        assert!(PEAK.load(Relaxed) < STATED_LIMIT, "{PEAK:?}");
    }
}
