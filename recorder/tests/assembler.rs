//! Records become the calls that made them, however they are split; scribbles do no harm.

use gputrace_formats::spans::{Outcome, Spans};
use gputrace_formats::{Event, ProcessId};
use gputrace_recorder::{Assembled, Assembler, Timebase};
use gputrace_ring::record::{Header, Kind, PREFIX_WORDS};
use proptest::{collection::vec, prelude::*, sample::Index, test_runner::RngSeed};

const TID: u32 = 77;

#[derive(Clone, Debug, PartialEq)]
struct Call {
    start_ns: u64,
    duration_ns: u64,
    function: u32,
    depth: usize,
    outcome: Outcome,
    /// The site, the arguments and the results.
    words: Vec<u64>,
}

#[derive(Clone, Debug)]
enum Step {
    Enter(u32, Vec<u64>),
    Exit(Vec<u64>),
    Unwind,
    /// A `longjmp` out of the innermost call, which leaves no record.
    Jump,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let step = prop_oneof![
        6 => (0..3u32, vec(0..4u64, 1..6)).prop_map(|(function, words)| Step::Enter(function, words)),
        5 => vec(0..4u64, 1..4).prop_map(Step::Exit),
        1 => Just(Step::Unwind),
        1 => Just(Step::Jump),
    ];
    vec(step, 0..80)
}

/// A ring's words, and the calls in them by start.
fn play(steps: Vec<Step>) -> (Vec<u64>, Vec<Call>) {
    let (mut ring, mut calls, mut open) = (Vec::new(), Vec::<Call>::new(), Vec::new());
    let mut write = |kind, depth, subject, now_ns, body: &[u64]| {
        ring.extend([Header::new(kind, depth, PREFIX_WORDS + body.len(), subject).0, now_ns]);
        ring.extend(body);
    };
    write(Kind::Thread, 0, TID, 0, &[]);
    for (step, now_ns) in steps.into_iter().zip((10..).step_by(10)) {
        let (kind, outcome, results) = match step {
            Step::Enter(function, words) => {
                write(Kind::Enter, open.len(), function, now_ns, &words);
                let (depth, outcome) = (open.len(), Outcome::Unfinished);
                open.push(calls.len());
                calls.push(Call {
                    start_ns: now_ns,
                    duration_ns: 0,
                    function,
                    depth,
                    outcome,
                    words,
                });
                continue;
            }
            Step::Jump => {
                open.pop();
                continue;
            }
            Step::Exit(results) => (Kind::Exit, Outcome::Returned, results),
            Step::Unwind => (Kind::Unwind, Outcome::Unwound, Vec::new()),
        };
        if let Some(call) = open.pop().map(|index| &mut calls[index]) {
            write(kind, call.depth, call.function, now_ns, &results);
            (call.outcome, call.duration_ns) = (outcome, now_ns - call.start_ns);
            call.words.extend(results);
        }
    }
    (ring, calls)
}

/// Feeds the ring in pieces as a drain does. Returns the calls by start and the damaged stretches.
fn assemble(ring: &[u64], piece_words: usize, flushes: bool) -> (Vec<(u32, Call)>, u64) {
    let (mut calls, mut damaged, mut spans) = (Vec::new(), 0, Spans::default());
    let mut assembler = Assembler::new(ProcessId(0), Timebase::IDENTITY, |output| match output {
        Assembled::Spans(packed) => {
            spans.unpack(&packed.summary, &packed.body).unwrap();
            for span in &spans.spans {
                let template = spans.template(span.template);
                let call = Call {
                    start_ns: span.start_ns,
                    duration_ns: span.duration_ns,
                    function: template.key.subject,
                    depth: span.depth.into(),
                    outcome: template.key.outcome,
                    words: [&[template.site], template.payload].concat(),
                };
                calls.push((template.key.tid, call));
            }
        }
        Assembled::Event(Event::Lost(_, loss)) => damaged += loss.damaged_stretches,
        _ => {}
    });
    let mut pending = Vec::new();
    for piece in ring.chunks(piece_words) {
        pending.extend(piece);
        let Ok(used) = assembler.feed(&pending) else {
            break;
        };
        pending.drain(..used);
        if flushes {
            assembler.flush();
        }
    }
    if !pending.is_empty() {
        assembler.note_damage();
    }
    assembler.finish();
    calls.sort_by_key(|(_, call)| call.start_ns);
    (calls, damaged)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 400, ..Default::default() })]

    #[test]
    fn nested_calls_survive_being_split_anywhere(steps in steps(), piece in 1..200usize, flushes: bool) {
        let (ring, calls) = play(steps);
        let expected = calls.into_iter().map(|call| (TID, call)).collect();
        prop_assert_eq!(assemble(&ring, piece, flushes), (expected, 0));
    }

    #[test]
    fn calls_that_ended_before_a_scribble_are_kept(
        steps in steps(),
        piece in 1..200usize,
        at: Index,
        flips in vec(prop_oneof![any::<u64>(), (0..64).prop_map(|bit| 1u64 << bit)], 1..8),
    ) {
        let (mut ring, _) = play(steps);
        let start = at.index(ring.len());
        let (before, _) = assemble(&ring[..start], piece, false);
        ring[start..].iter_mut().zip(flips).for_each(|(word, flip)| *word ^= flip);
        let (calls, _) = assemble(&ring, piece, false);
        for call in before.iter().filter(|(_, call)| call.outcome != Outcome::Unfinished) {
            prop_assert!(calls.contains(call), "{call:?} is gone");
        }
        prop_assert!(calls.iter().all(|(_, call)| call.function < gputrace_tables::count()));
    }

    #[test]
    fn a_wiped_ring_is_counted_as_damage(steps in steps(), piece in 1..200usize, fill in prop_oneof![Just(0), Just(u64::MAX)]) {
        let (mut ring, _) = play(steps);
        ring.extend([fill; 3]);
        prop_assert_eq!(assemble(&ring, piece, false).1, 1);
    }
}
