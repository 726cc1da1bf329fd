//! Builds a chunk of spans. It has to keep up with a program that does nothing but call.

use super::template::KEY_WORDS;
use super::*;
use crate::varint;
use std::collections::BTreeMap;
use std::io;
use zstd::zstd_safe::{CParameter, ParamSwitch, Strategy};

/// Both lookup tables forget on a collision, which only costs a few bytes.
const TABLE_BITS: u32 = 12;
/// For a chunk that filled slowly, and so leaves time to compress it well.
const THOROUGH_LEVEL: i32 = 6;
const THOROUGH_BYTES: usize = 32 << 10;

pub struct Packed {
    pub summary: Summary,
    pub body: Vec<u8>,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    place: Place,
    count: u32,
    total_ns: u64,
    max_ns: u64,
}

pub struct Encoder {
    process: ProcessId,
    track: Track,
    words: Vec<u64>,
    /// Entry zero is the empty template, which the first of each kind is told apart from.
    entries: Vec<Entry>,
    by_content: Vec<u32>,
    by_kind: Vec<u32>,
    current: usize,
    count: usize,
    start_ns: u64,
    end_ns: u64,
    previous_end_ns: u64,
    symbols: Vec<u8>,
    changes: Vec<u8>,
    gaps: Vec<u8>,
    durations: Vec<u8>,
    leads: Vec<u8>,
}

impl Encoder {
    pub fn new(process: ProcessId, track: Track) -> Encoder {
        Encoder {
            process,
            track,
            words: Vec::new(),
            entries: vec![Entry::default()],
            by_content: vec![0; 1 << TABLE_BITS],
            by_kind: vec![0; 1 << TABLE_BITS],
            current: 0,
            count: 0,
            start_ns: u64::MAX,
            end_ns: 0,
            previous_end_ns: 0,
            symbols: Vec::new(),
            changes: Vec::new(),
            gaps: Vec::new(),
            durations: Vec::new(),
            leads: Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.count >= MAX_SPANS || self.words.len() >= FULL_WORDS
    }

    /// Adds a span to a chunk that is not full. Its site, payload and attachments are `first`
    /// followed by `second`: under 65,000 words. `start_ns <= end_ns <= MAX_TIME_NS`.
    #[inline(always)]
    pub fn push(&mut self, key: Key, first: &[u64], second: &[u64], start_ns: u64, end_ns: u64) {
        let key = key.to_words();
        let predicted = self.entries[self.current].place.successor as usize;
        if spells(self.entries[predicted].place.of(&self.words), key, first, second) {
            self.symbols.push(AS_PREDICTED as u8);
            self.current = predicted;
        } else {
            self.push_unpredicted(predicted, key, first, second);
        }
        let (entry, duration) = (&mut self.entries[self.current], end_ns - start_ns);
        entry.count += 1;
        entry.total_ns = entry.total_ns.saturating_add(duration);
        entry.max_ns = entry.max_ns.max(duration);
        varint::put(&mut self.gaps, varint::step(self.previous_end_ns, start_ns));
        varint::put(&mut self.durations, duration);
        self.previous_end_ns = end_ns;
        self.start_ns = self.start_ns.min(start_ns);
        self.end_ns = self.end_ns.max(end_ns);
        self.count += 1;
    }

    /// Says how long before its start the span just pushed was caused. All have this, or none.
    pub fn push_lead(&mut self, lead_ns: u64) {
        varint::put(&mut self.leads, lead_ns);
    }

    #[inline(never)]
    fn push_unpredicted(
        &mut self,
        predicted: usize,
        key: [u64; KEY_WORDS],
        first: &[u64],
        second: &[u64],
    ) {
        let start = self.words.len();
        self.words.extend(key);
        self.words.extend_from_slice(first);
        self.words.extend_from_slice(second);
        let (earlier, new) = self.words.split_at(start);
        let kind = |words: &[u64]| {
            [
                words.len() as u64,
                words.first().copied().unwrap_or(0),
                words.get(KEY_WORDS).copied().unwrap_or(0),
            ]
        };
        let (content_slot, kind_slot) = (slot(new), slot(&kind(new)));
        let (same, added) = (self.by_content[content_slot] as usize, self.entries.len());

        let chosen = if self.entries[same].place.of(earlier) == new {
            varint::put(&mut self.symbols, 2 * (added - same) as u64);
            self.words.truncate(start);
            same
        } else {
            let is_alike =
                |index: &usize| kind(self.entries[*index].place.of(earlier)) == kind(new);
            let base = [predicted, self.by_kind[kind_slot] as usize]
                .into_iter()
                .find(is_alike)
                .unwrap_or(0);
            varint::put(
                &mut self.symbols,
                if base == predicted { VARIES_PREDICTED } else { 2 * (added - base) as u64 + 1 },
            );
            let base_place = self.entries[base].place;
            put_changes(&mut self.changes, base_place.of(earlier), new);
            let place = Place { start: start as u32, end: self.words.len() as u32, ..base_place };
            self.entries.push(Entry { place, ..Entry::default() });
            // A template that follows itself is taken to go on following itself.
            if base == self.current {
                self.entries[added].place.successor = added as u32;
            }
            self.by_content[content_slot] = added as u32;
            added
        };
        self.by_kind[kind_slot] = chosen as u32;
        self.entries[self.current].place.successor = chosen as u32;
        self.current = chosen;
    }

    /// Packs the chunk and starts the next. `failed` judges a template for the summary.
    pub fn finish(&mut self, mut failed: impl FnMut(&Template) -> bool) -> io::Result<Packed> {
        let mut subjects = BTreeMap::<u32, Totals>::new();
        for entry in &self.entries[1..] {
            let template = Template::from_words(entry.place.of(&self.words));
            let totals = subjects.entry(template.key.subject).or_default();
            totals.subject = template.key.subject;
            totals.count += entry.count;
            totals.errors += if failed(&template) { entry.count } else { 0 };
            totals.unfinished +=
                if template.key.outcome == Outcome::Unfinished { entry.count } else { 0 };
            totals.total_ns = totals.total_ns.saturating_add(entry.total_ns);
            totals.max_ns = totals.max_ns.max(entry.max_ns);
        }
        let summary = Summary {
            process: self.process,
            track: self.track,
            count: self.count as u32,
            start_ns: self.start_ns.min(self.end_ns),
            end_ns: self.end_ns,
            subjects: subjects.into_values().collect(),
        };
        let mut body = Vec::new();
        let columns = [
            (&mut self.symbols, false),
            (&mut self.changes, false),
            (&mut self.gaps, true),
            (&mut self.durations, true),
            (&mut self.leads, true),
        ];
        for (column, is_noise) in columns {
            let packed = if column.is_empty() { Vec::new() } else { compress(column, is_noise)? };
            varint::put(&mut body, packed.len() as u64);
            body.extend(packed);
            column.clear();
        }
        self.words.clear();
        self.entries.clear();
        self.entries.push(Entry::default());
        self.by_content.fill(0);
        self.by_kind.fill(0);
        (self.current, self.count, self.start_ns, self.end_ns, self.previous_end_ns) =
            (0, 0, u64::MAX, 0, 0);
        Ok(Packed { summary, body })
    }
}

/// Word by word: templates are too short to repay `memcmp` or a vectorised loop's set-up.
#[inline(always)]
fn spells(words: &[u64], key: [u64; KEY_WORDS], first: &[u64], second: &[u64]) -> bool {
    let Some((stored_key, rest)) =
        words.split_first_chunk().filter(|(_, rest)| rest.len() == first.len() + second.len())
    else {
        return false;
    };
    let is_same = |one: &[u64], other: &[u64]| one.iter().zip(other).all(|(a, b)| a == b);
    let (stored_first, stored_second) = rest.split_at(first.len());
    let [what, who] = *stored_key;
    what == key[0]
        && who == key[1]
        && is_same(stored_first, first)
        && is_same(stored_second, second)
}

#[inline(always)]
fn slot(words: &[u64]) -> usize {
    let mixed = words.iter().fold(0u64, |hash, word| hash.rotate_left(11).wrapping_add(*word));
    (mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - TABLE_BITS)) as usize
}

