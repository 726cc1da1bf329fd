//! Arbitrary spans, and their way into a chunk and back.
#![allow(dead_code)]

use gputrace_formats::ProcessId;
use gputrace_formats::spans::{Encoder, Key, MAX_TIME_NS, Outcome, Packed, Spans, Track};
use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        cases,
        ..Default::default()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Whole {
    pub key: Key,
    /// The site and the payload.
    pub words: Vec<u64>,
    pub start_ns: u64,
    pub end_ns: u64,
}

pub fn key(subject: u32) -> Key {
    Key {
        subject,
        depth: 0,
        outcome: Outcome::Returned,
        tid: 1,
        argument_words: 0,
        attachment_words: 0,
    }
}

/// Drawn from a few templates, some of them varied, so that every kind of symbol occurs.
pub fn spans() -> impl Strategy<Value = Vec<Whole>> {
    let word = || prop_oneof![0..3u64, any::<u64>()];
    let outcome = select(vec![Outcome::Returned, Outcome::Unwound, Outcome::Unfinished]);
    let template = (0..3u32, any::<u8>(), outcome, vec(word(), 1..20));
    let time = || prop_oneof![9 => 0..5000u64, 1 => 0..=MAX_TIME_NS];
    let change = proptest::option::weighted(0.3, (0..20usize, word()));
    let uses = vec((0..6usize, change, time(), time()), 1..120);
    (vec(template, 1..6), uses).prop_map(|(templates, uses)| {
        let mut spans = Vec::new();
        for (index, change, one, other) in uses {
            let (subject, depth, outcome, mut words) = templates[index % templates.len()].clone();
            if let Some((at, word)) = change.filter(|(at, _)| *at < words.len()) {
                words[at] = word;
            }
            spans.push(Whole {
                key: Key { depth, outcome, ..key(subject) },
                words,
                start_ns: one.min(other),
                end_ns: one.max(other),
            });
        }
        spans
    })
}

pub fn encoder() -> Encoder {
    Encoder::new(ProcessId(1), Track::Calls)
}

pub fn pack(encoder: &mut Encoder, spans: &[Whole]) -> Packed {
    for (index, span) in spans.iter().enumerate() {
        let (first, second) = span.words.split_at(index % span.words.len());
        encoder.push(span.key, first, second, span.start_ns, span.end_ns);
    }
    encoder.finish(|template| template.site == 0).unwrap()
}

pub fn wholes(spans: &Spans) -> Vec<Whole> {
    let mut wholes = Vec::new();
    for span in &spans.spans {
        let template = spans.template(span.template);
        assert_eq!(span.depth, template.key.depth);
        wholes.push(Whole {
            key: template.key,
            words: [&[template.site], template.payload].concat(),
            start_ns: span.start_ns,
            end_ns: span.start_ns + span.duration_ns,
        });
    }
    wholes
}
