//! Drains a ring whose cursors and words hold anything. What comes out must be a valid trace.
#![no_main]

use gputrace_formats::ProcessId;
use gputrace_formats::spans::Spans;
use gputrace_recorder::{Assembled, Assembler, Timebase};
use gputrace_ring::record::{Header, Kind};
use gputrace_ring::{Consumer, Cursors, Damaged, Producer, Ring};
use libfuzzer_sys::arbitrary::{Result, Unstructured};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const RING_WORDS: usize = 160;
const RECORD_WORDS: usize = 32;

libfuzzer_sys::fuzz_target!(|input: &[u8]| play(Unstructured::new(input)).unwrap_or_default());

fn play(mut input: Unstructured) -> Result<()> {
    let (cursors, words) = (Cursors::default(), [0; RING_WORDS].map(AtomicU64::new));
    let ring = || Ring { cursors: &cursors, words: &words };
    let (mut producer, mut consumer) = (Producer::new(ring(), RECORD_WORDS), Consumer::new(ring()));
    let mut assembler = Assembler::new(ProcessId(0), Timebase::IDENTITY, |output| {
        if let Assembled::Spans(packed) = output {
            Spans::default().unpack(&packed.summary, &packed.body).unwrap();
        }
    });
    let mut pending = Vec::new();
    while !input.is_empty() {
        match input.int_in_range(0..=7u8)? {
            0 => input.choose(&words)?.store(input.arbitrary()?, Relaxed),
            1 => input.choose(&cursors.all())?.store(input.arbitrary()?, Relaxed),
            2 => assembler.flush(),
            3 => {
                let taken = consumer.take(input.arbitrary::<u8>()?.into(), &mut pending);
                match taken.and_then(|_| assembler.feed(&pending)) {
                    Ok(used) => drop(pending.drain(..used)),
                    Err(Damaged) => {
                        consumer.skip_unread();
                        pending.clear();
                        assembler.note_damage();
                    }
                }
            }
            _ if producer.has_room() || producer.find_room(RECORD_WORDS) => {
                // SAFETY: there is room.
                let length = write_record(&mut input, unsafe { producer.space() })?;
                producer.publish(length);
            }
            _ => {}
        }
    }
    assembler.finish();
    Ok(())
}

/// Its length is right. Its kind, its nesting and its body need not be.
fn write_record(input: &mut Unstructured, space: &[AtomicU64]) -> Result<usize> {
    let (depth, length) = (input.int_in_range(0..=70)?, input.int_in_range(2..=RECORD_WORDS)?);
    let header = Header::new(Kind::Enter, depth, length, input.arbitrary::<u16>()?.into());
    space[0].store(header.0 + input.int_in_range(0..=15)?, Relaxed);
    for word in &space[1..length] {
        let value = match input.arbitrary::<u8>()? {
            0xff => input.arbitrary()?,
            high @ 0xf0.. => u64::from(high & 0xf) << 32 | u64::from(input.arbitrary::<u8>()?),
            small => small.into(),
        };
        word.store(value, Relaxed);
    }
    Ok(length)
}
