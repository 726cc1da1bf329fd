//! Lays the timeline out and draws it.

use super::picture::{Picture, Request, draw_lane};
use super::rows::{self, Line};
use super::view::View;
use super::{Aim, Timeline, scales};
use crate::context::Context;
use crate::draw::{below, cut, moment, pane, put, row_of, text};
use crate::screens::{TALL, WIDE, split_off};
use crate::theme::{ACCENT, CHOSEN, FAINT, GOOD, HEADING, PLAIN, STRONG};
use gputrace_analyzer::{Lane, LaneKind};
use gputrace_text::{bytes, time};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

/// The titles' part of an area, and the plot's.
fn sides(area: Rect) -> [Rect; 2] {
    let width = if area.width >= WIDE { 17 } else { 15 };
    [
        Rect { width: width - 1, ..area },
        Rect { x: area.x + width, width: area.width - width, ..area },
    ]
}

impl Timeline {
    fn settle_view(&mut self, cx: &Context, columns: u64) {
        if let Some(aim) = self.aim.take() {
            let window = match aim {
                Aim::Fill(window) => window,
                Aim::Frame(window) => {
                    let margin_ns = (window.end - window.start).max(columns);
                    window.start.saturating_sub(margin_ns)..window.end + margin_ns
                }
            };
            (self.view, self.is_zoomed) = (View::around(window.clone(), columns), true);
            self.cursor_ns =
                Some(self.cursor_ns().min(window.end.saturating_sub(1)).max(window.start));
        }
        let whole = View::around(cx.traces.extent.clone(), columns);
        let is_in_view =
            self.view.columns == columns && self.view.column_of(self.cursor_ns()).is_some();
        if !self.is_zoomed || self.view.column_ns >= whole.column_ns {
            (self.view, self.is_zoomed) = (whole, false);
        } else if !is_in_view {
            self.view = View::placing(self.cursor_ns(), columns / 2, self.view.column_ns, columns);
        }
    }

    /// Returns the lanes in view, in the index's order.
    fn settle_lanes(&mut self) -> Vec<Lane> {
        let is_calls = |lane: &Lane| matches!(lane.kind, LaneKind::Calls { .. });
        let mut lanes = self.lines.iter().filter_map(Line::lane);
        self.lane = self.lane.or(lanes.clone().find(is_calls)).or(lanes.next());
        let height = usize::from(self.plot.height);
        let index =
            self.lines.iter().position(|line| line.lane().is_some_and(|it| Some(it) == self.lane));
        let index = index.unwrap_or(0);
        self.top =
            self.top.min(index.saturating_sub(1)).min(self.lines.len().saturating_sub(height));
        self.top = self.top.max((index + 1).saturating_sub(height));
        let mut shown: Vec<_> =
            self.lines.iter().skip(self.top).take(height).filter_map(Line::lane).collect();
        shown.sort_unstable();
        shown
    }

    pub(super) fn paint(&mut self, cx: &Context, area: Rect, buffer: &mut Buffer) {
        let so_far = self.picture.latest().map_or(&[][..], |(_, picture)| &picture.all_lanes);
        if cx.known.lanes.as_ref().is_some_and(Vec::is_empty) {
            return put(buffer, below(area, 1), &text("There is nothing to draw.", FAINT).into());
        }
        let area = below(area, (area.height >= TALL).into());
        let graph = if cx.known.memory.is_empty() { 0 } else { (area.height / 10).min(2) };
        let room = area.height - 2 - graph - (area.height / 3).min(12);
        self.lines = rows::arrange(cx.known.lanes.as_deref().unwrap_or(so_far), room.into());
        let height = self.lines.len().clamp(1, room.into()) as u16;
        let [upper, lower] = split_off(area, area.height - 2 - graph - height);
        let [lanes, memory] = split_off(below(upper, 2), graph);
        self.plot = sides(lanes)[1];
        self.settle_view(cx, self.plot.width.into());
        let progress = cx.known.pass.as_ref().filter(|_| cx.known.lanes.is_none());
        let indexed = progress.map(|(_, progress)| progress.position().0 / 16);
        let request = Request { view: self.view, lanes: self.settle_lanes(), indexed };
        self.picture.ask(cx, "", request, Picture::take);

        self.paint_ruler(upper, buffer);
        self.paint_lanes(cx, lanes, buffer);
        self.paint_memory(cx, memory, buffer);
        self.paint_marks(sides(below(upper, 1))[1], buffer);
        let lower = below(lower, (graph > 0 && lower.height > 10).into());
        match (self.chosen(), &mut self.selection) {
            (_, Some(selection)) => selection.draw(cx, lower, buffer),
            (Some(spot), None) => self.details.draw(cx, spot, lower, buffer),
            (None, None) => {
                let when = format!("At {} s", moment(self.cursor_ns(), self.view.column_ns));
                pane(buffer, lower, &when, "this lane is idle; n goes to its next span");
            }
        }
    }

