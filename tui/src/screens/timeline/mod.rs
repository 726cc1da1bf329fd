//! Threads, ranges and streams over time. This file moves about; `paint` draws.

mod jumps;
mod paint;
mod picture;
mod rows;
mod scales;
mod selection;
mod view;

use super::details::Details;
use crate::context::{Context, Effect, Hints, Screen};
use crate::input::Input;
use crate::study::Gap;
use crate::task::Task;
use gputrace_analyzer::Lane;
use gputrace_analyzer::browse::{Spot, Way};
use gputrace_formats::ProcessId;
use picture::{Column, Picture, Request};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use rows::Line;
use selection::Selection;
use std::ops::Range;
use view::View;

/// What the next frame is to show. Only then is the screen's width known.
enum Aim {
    /// Zoom so that this is easy to see.
    Frame(Range<u64>),
    /// Zoom to exactly this.
    Fill(Range<u64>),
}

#[derive(Default)]
pub struct Timeline {
    view: View,
    /// Otherwise the view is the whole run, however that grows.
    is_zoomed: bool,
    aim: Option<Aim>,
    /// Until it is moved, it is on the longest span of its lane.
    cursor_ns: Option<u64>,
    lane: Option<Lane>,
    /// The span that a jump or a zoom was for, which stays chosen among longer ones.
    pinned: Option<Spot>,
    selection: Option<Selection>,
    lines: Vec<Line>,
    top: usize,
    plot: Rect,
    picture: Task<Request, Picture>,
    details: Details,
}

fn extent_of(spot: Spot) -> Range<u64> {
    spot.start_ns..spot.start_ns + spot.duration_ns
}

impl Timeline {
    pub fn show(&mut self, spot: Spot, lane: Lane, closely: bool, gap: Option<(usize, Gap)>) {
        (self.lane, self.pinned, self.selection) = (Some(lane), Some(spot), None);
        self.cursor_ns = Some(spot.start_ns);
        let (own, view) = (extent_of(spot), self.view.window());
        let is_plain = self.view.columns_of(own.clone()).count() >= 3
            && view.start <= own.start
            && own.end <= view.end;
        if let Some((rank, gap)) = gap {
            let window = gap.start_ns..gap.start_ns + gap.duration_ns;
            self.aim = Some(Aim::Frame(window.clone()));
            self.selection = Some(Selection::new(window, None, Some((rank, gap))));
        } else if closely && !is_plain {
            self.aim = Some(Aim::Frame(own));
        }
    }

    /// `process` is a member's index and a process of it.
    pub fn go_to(&mut self, cx: &Context, process: (usize, ProcessId), at_ns: u64) {
        let mut lanes = cx.known.lanes.iter().flatten().copied();
        self.lane = lanes.find(|lane| (lane.member, lane.process) == process).or(self.lane);
        (self.cursor_ns, self.pinned, self.selection) = (Some(at_ns), None, None);
    }

    /// The rank of the idle gap that is shown.
    pub fn gap(&self) -> Option<usize> {
        Some(self.selection.as_ref()?.gap.as_ref()?.0)
    }

    fn cursor_ns(&self) -> u64 {
        let longest = || {
            let columns = self.picture.latest()?.1.lanes.get(&self.lane?)?;
            let spots = columns.iter().filter_map(|column| column.longest);
            spots
                .max_by_key(|spot| spot.duration_ns)
                .map(|spot| spot.start_ns + spot.duration_ns / 2)
        };
        self.cursor_ns.or_else(longest).unwrap_or(self.view.at_ns(self.view.columns / 2))
    }

    /// From the latest picture, which may be of another view.
    fn column(&self, lane: Lane, at_ns: u64) -> Option<&Column> {
        let (request, picture) = self.picture.latest()?;
        picture.lanes.get(&lane)?.get(request.view.column_of(at_ns)? as usize)
    }

    fn chosen(&self) -> Option<Spot> {
        self.pinned.or_else(|| self.column(self.lane?, self.cursor_ns())?.longest)
    }

    fn place_cursor(&mut self, at_ns: u64) {
        (self.cursor_ns, self.pinned) = (Some(at_ns), None);
        if let Some(Selection { window, anchor_ns: Some(anchor_ns), .. }) = &mut self.selection {
            let start_of = |ns: u64| ns - ns % self.view.column_ns.max(1);
            *window = start_of(at_ns.min(*anchor_ns))
                ..start_of(at_ns.max(*anchor_ns)) + self.view.column_ns;
        }
    }

    fn step(&mut self, cx: &Context, columns: i64, pans: bool) {
        let (by_ns, extent) = (columns * self.view.column_ns as i64, &cx.traces.extent);
        let at_ns = self.cursor_ns().saturating_add_signed(by_ns).clamp(extent.start, extent.end);
        let View { column_ns, columns: width, .. } = self.view;
        let column = match self.view.column_of(at_ns) {
            Some(column) if !pans => column,
            _ => self.view.column_of(self.cursor_ns()).unwrap_or(0),
        };
        self.view = View::placing(at_ns, column, column_ns, width);
        self.place_cursor(at_ns);
    }

