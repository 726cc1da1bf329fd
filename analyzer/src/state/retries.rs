//! Tells a program that looks for a launch size that fits from one that loses a launch.

use super::{Call, Mark, State};
use crate::effects::{Effect, Launch, volume};
use gputrace_apis::Api;

pub struct Refused {
    mark: Mark,
    launch: Launch,
    shared_bytes: u64,
    work: u64,
}

impl State<'_> {
    pub(super) fn note_refusal(&mut self, launch: Launch, call: &Call) {
        let (shared_bytes, work) = (self.shared_bytes, self.work);
        self.refused = Some(Refused { mark: call.mark, launch, shared_bytes, work });
    }

    /// The launch that has just failed, if `call` launches its kernel again and asks for less.
    #[inline]
    pub fn retried_launch(&self, call: &Call) -> Option<Mark> {
        let refused = self.refused.as_ref().filter(|refused| refused.work == self.work)?;
        let (Effect::Launch(again), first) = (call.effect(), &refused.launch) else {
            return None;
        };
        // `<<<>>>` has no status to act on, so the next line is more likely the next step.
        let is_same_step = refused.mark.origin == call.mark.origin
            || (call.api() == Api::OpenCl && again.grid == first.grid);
        // `None`, which leaves the size to the driver, is the least.
        let asks_less = again.block.map(volume) < first.block.map(volume)
            || self.shared_bytes < refused.shared_bytes;
        (again.function == first.function && is_same_step && asks_less).then_some(refused.mark)
    }
}
