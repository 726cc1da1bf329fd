//! The first screen: what ran, where its time went, and the places worth a look.

use super::{TALL, WIDE, halves};
use crate::context::{Context, Effect, Hints, NO_DEVICE_TIMES, Screen, Show};
use crate::draw::{Row, bar, heading, moment, padded, percent, put, row_of, share, text, wrapped};
use crate::input::Input;
use crate::study::{Figures, Kind, Known};
use crate::theme::{self, ACCENT, BAD, CHOSEN, FAINT, GOOD, HEADING, PLAIN, STRONG, WARNING};
use gputrace_formats::Ending;
use gputrace_text::{bytes, count, counted, time};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

const LOADS_SHOWN: usize = 4;
/// The rows that a wide screen usually has above its top functions and kernels.
const ABOVE_THE_TOPS: usize = 19;

#[derive(Clone, Copy)]
enum Link {
    Slowest,
    IdleGap,
    PeakMemory,
    Subject(Kind, usize),
    Finding(usize),
}

type Items = Vec<(Row, Option<Link>)>;

#[derive(Default)]
pub struct Overview {
    chosen: usize,
    top: usize,
    /// Where each link was drawn; nowhere if it is out of view.
    links: Vec<(Link, Rect)>,
}

fn unlinked(rows: impl IntoIterator<Item = Row>) -> Items {
    rows.into_iter().map(|row| (row, None)).collect()
}

fn about(cx: &Context, width: u16) -> Items {
    let figures = &cx.known.figures;
    let Figures { calls, errors, .. } = *figures;
    let failed = (errors > 0).then(|| text(format!("{} failed", count(errors)), BAD));
    let processes = (figures.processes > 1).then(|| counted(figures.processes as u64, "process"));
    let ending = match figures.ending {
        None | Some(Ending::Exited(0)) => None,
        Some(Ending::Exited(code)) => Some(format!("exit status {code}")),
        Some(Ending::Signalled(signal)) => Some(format!("killed by signal {signal}")),
    };
    let wholeness = match figures.is_complete {
        _ if cx.traces.is_growing() => text("still recording", GOOD),
        true => text("the trace is complete", GOOD),
        false => text("the trace is incomplete", BAD),
    };
    let length = format!("{} in {}", counted(calls, "call"), time(figures.duration_ns));
    let facts = [
        Some(text(length, PLAIN)),
        failed,
        (figures.unfinished > 0)
            .then(|| text(format!("{} never returned", count(figures.unfinished)), BAD)),
        processes.map(|processes| text(processes, PLAIN)),
        ending.map(|ending| text(ending, WARNING)),
        Some(wholeness),
    ];
    let facts = facts.into_iter().flatten().flat_map(|fact| [text(" · ", FAINT), fact]).skip(1);
    let mut rows = vec![text(&figures.command, STRONG).into(), facts.collect()];
    rows.extend(
        (!figures.versions.is_empty()).then(|| text(figures.versions.join(" · "), FAINT).into()),
    );
    if calls == 0 && !cx.traces.is_growing() {
        let why = format!("No GPU calls were recorded: {}", figures.why_no_calls);
        rows.extend(wrapped("".into(), &why, WARNING, width));
    }
    unlinked(rows)
}

fn leads(known: &Known, width: u16) -> Items {
    let (figures, mut items) = (&known.figures, unlinked([heading("Start here", "", width)]));
    let mut lead = |key: &str, title: &str, figure: String, what: &str, link| {
        let figure = text(format!("{figure:>9}  "), STRONG);
        let start = [text(format!("{key} "), HEADING), text(padded(title, 17), PLAIN), figure];
        items.push((start.into_iter().chain([text(what, FAINT)]).collect(), link));
    };
    if let Some(slowest) = figures.slowest() {
        lead("s", "slowest call", time(slowest.max_ns), &slowest.name, Some(Link::Slowest));
    }
    let (idle, what) = match figures.gaps.first() {
        Some(gap) => (time(gap.duration_ns), format!("before {}", gap.ended_by)),
        None if !figures.has_device_times => ("-".into(), NO_DEVICE_TIMES.into()),
        None => (if figures.is_measured { "none" } else { "…" }.into(), String::new()),
    };
    lead("i", "longest idle gap", idle, &what, Some(Link::IdleGap));
    if let Some((_, peak)) = known.peak_memory() {
        let when = format!("at {} s", moment(peak.peak_at_ns, 1000));
        lead("m", "peak memory", bytes(peak.peak_bytes), &when, Some(Link::PeakMemory));
    }
    items
}