/// For each eight words a bit mask of those that differ from `base`, then their steps.
#[inline(always)]
fn put_changes(out: &mut Vec<u8>, base: &[u64], new: &[u64]) {
    if base.is_empty() {
        varint::put(out, new.len() as u64);
        return new.iter().for_each(|word| varint::put(out, *word));
    }
    for (old, new) in base.chunks(8).zip(new.chunks(8)) {
        let mut mask = old
            .iter()
            .zip(new)
            .enumerate()
            .fold(0u8, |mask, (bit, (a, b))| mask | u8::from(a != b) << bit);
        out.push(mask);
        while mask != 0 {
            let index = mask.trailing_zeros() as usize;
            varint::put(out, varint::step(old[index], new[index]));
            mask &= mask - 1;
        }
    }
}

/// Times are noise: searching them for repeats is slow and gains nothing over Huffman codes.
fn compress(column: &[u8], is_noise: bool) -> io::Result<Vec<u8>> {
    let mut compressor =
        zstd::bulk::Compressor::new(if column.len() <= THOROUGH_BYTES && !is_noise {
            THOROUGH_LEVEL
        } else {
            1
        })?;
    if is_noise {
        let huffman_only = [
            CParameter::Strategy(Strategy::ZSTD_fast),
            CParameter::MinMatch(7),
            CParameter::TargetLength(4096),
            CParameter::HashLog(6),
            CParameter::LiteralCompressionMode(ParamSwitch::Enable),
        ];
        huffman_only.into_iter().try_for_each(|parameter| compressor.set_parameter(parameter))?;
    }
    compressor.compress(column)
}
