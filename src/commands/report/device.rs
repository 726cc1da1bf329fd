//! The tables of kernels, transfers, memory and devices.

use super::sheet::Unit::{Bytes, Count, Rate, Share, Text, Time};
use super::sheet::{Cell, SPREAD, Sheet, kernel, row, spread, words};
use gputrace_analyzer::{DeviceUse, Profile, show_id};

pub fn kernels(profile: &Profile, sheet: Sheet) -> Sheet {
    if !profile.has_device_times {
        let columns =
            [("launches", Count), ("errors", Count), ("in calls", Time), ("kernel", Text)];
        return sheet.fill(
            "Kernels by launches",
            &[&columns],
            &profile.kernels,
            |(name, stats)| {
                row![stats.count, stats.errors, stats.latencies.total_ns(), kernel(name)]
            },
        );
    }
    let columns = [
        &[("total", Time), ("launches", Count)][..],
        &SPREAD,
        &[("p50 delay", Time), ("kernel", Text)],
    ];
    sheet.fill("Kernels by device time", &columns, &profile.kernels, |(name, stats)| {
        let [delay, ..] = spread(&stats.delays);
        row![stats.latencies.total_ns(), stats.count, spread(&stats.latencies), delay, kernel(name)]
    })
}

fn device_title(used: &DeviceUse) -> Cell {
    let name = used.name.map(|name| format!(" ({name})")).unwrap_or_default();
    words(format_args!("{}, device {}{name}", used.process, show_id(used.api, used.device)))
}

pub fn devices(profile: &Profile, sheet: Sheet) -> Sheet {
    let columns = [
        ("use", Share),
        ("busy", Time),
        ("idle", Time),
        ("first", Time),
        ("last", Time),
        ("device", Text),
    ];
    sheet.fill(
        "Device use, from the first work to the last",
        &[&columns],
        &profile.devices,
        |used| {
            let (share, idle_ns) = (
                (1000.0 * used.busy_share()).round() as u64,
                used.end_ns - used.start_ns - used.busy_ns,
            );
            row![share, used.busy_ns, idle_ns, used.start_ns, used.end_ns, device_title(used)]
        },
    )
}

pub fn gaps(profile: &Profile, sheet: Sheet) -> Sheet {
    let mut gaps: Vec<_> = (profile.devices.iter())
        .flat_map(|used| used.idle_gaps.iter().map(move |gap| (used, gap)))
        .collect();
    gaps.sort_by_key(|(_, gap)| std::cmp::Reverse(gap.duration_ns));
    let columns =
        [("idle", Time), ("from", Time), ("device", Text), ("queued at", Text), ("ended by", Text)];
    sheet.fill("Longest idle gaps", &[&columns], gaps, |(used, gap)| {
        let device = format!("{}, device {}", used.process, show_id(used.api, used.device));
        row![gap.duration_ns, gap.start_ns, words(device), gap.site, kernel(&gap.ended_by)]
    })
}

pub fn streams(profile: &Profile, sheet: Sheet) -> Sheet {
    let columns = [
        ("busy", Time),
        ("commands", Count),
        ("p50 delay", Time),
        ("p99 delay", Time),
        ("max delay", Time),
        ("stream", Text),
    ];
    let title = "Streams, and the delay from a call to the start of its work";
    sheet.fill(title, &[&columns], &profile.streams, |((process, stream), stats)| {
        row![
            stats.latencies.total_ns(),
            stats.count,
            spread(&stats.delays),
            words(format_args!("{process}, {stream}"))
        ]
    })
}

pub fn transfers(profile: &Profile, sheet: Sheet) -> Sheet {
    let title = match profile.has_device_times {
        true => "Transfers",
        false => "Transfers, timed on the host where they block",
    };
    let columns = [
        ("size", Bytes),
        ("count", Count),
        ("time", Time),
        ("bandwidth", Rate),
        ("direction", Text),
    ];
    sheet.fill(title, &[&columns], &profile.transfers, |all| {
        let time = all.bytes_per_second.map(|_| all.moved.total_ns);
        row![
            (all.moved.bytes > 0).then_some(all.moved.bytes),
            all.moved.count,
            time,
            all.bytes_per_second,
            words(all.direction.title())
        ]
    })
}

pub fn memory(profile: &Profile, sheet: Sheet) -> Sheet {
    let columns = [
        ("peak", Bytes),
        ("reached", Time),
        ("at the end", Bytes),
        ("allocations", Count),
        ("process", Text),
    ];
    sheet.fill("Device memory", &[&columns], &profile.memory, |used| {
        row![
            used.peak_bytes,
            used.peak_at_ns,
            used.final_bytes,
            used.allocations,
            words(&used.process)
        ]
    })
}

pub fn owners(profile: &Profile, sheet: Sheet) -> Sheet {
    let owners =
        (profile.memory.iter()).flat_map(|used| used.owners.iter().map(move |owner| (used, owner)));
    let columns = [
        ("size", Bytes),
        ("allocations", Count),
        ("process", Text),
        ("function", Text),
        ("site", Text),
    ];
    sheet.fill("Owners of memory at its peak", &[&columns], owners, |(used, owner)| {
        row![
            owner.bytes,
            owner.allocations,
            words(&used.process),
            words(owner.function),
            owner.site
        ]
    })
}

pub fn resources(profile: &Profile, sheet: Sheet) -> Sheet {
    let attributes = [
        ("registers", ("registers", Count)),
        ("static_shared_bytes", ("shared", Bytes)),
        ("local_bytes", ("local", Bytes)),
        ("constant_bytes", ("constant", Bytes)),
        ("max_threads_per_block", ("max threads", Count)),
        ("binary_version", ("binary", Count)),
        ("ptx_version", ("ptx", Count)),
    ];
    let columns = [&attributes.map(|(_, column)| column)[..], &[("kernel", Text)]];
    sheet.fill("Kernel resources", &columns, &profile.resources, |compiled| {
        let value =
            |name| compiled.attributes.get(name).and_then(|value| u64::try_from(value).ok());
        row![attributes.map(|(name, _)| Cell::from(value(name))), kernel(compiled.name)]
    })
}

pub fn limits(profile: &Profile, sheet: Sheet) -> Sheet {
    let limits = (profile.models.iter())
        .flat_map(|model| model.attributes.0.iter().map(move |limit| (model, limit)));
    sheet.fill(
        "Device limits",
        &[&[("value", Count), ("limit", Text), ("device", Text)]],
        limits,
        |(model, (name, value))| row![u64::try_from(*value).ok(), words(name), words(model.name)],
    )
}
