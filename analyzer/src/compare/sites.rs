//! The call sites behind a change. An edit moves lines, so sites are not matched by line alone.

use super::{Measure, Series};
use crate::Location;
use serde::{Deserialize, Serialize};

const SHOWN_AT_MOST: usize = 5;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    pub function: Option<String>,
    pub line: Option<u32>,
    /// As [`Location`] shows it.
    pub at: String,
}

impl From<Location<'_>> for Place {
    fn from(location: Location) -> Place {
        Place {
            function: location.function.map(String::from),
            line: location.line,
            at: location.to_string(),
        }
    }
}

/// Its figures are sums over the runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    #[serde(flatten)]
    pub place: Place,
    pub count: u64,
    /// Its typical latency times its count.
    pub time_ns: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SiteChange {
    #[serde(flatten)]
    pub place: Place,
    /// A count per run, or a typical latency. `None` where the site is new or has moved.
    pub old: Option<u64>,
    pub new: u64,
}

/// Keeps `sites` in order of their place.
pub(super) fn add(sites: &mut Vec<Site>, site: &Site) {
    match sites.binary_search_by(|known| known.place.cmp(&site.place)) {
        Ok(index) => {
            sites[index].count = sites[index].count.saturating_add(site.count);
            sites[index].time_ns = sites[index].time_ns.saturating_add(site.time_ns);
        }
        Err(index) => sites.insert(index, site.clone()),
    }
}

/// The sites that added most, and at least a tenth of what the first did.
pub(super) fn behind(old: &Series, new: &Series, measure: Measure) -> Vec<SiteChange> {
    let value = |series: &Series, site: &Site| match measure {
        Measure::Count => site.count.div_ceil(series.count.len().max(1) as u64),
        Measure::Latency(_) => site.time_ns / site.count.max(1),
    };
    let mut changes = Vec::new();
    for group in new.sites.chunk_by(|a, b| a.place.function == b.place.function) {
        let function = &group[0].place.function;
        let start = (old.sites).partition_point(|site| site.place.function < *function);
        let length = old.sites[start..].partition_point(|site| site.place.function == *function);
        for (site, partner) in group.iter().zip(partners(&old.sites[start..][..length], group)) {
            let change = SiteChange {
                place: site.place.clone(),
                old: partner.map(|partner| value(old, partner)),
                new: value(new, site),
            };
            let growth = change.new.saturating_sub(change.old.unwrap_or(0));
            let weight = if measure == Measure::Count { 1 } else { site.count };
            changes.push((growth.saturating_mul(weight), change));
        }
    }
    changes.sort_by_key(|(added, _)| std::cmp::Reverse(*added));
    let least = changes.first().map_or(0, |(added, _)| added / 10);
    let shown = changes.into_iter().take_while(|(added, _)| *added > least);
    shown.take(SHOWN_AT_MOST).map(|(_, change)| change).collect()
}

/// For each of one function's new sites, the old one that it was: by their order if there are as
/// many as before, or else by line, allowing for the shift of the lines below an insertion.
fn partners<'a>(old: &'a [Site], new: &[Site]) -> Vec<Option<&'a Site>> {
    if old.len() == new.len() {
        return old.iter().map(Some).collect();
    }
    let unmoved = |site: &Site| {
        let index = old.binary_search_by(|known| known.place.cmp(&site.place));
        index.ok().map(|index| &old[index])
    };
    let mut partners: Vec<_> = new.iter().map(unmoved).collect();
    let line = |site: &Site| site.place.line.map(i64::from);
    let mut shift = None;
    for ((was, site), partner) in
        old.iter().rev().zip(new.iter().rev()).zip(partners.iter_mut().rev())
    {
        let moved = line(site).zip(line(was)).map(|(now, before)| now - before);
        if partner.is_some()
            || moved.is_none()
            || *shift.get_or_insert(moved) != moved
            || unmoved_in(new, was)
        {
            break;
        }
        *partner = Some(was);
    }
    partners
}

fn unmoved_in(new: &[Site], was: &Site) -> bool {
    new.binary_search_by(|site| site.place.cmp(&was.place)).is_ok()
}
