//! A chunk of spans gives back what went in, and a damaged one gives no nonsense.

mod common;

use common::*;
use gputrace_formats::spans::{Outcome, Packed, Spans};
use proptest::{collection::vec, prelude::*, sample::Index};

fn unpacked(packed: &Packed) -> Spans {
    let mut spans = Spans::default();
    spans.unpack(&packed.summary, &packed.body).unwrap();
    spans
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn chunks_round_trip_through_a_reused_encoder_and_decoder(chunks in vec(spans(), 1..4)) {
        let (mut encoder, mut decoded) = (encoder(), Spans::default());
        for spans in chunks {
            let packed = pack(&mut encoder, &spans);
            decoded.unpack(&packed.summary, &packed.body).unwrap();
            prop_assert_eq!(wholes(&decoded), spans);
        }
    }

    #[test]
    fn long_repeats_round_trip(spans in spans(), repeats in vec(1..200usize, 6)) {
        let repeated = spans.iter().zip(repeats).flat_map(|(span, times)| vec![span.clone(); times]);
        let spans: Vec<_> = repeated.collect();
        prop_assert_eq!(wholes(&unpacked(&pack(&mut encoder(), &spans))), spans);
    }

    #[test]
    fn the_summary_agrees_with_the_spans(spans in spans()) {
        let summary = pack(&mut encoder(), &spans).summary;
        prop_assert_eq!(Some(summary.start_ns), spans.iter().map(|span| span.start_ns).min());
        prop_assert_eq!(Some(summary.end_ns), spans.iter().map(|span| span.end_ns).max());
        prop_assert_eq!(summary.subjects.iter().map(|totals| totals.count).sum::<u32>(), summary.count);
        for totals in &summary.subjects {
            let own = || spans.iter().filter(|span| span.key.subject == totals.subject);
            let durations = || own().map(|span| span.end_ns - span.start_ns);
            let unfinished = own().filter(|span| span.key.outcome == Outcome::Unfinished);
            prop_assert_eq!(totals.count as usize, own().count());
            prop_assert_eq!(totals.errors as usize, own().filter(|span| span.words[0] == 0).count());
            prop_assert_eq!(totals.unfinished as usize, unfinished.count());
            prop_assert_eq!(totals.total_ns, durations().fold(0, u64::saturating_add));
            prop_assert_eq!(Some(totals.max_ns), durations().max());
        }
    }

    #[test]
    fn leads_round_trip(spans in spans()) {
        let mut encoder = encoder();
        let leads: Vec<_> = spans.iter().map(|span| span.start_ns / 3).collect();
        for (span, lead) in spans.iter().zip(&leads) {
            encoder.push(span.key, &span.words, &[], span.start_ns, span.end_ns);
            encoder.push_lead(*lead);
        }
        prop_assert_eq!(unpacked(&encoder.finish(|_| false).unwrap()).leads, leads);
    }

    /// The checksum would stop these. A file made on purpose has the right checksum.
    #[test]
    fn a_changed_body_is_refused_or_stays_within_its_summary(spans in spans(), at: Index, byte: u8) {
        let Packed { summary, mut body } = pack(&mut encoder(), &spans);
        *at.get_mut(&mut body) = byte;
        let mut decoded = Spans::default();
        if decoded.unpack(&summary, &body).is_ok() {
            prop_assert_eq!(decoded.spans.len(), spans.len());
            for span in wholes(&decoded) {
                prop_assert!(summary.start_ns <= span.start_ns && span.end_ns <= summary.end_ns);
            }
        }
    }
}

#[test]
fn the_fullest_chunks_are_within_the_readers_limits() {
    for template_words in [1, 700, 64_999] {
        let (mut encoder, mut spans, mut noise) = (encoder(), Vec::new(), 1u64);
        while !encoder.is_full() {
            let mut next = || {
                noise = noise.wrapping_mul(6364136223846793005).wrapping_add(1);
                noise
            };
            let word = |_| if template_words == 1 { 0 } else { next() };
            let words: Vec<_> = (0..template_words).map(word).collect();
            let (key, start_ns) = (key(0), next() >> 5);
            let end_ns = start_ns + (next() >> 5);
            encoder.push(key, &words, &[], start_ns, end_ns);
            spans.push(Whole { key, words, start_ns, end_ns });
        }
        assert!(wholes(&unpacked(&encoder.finish(|_| false).unwrap())) == spans);
    }
}
