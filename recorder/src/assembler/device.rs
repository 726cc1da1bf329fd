//! Puts device work on the trace's clock.

use super::{Output, chunks::Chunks};
use crate::Timebase;
use gputrace_formats::spans::{Key, MAX_TIME_NS, Outcome};
use gputrace_ring::Damaged;
use gputrace_ring::work::{DeviceWork, Timing};

/// For each device, what to add to its clock to get the trace's.
#[derive(Default)]
pub struct DeviceClocks(Vec<(u64, i128)>);

const MAX_CLOCKS: usize = 64;

impl DeviceClocks {
    pub fn take(
        &mut self,
        chunks: &mut Chunks<impl FnMut(Output)>,
        timebase: &Timebase,
        tid: u32,
        call_ns: u64,
        body: &[u64],
    ) -> Result<(), Damaged> {
        let (site, rest) = body.split_first().ok_or(Damaged)?;
        let (timing, work) = rest.split_first_chunk().ok_or(Damaged)?;
        let (timing, work) =
            (Timing::from_words(*timing), DeviceWork::from_words(work).ok_or(Damaged)?);

        let bound = |ticks| i128::from(timebase.ns(ticks)) - i128::from(timing.device_then);
        let offset = self.offset(work.device, bound(timing.host_from), bound(timing.host_to));
        // The driver's own conversion errs by a microsecond or so, but work never precedes its cause.
        let start_ns =
            (i128::from(timing.start) + offset).clamp(call_ns.into(), MAX_TIME_NS.into()) as u64;
        let end_ns =
            start_ns.saturating_add(timing.end.saturating_sub(timing.start)).min(MAX_TIME_NS);
        let key = Key {
            subject: work.kind as u32,
            depth: 0,
            outcome: Outcome::Returned,
            tid,
            argument_words: DeviceWork::WORDS as u16,
            attachment_words: 0,
        };
        chunks.push_other(
            key,
            *site,
            &work.to_words(),
            (start_ns, end_ns),
            Some(if tid == 0 { 0 } else { start_ns - call_ns }),
        );
        Ok(())
    }

    /// Each piece of work bounds the offset. Moving it no more than it must keeps the intervals of
    /// one device in their true relation, and follows drift.
    fn offset(&mut self, device: u64, least: i128, most: i128) -> i128 {
        let known = self
            .0
            .iter()
            .position(|(known, _)| *known == device)
            .map(|index| self.0.swap_remove(index).1);
        let offset = known.unwrap_or(least).min(most).max(least);
        self.0.truncate(MAX_CLOCKS);
        self.0.push((device, offset));
        offset
    }
}