    fn paint_ruler(&self, area: Rect, buffer: &mut Buffer) {
        let ([titles, ruler], window) = (sides(area), self.view.window());
        let width = vec![text(time(window.end - window.start), STRONG), text(" wide", FAINT)];
        put(buffer, row_of(titles, 0), &width.into());
        let hidden = self.lines.len().saturating_sub(self.top + usize::from(self.plot.height));
        if self.top + hidden > 0 {
            put(
                buffer,
                row_of(titles, 1),
                &text(
                    format!(
                        "{} more",
                        [('↑', self.top), ('↓', hidden)]
                            .iter()
                            .filter(|it| it.1 > 0)
                            .map(|(arrow, rows)| format!("{arrow}{rows}"))
                            .collect::<Vec<_>>()
                            .join(" ")
                    ),
                    ACCENT,
                )
                .into(),
            );
        }
        scales::draw_ruler(self.view, ruler, buffer);
    }

    fn paint_lanes(&self, cx: &Context, area: Rect, buffer: &mut Buffer) {
        let (set, view, chosen) = (cx.traces.set(), self.view, self.chosen());
        for (row, line) in area.rows().zip(self.lines.iter().skip(self.top)) {
            let ([title, plot], lane) = match *line {
                Line::Lane(lane) => (sides(row), lane),
                Line::Blank => continue,
                Line::Process(lane) => {
                    put(buffer, row, &text(rows::process_title(set, lane), HEADING).into());
                    continue;
                }
            };
            let style = match lane.kind {
                LaneKind::Calls { depth: 0, .. } => PLAIN,
                LaneKind::Stream { .. } => GOOD,
                _ => FAINT,
            };
            put(
                buffer,
                title,
                &text(cut(&rows::lane_title(set, lane), title.width.into()), style).into(),
            );
            if self.lane == Some(lane) {
                buffer.set_style(title, CHOSEN);
            }
            let columns: Vec<_> =
                (0..view.columns).map(|column| self.column(lane, view.at_ns(column))).collect();
            let column_ns = self.picture.latest().map_or(1, |(request, _)| request.view.column_ns);
            draw_lane(&columns, column_ns, chosen, plot, buffer);
        }
    }

    fn paint_memory(&self, cx: &Context, area: Rect, buffer: &mut Buffer) {
        let process = self.lane.map(|lane| (lane.member, lane.process));
        let Some(levels) = process.and_then(|process| cx.known.memory.get(&process)) else {
            return;
        };
        let ([titles, plot], at_ns) = (sides(area), self.cursor_ns());
        let column = self.view.column_of(at_ns).unwrap_or(0);
        let held = levels.most_during(self.view.at_ns(column)..self.view.at_ns(column + 1));
        let figure = |title, number| vec![text(title, FAINT), text(bytes(number), PLAIN)].into();
        put(buffer, row_of(titles, 0), &figure("mem  ", held));
        put(buffer, row_of(titles, 1), &figure("peak ", levels.peak_bytes));
        scales::draw_memory(levels, self.view, cx.traces.extent.end, plot, buffer);
    }

    /// The selection and the cursor, from the ruler's line down.
    fn paint_marks(&self, area: Rect, buffer: &mut Buffer) {
        let selected =
            self.selection.as_ref().map_or(0..0, |it| self.view.columns_of(it.window.clone()));
        for column in selected.clone() {
            buffer[(area.x + column as u16, area.y)].set_char('━').set_style(HEADING);
        }
        let cursor = self.view.column_of(self.cursor_ns());
        let edges = selected.clone().next().into_iter().chain(selected.last());
        for column in edges.chain(cursor) {
            for row in below(area, 1).rows() {
                let cell = &mut buffer[(area.x + column as u16, row.y)];
                if cell.symbol() == " " && cell.bg == Default::default() {
                    cell.set_char('│').set_style(ACCENT);
                }
            }
        }
        if let Some(column) = cursor {
            buffer[(area.x + column as u16, area.y)].set_char('▼').set_style(HEADING);
        }
    }
}
