//! The table that a diff opens with: where the time of each run went.

use super::wording::percent;
use crate::text::{count, time};
use gputrace_analyzer::compare::{Kind, TimeChange, Times};
use std::cmp::Ordering;

pub const COLUMNS: [&str; 6] = ["before", "now", "difference", "change", "count", "total time"];
const SUBJECTS_AT_MOST: usize = 10;
/// A change under this fraction of the largest one explains nothing.
const LEAST_SHARE: u64 = 100;

fn row([old, new]: [u64; 2], counts: String, what: String) -> [String; COLUMNS.len()] {
    let sign = match new.cmp(&old) {
        Ordering::Less => "-",
        Ordering::Equal => "",
        Ordering::Greater => "+",
    };
    let difference = format!("{sign}{}", time(old.abs_diff(new)));
    [time(old), time(new), difference, change([old, new]), counts, what]
}

pub fn change([old, new]: [u64; 2]) -> String {
    match (old, new) {
        (0, 1..) => "new".into(),
        _ => percent((new as f64 - old as f64) / old.max(1) as f64),
    }
}

/// The whole run, and then what changed most.
pub fn rows(times: &Times) -> impl Iterator<Item = [String; COLUMNS.len()]> {
    let whole = [
        (Some(times.duration_ns), "duration"),
        (Some(times.in_calls_ns), "in calls"),
        (times.on_device_ns, "on the device"),
    ];
    let whole = whole.into_iter().filter_map(|(ns, what)| Some(row(ns?, "".into(), what.into())));
    let size = |it: &TimeChange| it.total_ns[0].abs_diff(it.total_ns[1]);
    let least = times.totals.first().map_or(0, size) / LEAST_SHARE;
    let changed = times.totals.iter().take(SUBJECTS_AT_MOST).filter(move |it| size(it) > least);
    whole.chain(changed.map(|it| {
        let [old, new] = it.count.map(count);
        let counts = if old == new { new } else { format!("{old} -> {new}") };
        let what = match it.kind {
            Kind::Function => it.name.clone(),
            kind => format!("{} {}", kind.name(), it.name),
        };
        row(it.total_ns, counts, what)
    }))
}