fn loads(figures: &Figures, width: u16, shown: usize) -> Items {
    let mut rows = vec![heading("Where the time went", "as a share of the run", width)];
    let both = [(&figures.threads, ACCENT), (&figures.devices, GOOD)];
    for (load, style) in
        both.iter().flat_map(|(all, style)| all.iter().take(shown).zip([*style; LOADS_SHOWN]))
    {
        let mut row = Row::from(format!("{:>8} {:>5} ", time(load.busy_ns), percent(load.share)));
        row.extend(bar(load.share, 10, style, "·"));
        row.extend([text(format!(" {:<9}", load.doing), FAINT), text(&load.name, PLAIN)]);
        rows.push(row);
    }
    rows.extend((!figures.is_measured).then(|| text("measuring…", FAINT).into()));
    unlinked(rows)
}

fn top(figures: &Figures, kind: Kind, width: u16, shown: usize) -> Items {
    let all = figures.of_kind(kind);
    let (title, remark) = match kind {
        Kind::Kernels if figures.has_device_times => ("Top kernels", "by time on the device"),
        Kind::Kernels => ("Top kernels", "by launches, with their calls' time"),
        _ => ("Top functions", "by time on the host"),
    };
    let most_ns = all.iter().map(|subject| subject.total_ns).max().unwrap_or(0);
    let counts =
        all.iter().take(shown).map(|subject| count(subject.count).len()).max().unwrap_or(0);
    let rows = all.iter().take(shown).enumerate().map(|(index, subject)| {
        let mut row = Row::from(format!("{:>8} ", time(subject.total_ns)));
        row.extend(bar(share(subject.total_ns, most_ns), 10, theme::hue(&subject.name), " "));
        let times = text(format!(" {:>counts$}× ", count(subject.count)), FAINT);
        row.extend([times, text(&subject.name, PLAIN)]);
        (row, Some(Link::Subject(kind, index)))
    });
    let title = (!all.is_empty()).then(|| (heading(title, remark, width), None));
    title.into_iter().chain(rows).collect()
}

fn findings(known: &Known, width: u16, shown: usize) -> Items {
    let Some(findings) = &known.findings else {
        return unlinked([heading("Findings", "checking…", width)]);
    };
    let rows = findings.all.iter().take(shown).enumerate();
    let names = rows.clone().map(|(_, found)| found.rule.name.len()).max().unwrap_or(0);
    let rows =
        rows.map(|(index, found)| (super::findings::row(found, names), Some(Link::Finding(index))));
    [(super::findings::title(findings, width), None)].into_iter().chain(rows).collect()
}

