//! Wherever a file is cut or damaged, the reader keeps all that is intact and says what is not.

mod common;

use common::*;
use gputrace_formats::spans::Spans;
use gputrace_formats::{Event, OpenError, Problem, Trace, TraceWriter};
use proptest::{collection::vec, prelude::*, sample::Index};
use std::ops::Range;

const HEADER_BYTES: usize = 12;

fn written(chunks: &[Vec<Whole>], finished: bool) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = TraceWriter::new(&mut bytes).unwrap();
    for spans in chunks {
        writer.spans(pack(&mut encoder(), spans)).unwrap();
    }
    if finished {
        writer.event(&Event::Finished { at_ns: 1 }).unwrap();
        writer.flush().unwrap();
    }
    bytes
}

/// The spans of the chunks whose place in the file passes `is_kept`.
fn kept(chunks: &[Vec<Whole>], is_kept: impl Fn(Range<usize>) -> bool) -> Vec<Whole> {
    let offset = |count: usize| written(&chunks[..count], false).len();
    let indexes = (0..chunks.len()).filter(|index| is_kept(offset(*index)..offset(index + 1)));
    indexes.flat_map(|index| chunks[index].clone()).collect()
}

/// The spans, and whether the trace claims to be whole.
fn read(bytes: Vec<u8>) -> (Vec<Whole>, bool) {
    let trace = match Trace::open(bytes) {
        Err(OpenError::Empty | OpenError::NothingIntact) => return (Vec::new(), false),
        opened => opened.unwrap(),
    };
    let mut is_whole = trace.problems.is_empty() && trace.finished_at_ns.is_some();
    let (mut all, mut spans) = (Vec::new(), Spans::default());
    for chunk in &trace.chunks {
        match trace.spans(chunk, &mut spans) {
            Ok(()) => all.extend(wholes(&spans)),
            Err(_) => is_whole = false,
        }
    }
    (all, is_whole)
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn an_intact_file_is_read_whole(chunks in vec(spans(), 1..4)) {
        prop_assert_eq!(read(written(&chunks, true)), (chunks.concat(), true));
    }

    #[test]
    fn a_cut_keeps_every_chunk_before_it(chunks in vec(spans(), 1..4), at: Index) {
        let mut bytes = written(&chunks, true);
        let cut = at.index(bytes.len());
        bytes.truncate(cut);
        prop_assert_eq!(read(bytes), (kept(&chunks, |chunk| chunk.end <= cut), false));
    }

    #[test]
    fn damage_costs_only_the_chunks_that_it_touches(
        chunks in vec(spans(), 1..5),
        at: Index,
        flips in vec(1..=255u8, 1..300),
    ) {
        let mut bytes = written(&chunks, true);
        let start = HEADER_BYTES + at.index(bytes.len() - HEADER_BYTES);
        bytes[start..].iter_mut().zip(&flips).for_each(|(byte, flip)| *byte ^= flip);
        let untouched = kept(&chunks, |chunk| chunk.end <= start || chunk.start >= start + flips.len());
        prop_assert_eq!(read(bytes), (untouched, false));
    }
}

fn small_chunks() -> Vec<Vec<Whole>> {
    let span = |start_ns| Whole { key: key(0), words: vec![7], start_ns, end_ns: 9 };
    vec![vec![span(1)], vec![span(2)]]
}

#[test]
fn every_flipped_bit_is_noticed() {
    let intact = written(&small_chunks(), true);
    for bit in 8 * HEADER_BYTES..8 * intact.len() {
        let mut bytes = intact.clone();
        bytes[bit / 8] ^= 1 << (bit % 8);
        let (spans, is_whole) = read(bytes);
        assert!(!is_whole && !spans.is_empty(), "bit {bit}");
    }
}

#[test]
fn a_chunk_is_found_after_any_length_of_rubbish() {
    let (chunks, first) = (small_chunks(), written(&small_chunks()[..1], false).len());
    // Around the edge of the window in which the reader searches.
    for rubbish in (1..30).chain(65_520..65_545) {
        let mut bytes = written(&chunks, true);
        bytes.splice(first..first, vec![0; rubbish]);
        let damage = Problem::Damaged { offset: first as u64, bytes: rubbish as u64 };
        assert_eq!(Trace::open(bytes.clone()).unwrap().problems, [damage]);
        assert_eq!(read(bytes).0, chunks.concat());
    }
}
