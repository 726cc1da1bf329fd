//! The HTML page's figures, as inline SVG: labels on the left, a plot on the right, an axis below.

use super::html::escape;
use super::sheet::{abridge, short_name};
use crate::text::{bytes, time};
use gputrace_analyzer::{
    Grid, Lane, LaneKind, MemoryUse, Query, Stats, Transfers, ZoomIndex, show_id,
};
use gputrace_formats::spans::Track;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::fmt::{Result, Write};
use std::mem::discriminant;
use std::ops::Range;

const LEFT: f64 = 290.0;
const WIDTH: f64 = 870.0;
const ROW: f64 = 22.0;
const PLOT_HEIGHT: f64 = 180.0;
const LABEL_CHARS: usize = 40;
const LANES: usize = 40;
const CELLS: usize = 800;
const COLOURS: [&str; 8] =
    ["#4477aa", "#ee6677", "#228833", "#ccbb44", "#66ccee", "#aa3377", "#ee8833", "#999999"];

/// Opens a figure with lines at `ticks`, which lie between zero and one.
fn begin(
    svg: &mut String,
    name: &str,
    height: f64,
    ticks: impl Iterator<Item = (f64, String)>,
) -> Result {
    writeln!(
        svg,
        "<svg role=\"img\" aria-label=\"{name}\" viewBox=\"0 -10 1200 {}\">",
        height + 34.0
    )?;
    ticks.map(|(at, label)| (x_at(at), label)).try_for_each(|(x, label)| {
        write!(svg, "<line x1=\"{x:.1}\" x2=\"{x:.1}\" y2=\"{height}\"/>")?;
        writeln!(
            svg,
            "<text x=\"{x:.1}\" y=\"{}\" text-anchor=\"middle\">{label}</text>",
            height + 16.0
        )
    })
}

fn x_at(share: f64) -> f64 {
    LEFT + WIDTH * share.clamp(0.0, 1.0)
}

fn share(window: &Range<u64>, at_ns: u64) -> f64 {
    at_ns.saturating_sub(window.start) as f64
        / window.end.saturating_sub(window.start).max(1) as f64
}

/// Past the first, as offsets: three digits cannot tell apart the moments of a narrow window.
fn time_ticks(window: &Range<u64>) -> impl Iterator<Item = (f64, String)> {
    let (start, step) = (window.start, window.end.saturating_sub(window.start) / 5);
    (0..=5).map(move |tick| {
        (tick as f64 / 5.0, if tick == 0 { time(start) } else { format!("+{}", time(tick * step)) })
    })
}

fn label(svg: &mut String, row: usize, text: &str, colour: Option<&str>) -> Result {
    let (y, style) =
        (row as f64 * ROW + 15.0, colour.map(|colour| format!(" style=\"fill:{colour}\"")));
    writeln!(
        svg,
        "<text y=\"{y}\"{}>{}<title>{}</title></text>",
        style.unwrap_or_default(),
        escape(abridge(text, LABEL_CHARS)),
        escape(text)
    )
}

/// A bar that stands on the bottom of a row and fills `fullness` of it.
fn bar(
    svg: &mut String,
    row: usize,
    across: Range<f64>,
    fullness: f64,
    colour: &str,
    title: &str,
) -> Result {
    let (x, height) = (x_at(across.start), (fullness.min(1.0) * (ROW - 4.0)).max(2.0));
    let (y, width) = ((row + 1) as f64 * ROW - 2.0 - height, x_at(across.end) - x);
    write!(
        svg,
        "<rect x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{height:.1}\" fill=\"{colour}\">"
    )?;
    writeln!(svg, "<title>{}</title></rect>", escape(title))
}

