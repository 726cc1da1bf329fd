//! Everything that `report` says, gathered in as few passes as it can be.

mod builds;
mod inventory;
mod ranks;
mod transfers;

pub use builds::Build;
pub use inventory::{Attributes, DeviceModel, KernelResources};
pub use ranks::{Lag, RankTimes};
pub use transfers::Transfers;

use crate::calls::{Name, name_of};
use crate::query::Sorter;
use crate::{
    Block, DeviceUse, Groups, Label, Location, MemoryUse, Query, RangeStats, Stats, Tally,
};
use gputrace_formats::spans::{Spans, Track};
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

/// Rows come longest total first.
pub struct Profile<'a> {
    pub calls: Vec<(Name<'a>, Stats<'a>)>,
    /// Whether kernels and transfers have the device's times, rather than those of their calls.
    pub has_device_times: bool,
    /// Without device times, the most launched first.
    pub kernels: Vec<(&'a str, Stats<'a>)>,
    pub devices: Vec<DeviceUse<'a>>,
    /// By process and stream.
    pub streams: Vec<((Label<'a>, String), Stats<'a>)>,
    pub transfers: Vec<Transfers>,
    /// Empty under a filter that splits a process, whose whole history it needs.
    pub memory: Vec<MemoryUse<'a>>,
    pub ranges: Vec<RangeStats<'a>>,
    pub sites: Vec<SiteStats<'a>>,
    pub threads: Vec<(Label<'a>, Stats<'a>)>,
    pub ranks: Vec<RankTimes<'a>>,
    pub lag: Option<Lag>,
    pub builds: Vec<Build<'a>>,
    pub models: Vec<DeviceModel<'a>>,
    pub resources: Vec<KernelResources<'a>>,
}

pub struct SiteStats<'a> {
    pub site: Location<'a>,
    /// The function called there most, by time.
    pub function: &'a str,
    pub calls: Stats<'a>,
    /// Of the work queued there.
    pub device_ns: u64,
}

/// What one track yields. Threads and sites count only outermost calls, so no time counts twice.
#[derive(Default)]
struct Pass<'a> {
    functions: Groups<'a, Name<'a>>,
    kernels: Groups<'a, &'a str>,
    sites: Groups<'a, (Location<'a>, &'a str)>,
    threads: Groups<'a, Label<'a>>,
    streams: Groups<'a, (Label<'a>, String)>,
    transfers: transfers::BySize,
    ranks: ranks::Ranks<'a>,
}

impl<'a> Pass<'a> {
    fn add(&mut self, block: Block<'a>, spans: &Spans, tallies: &[Tally], counts_transfers: bool) {
        if block.track() == Track::Calls {
            self.functions.add(block, spans, tallies, |call| Some(name_of(block.function(call))));
            self.threads.add(block, spans, tallies, |call| {
                (call.key.depth == 0).then(|| block.task(Some(call.key.tid)))
            });
        } else {
            self.streams.add(block, spans, tallies, |span| {
                Some((block.task(None), block.work_record(span)?.place()))
            });
        }
        self.kernels.add(block, spans, tallies, |span| Some(block.kernel(span)?.name.as_str()));
        self.sites.add(block, spans, tallies, |span| {
            Some((
                (span.key.depth == 0).then(|| block.location(span))??,
                name_of(block.function(span)).0,
            ))
        });
        self.ranks.add(block, spans, tallies);
        if counts_transfers {
            self.transfers.add(block, spans);
        }
    }

    fn merge(&mut self, other: Pass<'a>) {
        self.functions.merge(other.functions);
        self.kernels.merge(other.kernels);
        self.sites.merge(other.sites);
        self.threads.merge(other.threads);
        self.streams.merge(other.streams);
        self.transfers.merge(other.transfers);
        self.ranks.merge(other.ranks);
    }
}

impl<'a> Query<'a> {
    pub fn profile(&self) -> Profile<'a> {
        let has_device_times = self.blocks(Track::Device).next().is_some();
        let timed_track = if has_device_times { Track::Device } else { Track::Calls };
        let add = |pass: &mut Pass<'a>, block: Block<'a>, spans: &Spans, tallies: &[Tally]| {
            pass.add(block, spans, tallies, block.track() == timed_track);
        };
        let replays_memory = self.filter == self.filter.whole_processes();
        let [mut host, device] = [Track::Calls, Track::Device].map(|track| {
            let is_left = |block: &Block| !(replays_memory && block.changes_memory());
            self.fold_tallies(self.blocks(track).filter(is_left), add, Pass::merge)
        });
        // The other chunks are tallied while they are decoded for their allocations.
        let idle = Mutex::new(Vec::<(Pass, Sorter)>::new());
        let idle = || idle.lock().unwrap_or_else(PoisonError::into_inner);
        let tally = |block: Block<'a>, spans: &Spans| {
            let (mut pass, mut sorter) = idle().pop().unwrap_or_default();
            add(&mut pass, block, spans, sorter.sort(Track::Calls, spans));
            idle().push((pass, sorter));
        };
        let memory = if replays_memory { self.memory_use_sharing(tally) } else { Vec::new() };
        idle().drain(..).for_each(|(pass, _)| host.merge(pass));
        let mut launches = host.kernels.sorted();
        launches.sort_by_key(|(_, stats)| std::cmp::Reverse(stats.count));
        let (kernels, transfers) = match has_device_times {
            true => (device.kernels.sorted(), device.transfers),
            false => (launches, host.transfers),
        };
        host.ranks.merge(device.ranks);
        let (ranks, lag) = host.ranks.compare();
        Profile {
            calls: host.functions.sorted(),
            has_device_times,
            resources: self.resources(kernels.iter().map(|(name, _)| *name)),
            kernels,
            devices: self.device_use(),
            streams: device.streams.sorted(),
            transfers: transfers.by_direction(),
            memory,
            ranges: self.range_stats(),
            sites: join_sites(host.sites, device.sites),
            threads: host.threads.sorted(),
            ranks,
            lag,
            builds: self.builds(),
            models: self.device_models(),
        }
    }
}

fn join_sites<'a>(
    calls: Groups<'a, (Location<'a>, &'a str)>,
    work: Groups<'a, (Location<'a>, &'a str)>,
) -> Vec<SiteStats<'a>> {
    let mut sites = BTreeMap::new();
    for ((site, function), calls) in calls.sorted() {
        let row = SiteStats { site, function, calls: Stats::default(), device_ns: 0 };
        sites.entry(site).or_insert(row).calls.merge(calls);
    }
    for ((site, _), work) in work.sorted() {
        let row = SiteStats { site, function: "", calls: Stats::default(), device_ns: 0 };
        sites.entry(site).or_insert(row).device_ns = work.latencies.total_ns();
    }
    let mut sites: Vec<_> = sites.into_values().collect();
    sites.sort_by_key(|row| std::cmp::Reverse(row.calls.latencies.total_ns().max(row.device_ns)));
    sites
}