/// Bands from top to bottom, each of one column or of two.
fn bands(cx: &Context, area: Rect) -> Vec<Vec<(Rect, Items)>> {
    let (known, figures) = (&cx.known, &cx.known.figures);
    let (is_wide, is_tall) = (area.width >= WIDE, area.height >= TALL);
    let [left, right] = if is_wide { halves(area) } else { [area; 2] };
    let notes = figures.notes.iter().filter(|note| !note.ends_with("still being recorded"));
    let notes = |incomplete: bool| {
        let notes = notes.clone().filter(|note| note.starts_with("incomplete") == incomplete);
        let style = if incomplete { WARNING } else { FAINT };
        unlinked(notes.flat_map(|note| wrapped("".into(), note, style, area.width)))
    };
    let mut bands = vec![vec![(area, [about(cx, area.width), notes(true)].concat())]];
    if !figures.of_kind(Kind::Functions).is_empty() {
        let (few, several) = if is_tall { (LOADS_SHOWN, 5) } else { (1, 3) };
        let spare = usize::from(area.height).saturating_sub(ABOVE_THE_TOPS + notes(false).len());
        let many = if is_wide { spare.max(several) } else { several };
        let has_kernels = !figures.of_kind(Kind::Kernels).is_empty();
        let room = if has_kernels { left } else { area };
        let pairs = [
            vec![(left, leads(known, left.width)), (right, loads(figures, right.width, few))],
            vec![(area, findings(known, area.width, several - usize::from(!is_tall)))],
            vec![
                (room, top(figures, Kind::Functions, room.width, many)),
                (right, top(figures, Kind::Kernels, right.width, many)),
            ],
        ];
        match is_wide {
            true => bands.extend(pairs),
            false => bands.extend(pairs.into_iter().flatten().map(|column| vec![column])),
        }
    }
    bands.push(vec![(area, notes(false))]);
    bands.retain(|band| band.iter().any(|(_, items)| !items.is_empty()));
    bands
}

impl Screen for Overview {
    fn draw(&mut self, cx: &Context, area: Rect, buffer: &mut Buffer) {
        let bands = bands(cx, area);
        let height =
            |band: &Vec<(Rect, Items)>| band.iter().map(|it| it.1.len()).max().unwrap_or(0);
        let needed = bands.iter().map(|band| height(band) + 1).sum::<usize>();
        let gap = usize::from(needed <= area.height.into() || area.height >= TALL);
        let (mut placed, mut y) = (Vec::new(), gap);
        for band in &bands {
            for (column, items) in band {
                placed.extend((y..).zip(items).map(|(y, (row, link))| (*column, y, row, *link)));
            }
            y += height(band) + gap;
        }
        let link_rows: Vec<_> =
            placed.iter().filter_map(|(_, y, _, link)| link.map(|_| *y)).collect();
        self.chosen = self.chosen.min(link_rows.len().saturating_sub(1));
        // The last link brings the notes under it into view.
        let hidden = (y - gap).saturating_sub(area.height.into());
        self.top = match link_rows.get(self.chosen) {
            Some(&row) if self.chosen + 1 == link_rows.len() => hidden.min(row),
            Some(&row) if self.chosen > 0 => {
                self.top.min(row).max((row + 1).saturating_sub(area.height.into())).min(hidden)
            }
            _ => 0,
        };
        self.links.clear();
        for (column, y, row, link) in placed {
            let line = row_of(column, y.checked_sub(self.top).unwrap_or(usize::MAX));
            put(buffer, line, row);
            if link.is_some() && self.links.len() == self.chosen {
                buffer.set_style(line, CHOSEN);
            }
            self.links.extend(link.map(|link| (link, line)));
        }
    }

    fn handle(&mut self, cx: &Context, input: Input) -> Effect {
        match (input, input.rows(5)) {
            (Input::Enter, _) => {}
            (Input::Click(at), _) => match self.links.iter().position(|it| it.1.contains(at)) {
                Some(index) => self.chosen = index,
                None => return Effect::Unused,
            },
            (_, Some(rows)) => {
                self.chosen = self.chosen.saturating_add_signed(rows);
                return Effect::Done;
            }
            _ => return Effect::Unused,
        }
        let figures = &cx.known.figures;
        let subject = match self.links.get(self.chosen).map(|(link, _)| *link) {
            Some(Link::IdleGap) => return Effect::IdleGap(0),
            Some(Link::PeakMemory) => return Effect::PeakMemory,
            Some(Link::Finding(index)) => return Effect::Finding(index),
            Some(Link::Subject(kind, index)) => figures.of_kind(kind).get(index),
            Some(Link::Slowest) => figures.slowest(),
            None => None,
        };
        subject.map_or(Effect::Done, |subject| subject.show_slowest(Show::Details))
    }

    fn hints(&self) -> Hints {
        &[("↑↓", "choose"), ("enter", "open"), ("tab", "next screen"), ("/", "search")]
    }
}
