//! Properties of the ring over many laps, with its two ends taking turns at random.

use gputrace_ring::{Consumer, Cursors, Producer, Ring};
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const MAX_RECORD: usize = 6;

#[derive(Clone, Debug)]
enum Turn {
    Write { length: usize, stride: usize },
    Read { most: usize },
}

fn turns() -> impl Strategy<Value = Vec<Turn>> {
    let write =
        (1..=MAX_RECORD, 1..40usize).prop_map(|(length, stride)| Turn::Write { length, stride });
    vec(prop_oneof![2 => write, 1 => (1..20usize).prop_map(|most| Turn::Read { most })], 0..300)
}

struct Ends<'a> {
    producer: Producer<'a, AtomicU64>,
    consumer: Consumer<'a, AtomicU64>,
    written: Vec<u64>,
    seen: Vec<u64>,
    damages: usize,
}

impl<'a> Ends<'a> {
    fn new(cursors: &'a Cursors<AtomicU64>, words: &'a [AtomicU64]) -> Ends<'a> {
        Ends {
            producer: Producer::new(Ring { cursors, words }, MAX_RECORD),
            consumer: Consumer::new(Ring { cursors, words }),
            written: Vec::new(),
            seen: Vec::new(),
            damages: 0,
        }
    }

    fn write(&mut self, length: usize, stride: usize) -> bool {
        let has_room = self.producer.has_room() || self.producer.find_room(stride);
        if has_room {
            // SAFETY: there is room.
            for word in &unsafe { self.producer.space() }[..length] {
                word.store(self.written.len() as u64, Relaxed);
                self.written.push(self.written.len() as u64);
            }
            self.producer.publish(length);
        }
        has_room
    }

    fn read(&mut self, most: usize) {
        if self.consumer.take(most, &mut self.seen).is_err() {
            self.consumer.skip_unread();
            self.damages += 1;
        }
    }

    fn read_all(&mut self) {
        (0..3).for_each(|_| self.read(usize::MAX));
    }

    fn play(&mut self, turns: &[Turn]) {
        for turn in turns {
            match *turn {
                Turn::Write { length, stride } => drop(self.write(length, stride)),
                Turn::Read { most } => self.read(most),
            }
        }
    }

    /// As a writer does that finds the ring full: wakes the reader and looks again.
    fn write_patiently(&mut self) -> bool {
        (0..3).any(|_| {
            self.read_all();
            self.write(MAX_RECORD, 1)
        })
    }
}

fn words() -> impl Strategy<Value = Vec<AtomicU64>> {
    (2 * MAX_RECORD + 1..50).prop_map(|length| (0..length).map(|_| u64::MAX.into()).collect())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 1000, ..Default::default() })]

    #[test]
    fn every_word_arrives_once_and_in_order(words in words(), turns in turns()) {
        let cursors = Cursors::default();
        let mut ends = Ends::new(&cursors, &words);
        ends.play(&turns);
        prop_assert!(ends.write_patiently());
        ends.read_all();
        prop_assert_eq!((ends.seen, ends.damages), (ends.written, 0));
    }

    #[test]
    fn both_ends_recover_from_a_scribbled_cursor(
        words in words(),
        (before, after) in (turns(), turns()),
        cursor in 0..3usize,
        scribble in prop_oneof![any::<u64>(), (0..8u64, 0..60u64).prop_map(|(lap, offset)| lap << 32 | offset)],
    ) {
        let cursors = Cursors::default();
        let mut ends = Ends::new(&cursors, &words);
        ends.play(&before);
        cursors.all()[cursor].store(scribble, Relaxed);
        prop_assert!(ends.write_patiently(), "the writer would wait for ever");

        ends.read_all();
        (ends.written, ends.seen, ends.damages) = (Vec::new(), Vec::new(), 0);
        ends.play(&after);
        ends.read_all();
        prop_assert_eq!((ends.seen, ends.damages), (ends.written, 0));
    }
}