pub fn timeline(svg: &mut String, query: &Query) -> Result {
    let (extent, asked) = (query.set.extent(), query.filter.window.clone().unwrap_or(0..u64::MAX));
    let window = extent.start.max(asked.start)..extent.end.min(asked.end);
    if window.is_empty() {
        return Ok(());
    }
    let processes = query.with(query.filter.whole_processes());
    let tracks = [Track::Ranges, Track::Calls, Track::Device].into_iter();
    let blocks = tracks.flat_map(|track| processes.blocks(track));
    let index = ZoomIndex::of(
        blocks.filter(|block| block.start_ns() < window.end && block.end_ns() >= window.start),
    );
    index.build(&query.progress);
    let (lanes, left_out) = busiest(&index, &window);
    let grid = Grid::covering(window.clone(), CELLS);
    let frame = index.frame(grid, |lane| lanes.contains(lane));
    svg.push_str("<h2>Timeline</h2>\n");
    begin(svg, "timeline", frame.lanes.len() as f64 * ROW, time_ticks(&window))?;
    for (row, (lane, cells)) in frame.lanes.iter().enumerate() {
        label(svg, row, &lane_title(query, lane), None)?;
        let looks = cells.iter().map(|cell| {
            let eighths =
                (8.0 * cell.busy_ns as f64 / (1u64 << grid.shift) as f64).round().min(8.0);
            cell.longest.as_ref().map(|(_, name)| (name, eighths))
        });
        let mut first = 0;
        for run in looks.collect::<Vec<_>>().chunk_by(|one, next| one == next) {
            let [start, end] =
                [first, first + run.len()].map(|cell| share(&window, grid.cell_start_ns(cell)));
            if let Some((name, eighths)) = run[0] {
                let colour = COLOURS[name.bytes().map(usize::from).sum::<usize>() % COLOURS.len()];
                bar(svg, row, start..end, eighths / 8.0, colour, &short_name(name))?;
            }
            first += run.len();
        }
    }
    let more =
        if left_out > 0 { format!(" {left_out} more lanes are not shown.") } else { String::new() };
    writeln!(
        svg,
        "</svg>\n<p class=about>Height is how busy a lane was. Colour and tooltip are of its longest span.{more}</p>"
    )
}

/// The lanes to show, and how many others there are. Threads and streams share the room.
fn busiest(index: &ZoomIndex, window: &Range<u64>) -> (Vec<Lane>, usize) {
    let is_outer = |lane: &Lane| {
        !matches!(
            lane.kind,
            LaneKind::Calls { depth: 1.., .. } | LaneKind::Ranges { depth: 2.., .. }
        )
    };
    let coarse = index.frame(Grid::covering(window.clone(), 8), is_outer);
    let mut lanes: Vec<_> = coarse.lanes.iter().collect();
    lanes.sort_by_key(|(_, cells)| Reverse(cells.iter().map(|cell| cell.count).sum::<u64>()));
    let mut taken = HashMap::new();
    lanes.sort_by_cached_key(|(lane, _)| {
        *taken.entry(discriminant(&lane.kind)).and_modify(|count| *count += 1).or_insert(0)
    });
    let left_out = lanes.len().saturating_sub(LANES);
    (lanes.into_iter().take(LANES).map(|(lane, _)| *lane).collect(), left_out)
}

fn lane_title(query: &Query, lane: &Lane) -> String {
    let member = &query.set.members[lane.member];
    let process = match member.rank().filter(|_| member.has_company) {
        Some(rank) => format!("rank {rank}"),
        None => format!("pid {}", member.trace.pid(lane.process)),
    };
    match lane.kind {
        LaneKind::Ranges { tid, .. } => format!("{process}, NVTX of thread {tid}"),
        LaneKind::Calls { tid, .. } => format!("{process}, thread {tid}"),
        LaneKind::Stream { api, stream, .. } => {
            format!("{process}, stream {}", show_id(api, stream))
        }
    }
}

/// Histograms on one logarithmic axis.
pub fn latencies<'s>(
    svg: &mut String,
    rows: impl Iterator<Item = (&'s str, &'s Stats<'s>)>,
) -> Result {
    const BINS_IN_DECADE: usize = 12;
    let rows: Vec<_> =
        rows.filter(|(_, stats)| stats.latencies.count() > 0).take(super::page::TOP_ROWS).collect();
    let all = || {
        rows.iter()
            .flat_map(|(_, stats)| stats.latencies.counts())
            .map(|(ns, _)| ns.max(1).ilog10())
    };
    let (Some(lowest), Some(highest)) = (all().min(), all().max()) else {
        return Ok(());
    };
    let decades = highest + 1 - lowest;
    let ticks = (0..=decades).map(|decade| {
        (f64::from(decade) / f64::from(decades), time(10u64.saturating_pow(lowest + decade)))
    });
    begin(svg, "latency distributions", rows.len() as f64 * ROW, ticks)?;
    for (row, (name, stats)) in rows.iter().enumerate() {
        label(svg, row, name, None)?;
        let mut bins = vec![0; decades as usize * BINS_IN_DECADE];
        let last = bins.len() - 1;
        for (ns, count) in stats.latencies.counts() {
            bins[((((ns.max(1) as f64).log10() - f64::from(lowest)) * BINS_IN_DECADE as f64)
                as usize)
                .min(last)] += count;
        }
        let (fullest, edge) =
            (bins.iter().max().copied().unwrap_or(1) as f64, |bin| bin as f64 / bins.len() as f64);
        for (bin, count) in bins.iter().enumerate().filter(|(_, count)| **count > 0) {
            bar(
                svg,
                row,
                edge(bin)..edge(bin + 1),
                *count as f64 / fullest,
                COLOURS[0],
                &count.to_string(),
            )?;
        }
    }
    writeln!(svg, "</svg>")
}