    fn zoom(&mut self, cx: &Context, inward: bool) {
        // A span that is smaller than its column is kept under the cursor until it can be seen.
        let View { column_ns, columns, .. } = self.view;
        let column = self.view.column_of(self.cursor_ns()).unwrap_or(0);
        self.pinned = self.chosen();
        let at_ns = self.pinned.map_or(self.cursor_ns(), |spot| {
            let last_ns = spot.start_ns + spot.duration_ns.saturating_sub(1);
            self.cursor_ns().clamp(spot.start_ns, last_ns)
        });
        let column_ns = if inward { column_ns / 2 } else { column_ns * 2 };
        self.is_zoomed = column_ns < View::around(cx.traces.extent.clone(), columns).column_ns;
        (self.view, self.cursor_ns) =
            (View::placing(at_ns, column, column_ns, columns), Some(at_ns));
    }

    fn change_lane(&mut self, by: isize) {
        let lanes: Vec<_> = self.lines.iter().filter_map(Line::lane).collect();
        let index = lanes.iter().position(|lane| Some(*lane) == self.lane).unwrap_or(0);
        let next = lanes.get(index.saturating_add_signed(by)).or(lanes.last());
        (self.cursor_ns, self.lane, self.pinned) = (Some(self.cursor_ns()), next.copied(), None);
    }

    fn point(&mut self, at: Position) {
        let column =
            at.x.clamp(self.plot.x, self.plot.right().max(self.plot.x + 1) - 1) - self.plot.x;
        self.place_cursor(self.view.at_ns(column.into()) + self.view.column_ns / 2);
        let line = at.y.checked_sub(self.plot.y).filter(|row| *row < self.plot.height);
        if let Some(Line::Lane(lane)) =
            line.and_then(|row| self.lines.get(self.top + usize::from(row)))
        {
            self.lane = Some(*lane);
        }
    }

    fn start_selecting(&mut self) {
        self.selection = Some(Selection::new(0..0, Some(self.cursor_ns()), None));
        self.place_cursor(self.cursor_ns());
    }
}

impl Screen for Timeline {
    fn draw(&mut self, cx: &Context, area: Rect, buffer: &mut Buffer) {
        self.paint(cx, area, buffer);
    }

    fn handle(&mut self, cx: &Context, input: Input) -> Effect {
        let quarter = (self.view.columns / 4) as i64;
        let is_selecting = self.selection.as_ref().is_some_and(|it| it.anchor_ns.is_some());
        match (input, self.lane, self.chosen()) {
            _ if self.details.scroll.handle(input) => {}
            (Input::Left, ..) => self.step(cx, -1, false),
            (Input::Right, ..) => self.step(cx, 1, false),
            (Input::Char('H'), ..) => self.step(cx, -quarter, true),
            (Input::Char('L'), ..) => self.step(cx, quarter, true),
            (Input::Home, ..) => self.place_cursor(cx.traces.extent.start),
            (Input::End, ..) => self.place_cursor(cx.traces.extent.end.saturating_sub(1)),
            (Input::Char('+' | '='), ..) => self.zoom(cx, true),
            (Input::Char('-' | '_'), ..) => self.zoom(cx, false),
            (Input::Char('0'), ..) => self.is_zoomed = false,
            (Input::Wheel(at, turns), ..) if at.x >= self.plot.x => {
                let column = self.view.column_of(self.cursor_ns());
                if column != Some((at.x - self.plot.x).into()) {
                    self.point(at);
                }
                self.zoom(cx, turns < 0);
            }
            _ if let Some(rows) = input.rows(self.plot.height) => self.change_lane(rows),
            (Input::Click(at), ..) if at.y > 0 && at.y < self.plot.bottom() => {
                self.selection = None;
                self.point(at);
            }
            (Input::Drag(at), ..) => {
                (!is_selecting).then(|| self.start_selecting());
                self.point(Position { y: 0, ..at });
            }
            (Input::Char('v' | ' ') | Input::Enter, ..) if is_selecting => {
                self.selection.iter_mut().for_each(|selection| selection.anchor_ns = None)
            }
            (Input::Char('v' | ' '), ..) => self.start_selecting(),
            (Input::Escape, ..) if self.selection.is_some() => self.selection = None,
            (Input::Char('z'), ..) if let Some(selection) = &mut self.selection => {
                (self.aim, selection.anchor_ns) = (Some(Aim::Fill(selection.window.clone())), None)
            }
            (Input::Char('z'), _, Some(spot)) => {
                (self.aim, self.pinned) = (Some(Aim::Frame(extent_of(spot))), Some(spot));
                self.cursor_ns = Some(spot.start_ns);
            }
            (Input::Char(key @ ('n' | 'N')), Some(lane), chosen) => {
                let way = if key == 'n' { Way::Forward } else { Way::Backward };
                return jumps::neighbour(lane, chosen, self.cursor_ns(), way);
            }
            (Input::Char('x'), _, Some(spot)) => return Effect::link(spot),
            (Input::Enter, _, Some(spot)) => return jumps::open(spot),
            _ => return Effect::Unused,
        }
        Effect::Done
    }

    fn hints(&self) -> Hints {
        match &self.selection {
            Some(Selection { anchor_ns: Some(_), .. }) => {
                &[("←→ HL", "extend"), ("v", "finish"), ("z", "zoom to it"), ("esc", "clear")]
            }
            Some(Selection { gap: Some(_), .. }) => &[
                ("i", "next gap"),
                ("x", "the call that ended it"),
                ("+-", "zoom"),
                ("esc", "clear"),
            ],
            _ => &[
                ("+-", "zoom"),
                ("n", "next"),
                ("v", "select"),
                ("x", "launch/kernel"),
                ("enter", "call"),
                ("0", "all"),
                ("z", "fit"),
                ("HL", "pan"),
                ("i", "idle gap"),
            ],
        }
    }
}
