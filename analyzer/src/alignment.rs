//! Puts several traces on one time axis, whose zero is the earliest start among them.

use crate::Member;
use gputrace_formats::spans::MAX_TIME_NS;
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Alignment {
    pub hosts: usize,
    /// How far apart two hosts' clocks can be: zero for one host, none if any is unsynchronised.
    pub uncertainty_ns: Option<u64>,
}

/// Traces from one boot are placed by its monotonic clock, and boots by their wall clocks.
pub fn align(members: &mut [Member]) -> Alignment {
    let mut boots = BTreeMap::new();
    let starts: Vec<Option<i128>> = members
        .iter()
        .map(|member| {
            let (run, sync) = (member.trace.run.as_ref()?, member.trace.syncs.first()?);
            let first = boots.entry((run.host.clone(), run.boot_id.clone())).or_insert(*sync);
            Some(
                i128::from(first.unix_ns) - i128::from(first.monotonic_ns)
                    + i128::from(sync.monotonic_ns)
                    - i128::from(sync.trace_ns),
            )
        })
        .collect();
    let earliest = starts.iter().flatten().min().copied().unwrap_or(0);
    for (member, start) in members.iter_mut().zip(&starts) {
        member.offset_ns =
            start.map_or(0, |start| (start - earliest).min(MAX_TIME_NS.into()) as u64);
    }
    let bounds: Option<Vec<u64>> = boots.values().map(|sync| sync.uncertainty_ns).collect();
    let two_largest = |mut bounds: Vec<u64>| {
        bounds.sort_unstable();
        bounds.into_iter().rev().take(2).fold(0, u64::saturating_add)
    };
    Alignment {
        hosts: boots.len(),
        uncertainty_ns: if boots.len() > 1 { bounds.map(two_largest) } else { Some(0) },
    }
}
