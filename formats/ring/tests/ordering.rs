//! Model-checks the ring's memory ordering with loom.
//!
//! The ring's words are plain cells here, so any access that the cursors fail to order is reported
//! as a race, even where x86 would hide it.

use gputrace_ring::{Consumer, Cursors, Producer, Ring, Word};
use loom::cell::Cell;
use loom::sync::atomic::AtomicU64;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{self, Acquire, Relaxed, Release};
use std::{panic, rc::Rc};

const RING_WORDS: usize = 5;
const MAX_RECORD: usize = 2;
/// The first lap ends at offset 4 and the second at 5, so a stale `lap_end` shows.
const RECORDS: [usize; 6] = [2, 2, 2, 1, 2, 1];
const WRITTEN: usize = 0;
const READ: usize = 1;

enum Checked {
    Data(Cell<u64>),
    /// With the ordering that is replaced by `Relaxed`.
    Cursor(AtomicU64, std::cell::Cell<Ordering>),
}

impl Default for Checked {
    fn default() -> Checked {
        Checked::Cursor(AtomicU64::new(0), Relaxed.into())
    }
}

fn unless(order: Ordering, weakened: Ordering) -> Ordering {
    if order == weakened { Relaxed } else { order }
}

impl Word for Checked {
    fn load(&self, order: Ordering) -> u64 {
        match self {
            Checked::Data(cell) => cell.get(),
            Checked::Cursor(atomic, weakened) => atomic.load(unless(order, weakened.get())),
        }
    }

    fn store(&self, value: u64, order: Ordering) {
        match self {
            Checked::Data(cell) => cell.set(value),
            Checked::Cursor(atomic, weakened) => atomic.store(value, unless(order, weakened.get())),
        }
    }
}

#[derive(Default)]
struct Memory {
    cursors: Cursors<Checked>,
    words: Vec<Checked>,
}

impl Memory {
    fn ring(&self) -> Ring<'_, Checked> {
        Ring { cursors: &self.cursors, words: &self.words }
    }
}

/// Writes 1, 2, 3... until the ring is found full, and returns the last number.
fn write(memory: &Memory) -> u64 {
    let (mut producer, mut last) = (Producer::new(memory.ring(), MAX_RECORD), 0);
    for length in RECORDS {
        if !(producer.has_room() || producer.find_room(RING_WORDS)) {
            break;
        }
        // SAFETY: there is room.
        for word in &unsafe { producer.space() }[..length] {
            last += 1;
            word.store(last, Relaxed);
        }
        producer.publish(length);
    }
    last
}

/// Returns in how many executions the writer began its third lap.
fn explore(cursor: usize, weakened: Ordering) -> usize {
    let third_laps = std::sync::Arc::new(AtomicUsize::new(0));
    let counter = third_laps.clone();
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(4);
    model.check(move || {
        let mut memory = Memory::default();
        memory.words.resize_with(RING_WORDS, || Checked::Data(Cell::new(0)));
        if let Checked::Cursor(_, order) = memory.cursors.all()[cursor] {
            order.set(weakened);
        }
        let memory = Rc::new(memory);
        let for_writer = memory.clone();
        let writer = loom::thread::spawn(move || write(&for_writer));

        let (mut consumer, mut seen) = (Consumer::new(memory.ring()), Vec::new());
        for _ in 0..3 {
            consumer.take(RING_WORDS, &mut seen).unwrap();
        }
        let last = writer.join().unwrap();
        while consumer.take(RING_WORDS, &mut seen).unwrap() > 0 {}
        assert_eq!(seen, Vec::from_iter(1..=last));
        counter.fetch_add(usize::from(seen.len() == RECORDS.iter().sum()), Relaxed);
    });
    third_laps.load(Relaxed)
}

#[test]
fn every_interleaving_delivers_each_word_once_and_without_a_race() {
    assert!(explore(WRITTEN, Relaxed) > 0, "no execution wrapped twice");
}

#[test]
fn weakening_any_ordering_is_caught() {
    for cursor in [WRITTEN, READ] {
        for order in [Acquire, Release] {
            let outcome = panic::catch_unwind(|| explore(cursor, order));
            assert!(outcome.is_err(), "cursor {cursor} did without {order:?}");
        }
    }
}