/// Named lines through points whose `x` lies between zero and one.
fn lines(
    svg: &mut String,
    series: &[(String, Vec<(f64, u64)>)],
    show: fn(u64) -> String,
    has_dots: bool,
) -> Result {
    let highest =
        series.iter().flat_map(|(_, points)| points).map(|(_, y)| *y).max().unwrap_or(0).max(1);
    let y_at = |value: u64| PLOT_HEIGHT * (1.0 - value as f64 / highest as f64);
    for value in [0, highest / 2, highest] {
        let y = y_at(value);
        write!(svg, "<line x1=\"{LEFT}\" x2=\"{}\" y1=\"{y:.1}\" y2=\"{y:.1}\"/>", LEFT + WIDTH)?;
        writeln!(
            svg,
            "<text x=\"{}\" y=\"{:.1}\" text-anchor=\"end\">{}</text>",
            LEFT - 8.0,
            y + 4.0,
            show(value)
        )?;
    }
    for (row, ((name, points), colour)) in series.iter().zip(COLOURS).enumerate() {
        label(svg, row, name, Some(colour))?;
        let places = || points.iter().map(|(x, y)| (x_at(*x), y_at(*y)));
        let path: Vec<_> = places().map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
        writeln!(svg, "<polyline stroke=\"{colour}\" points=\"{}\"/>", path.join(" "))?;
        for (x, y) in places().filter(|_| has_dots) {
            writeln!(svg, "<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"3.5\" fill=\"{colour}\"/>")?;
        }
    }
    writeln!(svg, "</svg>")
}

pub fn memory(svg: &mut String, processes: &[MemoryUse], run: Range<u64>) -> Result {
    let steps = |used: &MemoryUse| {
        let (mut points, mut held) = (vec![(0.0, 0)], 0);
        for level in &used.series {
            points.extend(
                [held, level.max_bytes, level.bytes].map(|bytes| (share(&run, level.at_ns), bytes)),
            );
            held = level.bytes;
        }
        points.push((1.0, held));
        (used.process.to_string(), points)
    };
    begin(svg, "device memory over time", PLOT_HEIGHT, time_ticks(&run))?;
    lines(svg, &processes.iter().map(steps).collect::<Vec<_>>(), bytes, false)
}

pub fn bandwidth(svg: &mut String, transfers: &[Transfers]) -> Result {
    let largest = transfers.iter().flat_map(|all| &all.by_size).map(|(power, _)| *power).max();
    let decades = (1u64 << largest.unwrap_or(0)).ilog10() + 1;
    let rates = |all: &Transfers| {
        let across = |power: u32| f64::from(power) * 2f64.log10() / f64::from(decades);
        let points = all
            .by_size
            .iter()
            .filter_map(|(power, moved)| Some((across(*power), moved.bytes_per_second()?)));
        all.bytes_per_second.map(|_| (all.direction.title().to_owned(), points.collect()))
    };
    let series: Vec<_> = transfers.iter().filter_map(rates).collect();
    if series.is_empty() {
        return Ok(());
    }
    let ticks = (0..=decades).map(|decade| {
        (f64::from(decade) / f64::from(decades), bytes(10u64.saturating_pow(decade)))
    });
    begin(svg, "bandwidth by size of transfer", PLOT_HEIGHT, ticks)?;
    lines(svg, &series, |rate| format!("{}/s", bytes(rate)), true)
}
