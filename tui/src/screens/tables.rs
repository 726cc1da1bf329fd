//! Functions, kernels and ranges in a sortable table, with the chosen one's latencies below.

use super::{TALL, WIDE, histogram, split_off};
use crate::context::{Context, Effect, Hints, Screen, Show};
use crate::draw::{Row, bar, below, pane, put, put_each, row_of, share, text};
use crate::input::Input;
use crate::list::{List, Touch};
use crate::study::{Kind, Subject};
use crate::theme::{self, BAD, FAINT, HEADING, PLAIN};
use gputrace_text::{count, time};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use std::cmp::Reverse;

const KINDS: [(Kind, &str); 3] =
    [(Kind::Functions, "Functions"), (Kind::Kernels, "Kernels"), (Kind::Ranges, "NVTX ranges")];

struct Column {
    title: &'static str,
    width: usize,
    value: fn(&Subject) -> Option<u64>,
    show: fn(u64) -> String,
}

/// The name comes after them, and sorts as one more.
const COLUMNS: [Column; 6] = [
    Column { title: "total", width: 8, value: |it| Some(it.total_ns), show: time },
    Column { title: "count", width: 12, value: |it| Some(it.count), show: count },
    Column {
        title: "failed",
        width: 8,
        value: |it| Some(it.errors).filter(|n| *n > 0),
        show: count,
    },
    Column { title: "p50", width: 9, value: |it| it.p50_ns, show: time },
    Column { title: "p99", width: 9, value: |it| it.p99_ns, show: time },
    Column { title: "max", width: 9, value: |it| Some(it.max_ns), show: time },
];

#[derive(Default)]
pub struct Tables {
    kind: Kind,
    column: usize,
    is_reversed: bool,
    list: List,
    /// Where each kind and each column's title was drawn.
    kind_areas: Vec<Rect>,
    title_areas: Vec<Rect>,
}

impl Tables {
    fn sorted<'c>(&self, cx: &'c Context) -> Vec<&'c Subject> {
        let mut rows: Vec<_> = cx.known.figures.of_kind(self.kind).iter().collect();
        match COLUMNS.get(self.column) {
            Some(column) => rows.sort_by_key(|row| Reverse((column.value)(row))),
            None => rows.sort_by_key(|row| &row.name),
        }
        if self.is_reversed {
            rows.reverse();
        }
        rows
    }

    fn draw_kinds(&mut self, cx: &Context, area: Rect, buffer: &mut Buffer) {
        let figures = &cx.known.figures;
        let title = |(kind, title): (Kind, &str)| {
            let (mark, style) = if kind == self.kind { ('▸', HEADING) } else { (' ', FAINT) };
            text(format!("{mark} {title} ({})  ", count(figures.of_kind(kind).len() as u64)), style)
        };
        let remark = match self.kind {
            Kind::Kernels if figures.has_device_times => "· times on the device",
            Kind::Kernels => "· times of the launches",
            _ => "",
        };
        let parts = KINDS.map(title).into_iter().chain([text(remark, FAINT)]);
        self.kind_areas = put_each(buffer, area, parts.map(Row::from));
        self.kind_areas.pop();
    }

    fn draw_titles(&mut self, area: Rect, bar_width: usize, buffer: &mut Buffer) {
        let titles = COLUMNS.iter().map(|column| (column.title, column.width));
        let title = |(index, (title, width)): (usize, (&str, usize))| match index == self.column {
            true => {
                let arrow = if self.is_reversed == (index < COLUMNS.len()) { '▲' } else { '▼' };
                text(format!("{:>width$}", format!("{arrow}{title}")), HEADING)
            }
            false => text(format!("{title:>width$}"), FAINT),
        };
        let parts = titles.chain([("name", 6 + bar_width)]).enumerate().map(title);
        self.title_areas = put_each(buffer, area, parts.map(Row::from));
    }

    fn sort_by(&mut self, column: usize) {
        self.is_reversed = column == self.column && !self.is_reversed;
        (self.column, self.list.chosen) = (column % (COLUMNS.len() + 1), 0);
    }

    fn choose_kind(&mut self, index: usize) {
        (self.kind, self.list.chosen) = (KINDS[index % KINDS.len()].0, 0);
    }
}

fn row(subject: &Subject, most_ns: u64, bar_width: usize) -> Row {
    let mut row = Row::default();
    for Column { title, width, value, show } in COLUMNS {
        let shown = value(subject).map(show).unwrap_or_default();
        row.push_span(text(
            format!("{shown:>width$}"),
            if title == "failed" { BAD } else { PLAIN },
        ));
    }
    row.push_span(" ");
    if bar_width > 0 {
        row.extend(bar(
            share(subject.total_ns, most_ns),
            bar_width,
            theme::hue(&subject.name),
            " ",
        ));
    }
    row.push_span(text(format!(" {}", subject.name), PLAIN));
    row
}

impl Screen for Tables {
    fn draw(&mut self, cx: &Context, area: Rect, buffer: &mut Buffer) {
        let area = below(area, u16::from(area.height >= TALL));
        let [table, lower] = split_off(area, (area.height / 3).clamp(4, 12));
        let (rows, bar_width) = (self.sorted(cx), if area.width >= WIDE { 10 } else { 0 });
        self.draw_kinds(cx, row_of(table, 0), buffer);
        self.draw_titles(row_of(table, 1), bar_width, buffer);
        let table =
            Rect { height: table.height.saturating_sub((area.height >= TALL).into()), ..table };
        let most_ns = rows.iter().map(|row| row.total_ns).max().unwrap_or(0);
        self.list.draw(buffer, below(table, 2), rows.len(), |at| row(rows[at], most_ns, bar_width));
        match rows.get(self.list.chosen) {
            Some(chosen) => {
                let plot = pane(buffer, lower, &chosen.name, "how many took how long");
                histogram::draw(chosen, plot, buffer);
            }
            None => {
                let why = if cx.known.figures.is_measured {
                    "The trace has none."
                } else {
                    "measuring…"
                };
                put(buffer, row_of(table, 3), &text(why, FAINT).into());
            }
        }
    }

    fn handle(&mut self, cx: &Context, input: Input) -> Effect {
        let rows = self.sorted(cx);
        let clicked = |areas: &[Rect]| match input {
            Input::Click(at) => areas.iter().position(|area| area.contains(at)),
            _ => None,
        };
        let touch = self.list.handle(input, rows.len());
        match (input, rows.get(self.list.chosen)) {
            (_, Some(chosen)) if touch == Touch::Opened => {
                return chosen.show_slowest(Show::Details);
            }
            (Input::Char('t'), Some(chosen)) => return chosen.show_slowest(Show::Closely),
            _ if touch == Touch::Moved => {}
            _ if let Some(kind) = clicked(&self.kind_areas) => self.choose_kind(kind),
            _ if let Some(column) = clicked(&self.title_areas) => self.sort_by(column),
            (Input::Right, _) => self.choose_kind(self.kind as usize + 1),
            (Input::Left, _) => self.choose_kind(self.kind as usize + KINDS.len() - 1),
            (Input::Char('>' | '.'), _) => self.sort_by(self.column + 1),
            (Input::Char('<' | ','), _) => self.sort_by(self.column + COLUMNS.len()),
            (Input::Char('r'), _) => self.sort_by(self.column),
            _ => return Effect::Unused,
        }
        Effect::Done
    }

    fn hints(&self) -> Hints {
        &[
            ("enter", "slowest"),
            ("←→", "table"),
            ("<>", "sort"),
            ("r", "reverse"),
            ("t", "timeline"),
        ]
    }
}
