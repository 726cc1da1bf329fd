//! Hands timed device work to the recorder.

use crate::{hook, process};
use core::sync::atomic::Ordering;
use gputrace_ring::record::Kind;
use gputrace_ring::work::{Cause, DeviceWork, Timing};

pub fn record(cause: Cause, timing: Timing, work: DeviceWork) {
    let body = [cause.site].into_iter().chain(timing.to_words()).chain(work.to_words());
    if hook::with_lane(|lane| lane.write(Kind::Work, cause.tid, cause.began, body)) != Some(true) {
        count_lost(1);
    }
}

pub fn count_lost(count: u64) {
    process::control().lost_device_work.fetch_add(count, Ordering::Relaxed);
}
