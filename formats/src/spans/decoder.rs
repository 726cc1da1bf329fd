//! Unpacks a chunk of spans, trusting nothing in it.

use super::*;
use crate::{Malformed, varint};

/// What a full chunk of the longest numbers needs.
const MAX_COLUMN_BYTES: usize = 11 * (FULL_WORDS + MAX_TEMPLATE_WORDS);
/// The symbols of a stretch of polling.
const REPEATS: [u8; 64] = [AS_PREDICTED as u8; 64];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// An index for [`Spans::template`].
    pub template: u32,
    /// The template's, here because ordering needs it.
    pub depth: u8,
    pub start_ns: u64,
    pub duration_ns: u64,
}

#[derive(Default)]
pub struct Spans {
    words: Vec<u64>,
    places: Vec<Place>,
    /// In the order in which they ended, so a call follows those nested in it.
    pub spans: Vec<Span>,
    /// For each span, how long before its start it was caused; empty on tracks without causes.
    pub leads: Vec<u64>,
    columns: [Vec<u8>; 5],
    /// Each span's template.
    chosen: Vec<u32>,
    decompressor: Option<zstd::bulk::Decompressor<'static>>,
}

impl Spans {
    pub fn template(&self, index: u32) -> Template<'_> {
        Template::from_words(self.places[index as usize + 1].of(&self.words))
    }

    pub fn templates(&self) -> impl ExactSizeIterator<Item = Template<'_>> {
        (0..self.places.len().saturating_sub(1) as u32).map(|index| self.template(index))
    }

    /// Adds a copy of a template that has no attachments, with these. Returns its index.
    pub fn attach(&mut self, index: u32, attachments: &[u64]) -> u32 {
        let Template { mut key, site, payload, .. } = self.template(index);
        key.attachment_words = attachments.len() as u16;
        let words = [&key.to_words()[..], &[site], payload, attachments].concat();
        let start = self.words.len() as u32;
        self.words.extend(words);
        let end = self.words.len() as u32;
        self.places.push(Place { start, end, successor: 0, depth: key.depth });
        self.places.len() as u32 - 2
    }

    /// Keeps the spans for which `kept` is true, and every template.
    pub fn retain(&mut self, kept: &[bool]) {
        let (mut for_spans, mut for_leads) = (kept.iter(), kept.iter());
        self.spans.retain(|_| for_spans.next() == Some(&true));
        self.leads.retain(|_| for_leads.next() == Some(&true));
    }

    /// Numbers the templates anew.
    pub fn drop_unused_templates(&mut self) {
        let mut numbers = vec![None; self.places.len()];
        let (mut words, mut places) = (Vec::new(), vec![Place::default()]);
        for span in &mut self.spans {
            span.template = *numbers[span.template as usize].get_or_insert_with(|| {
                let (place, start) = (self.places[span.template as usize + 1], words.len() as u32);
                words.extend(place.of(&self.words));
                places.push(Place { start, end: words.len() as u32, ..place });
                places.len() as u32 - 2
            });
        }
        (self.words, self.places) = (words, places);
    }

    /// Frees what only the next [`Spans::unpack`] would use.
    pub fn shrink(&mut self) {
        (self.columns, self.chosen, self.decompressor) = Default::default();
        self.spans.shrink_to_fit();
        self.leads.shrink_to_fit();
    }

    /// The memory that it takes once shrunk.
    pub fn bytes(&self) -> usize {
        8 * (self.words.capacity() + self.leads.capacity())
            + size_of::<Place>() * self.places.capacity()
            + size_of_val(&self.spans[..])
    }

    /// Holds no spans after an error.
    pub fn unpack(&mut self, summary: &Summary, body: &[u8]) -> Result<(), Malformed> {
        self.overwrite(summary, body).inspect_err(|_| self.spans.clear())
    }

    fn overwrite(&mut self, summary: &Summary, body: &[u8]) -> Result<(), Malformed> {
        self.words.clear();
        self.places.clear();
        self.leads.clear();
        summary.is_plausible().then_some(()).ok_or(Malformed)?;
        self.decompress(body)?;
        self.places.push(Place::default());
        // A column at a time: one loop over all of them would not fit the registers.
        self.take_symbols(summary.count as usize)?;
        self.take_times(summary)?;
        let [.., leads] = &self.columns;
        let mut leads = &leads[..];
        if !leads.is_empty() {
            for span in &self.spans {
                self.leads.push(varint::take(&mut leads)?.min(span.start_ns));
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn take_symbols(&mut self, count: usize) -> Result<(), Malformed> {
        let Spans { words, places, chosen, columns: [symbols, changes, ..], .. } = self;
        let (mut symbols, mut changes, mut current) = (&symbols[..], &changes[..], 0);
        chosen.resize(count, 0);
        for stretch in chosen.chunks_mut(REPEATS.len()) {
            let repeats_itself = current != 0 && places[current].successor as usize == current;
            if repeats_itself && let Some(rest) = symbols.strip_prefix(&REPEATS) {
                stretch.fill(current as u32 - 1);
                symbols = rest;
                continue;
            }
            for chosen in stretch {
                current = match varint::take(&mut symbols)? {
                    AS_PREDICTED => places[current].successor as usize,
                    symbol => follow(symbol, current, &mut changes, places, words)?,
                };
                *chosen = (current as u32).checked_sub(1).ok_or(Malformed)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn take_times(&mut self, summary: &Summary) -> Result<(), Malformed> {
        let Spans { places, chosen, spans, columns: [_, _, gaps, durations, _], .. } = self;
        let (mut gaps, mut durations, places) = (&gaps[..], &durations[..], &places[1..]);
        let (earliest_ns, latest_ns, mut end_ns) = (summary.start_ns, summary.end_ns, 0);
        spans.resize(chosen.len(), Span::default());
        for (span, &template) in spans.iter_mut().zip(&*chosen) {
            let start_ns = varint::apply(end_ns, varint::take(&mut gaps)?);
            let duration_ns = varint::take(&mut durations)?;
            end_ns = start_ns.checked_add(duration_ns).ok_or(Malformed)?;
            if start_ns < earliest_ns || end_ns > latest_ns {
                return Err(Malformed);
            }
            *span =
                Span { template, depth: places[template as usize].depth, start_ns, duration_ns };
        }
        Ok(())
    }

    fn decompress(&mut self, mut body: &[u8]) -> Result<(), Malformed> {
        let decompressor = self.decompressor.get_or_insert_default();
        for column in &mut self.columns {
            let length = varint::take(&mut body)? as usize;
            let packed = body.split_off(..length).ok_or(Malformed)?;
            column.clear();
            if !packed.is_empty() {
                let bytes = zstd::zstd_safe::get_frame_content_size(packed).ok().flatten();
                column.reserve(
                    bytes.filter(|bytes| *bytes <= MAX_COLUMN_BYTES as u64).ok_or(Malformed)?
                        as usize,
                );
                decompressor.decompress_to_buffer(packed, column).map_err(|_| Malformed)?;
            }
        }
        Ok(())
    }
}

/// The template that an unpredicted symbol names or adds.
fn follow(
    symbol: u64,
    current: usize,
    changes: &mut &[u8],
    places: &mut Vec<Place>,
    words: &mut Vec<u64>,
) -> Result<usize, Malformed> {
    let added = places.len();
    let named = match symbol {
        VARIES_PREDICTED => places[current].successor as usize,
        _ => added.checked_sub((symbol / 2) as usize).ok_or(Malformed)?,
    };
    let chosen = if symbol.is_multiple_of(2) {
        named
    } else {
        let (base, start) = (places[named], words.len());
        (start < FULL_WORDS).then_some(()).ok_or(Malformed)?;
        take_changes(changes, base, words)?;
        let successor = if named == current { added as u32 } else { base.successor };
        let depth = Template::from_words(&words[start..]).key.depth;
        places.push(Place { start: start as u32, end: words.len() as u32, successor, depth });
        added
    };
    places[current].successor = chosen as u32;
    Ok(chosen)
}

fn take_changes(changes: &mut &[u8], base: Place, words: &mut Vec<u64>) -> Result<(), Malformed> {
    let start = words.len();
    if base.start == base.end {
        let length = varint::take(changes)?;
        (length <= MAX_TEMPLATE_WORDS as u64).then_some(()).ok_or(Malformed)?;
        return (0..length).try_for_each(|_| varint::take(changes).map(|word| words.push(word)));
    }
    words.extend_from_within(base.start as usize..base.end as usize);
    for group in words[start..].chunks_mut(8) {
        let mut mask = *changes.split_off_first().ok_or(Malformed)?;
        while mask != 0 {
            let word = group.get_mut(mask.trailing_zeros() as usize).ok_or(Malformed)?;
            *word = varint::apply(*word, varint::take(changes)?);
            mask &= mask - 1;
        }
    }
    Ok(())
}
