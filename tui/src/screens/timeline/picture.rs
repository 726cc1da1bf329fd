//! What the lanes hold in each column of a view, and how that is drawn.

use super::view::View;
use crate::draw::{column_cell, cut, share, title};
use crate::theme::{self, BAD, CHOSEN, WARNING};
use gputrace_analyzer::browse::{Browser, Spot};
use gputrace_analyzer::{Cell, Filter, Lane, LaneKind, ZoomIndex};
use gputrace_formats::spans::Track;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Modifier, Style};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Until the index is built, a view of more chunks than this shows only those that it has.
const CHUNKS_READ_AT_ONCE: usize = 16;
/// A span is marked as slow if it is this many times as long as is usual for a column's longest.
const UNUSUAL: u64 = 8;
const MARKED_AT_MOST: usize = 6;

#[derive(Clone, PartialEq)]
pub struct Request {
    pub view: View,
    /// In order.
    pub lanes: Vec<Lane>,
    /// How far the index has got, if it is still being built.
    pub indexed: Option<usize>,
}

#[derive(Clone, Default)]
pub struct Column {
    pub count: u64,
    errors: u64,
    busy_ns: u64,
    pub longest: Option<Spot>,
    name: String,
    hue: Style,
    is_unusual: bool,
}

pub struct Picture {
    pub lanes: BTreeMap<Lane, Vec<Column>>,
    /// Those known so far, while the index is being built.
    pub all_lanes: Vec<Lane>,
}

impl Column {
    fn of(cells: &[Cell]) -> Column {
        let longest = cells.iter().filter_map(|cell| cell.longest.as_ref());
        let longest = longest.min_by_key(|(moment, _)| Reverse(moment.duration_ns));
        let name =
            longest.map(|(moment, name)| title(moment.block.track(), name)).unwrap_or_default();
        Column {
            count: cells.iter().map(|cell| cell.count).sum(),
            errors: cells.iter().map(|cell| cell.errors).sum(),
            busy_ns: cells.iter().fold(0, |sum, cell| sum.saturating_add(cell.busy_ns)),
            longest: longest.map(|(moment, _)| Spot::from(*moment)),
            hue: theme::hue(&name),
            name,
            is_unusual: false,
        }
    }

    fn longest_ns(&self) -> Option<u64> {
        self.longest.map(|spot| spot.duration_ns)
    }
}

/// A span too short to fill a column would otherwise be lost among a million others.
fn mark_unusual(columns: &mut [Column], column_ns: u64) {
    let mut durations: Vec<_> = columns.iter().filter_map(Column::longest_ns).collect();
    durations.sort_unstable();
    let usual_ns = durations.get(durations.len() / 2).copied().unwrap_or(0);
    let is_unusual = |ns| ns >= usual_ns.max(1).saturating_mul(UNUSUAL) && ns < column_ns;
    let mut unusual: Vec<_> = columns
        .iter_mut()
        .filter(|it| it.count > 1 && it.longest_ns().is_some_and(is_unusual))
        .collect();
    unusual.sort_by_key(|column| Reverse(column.longest_ns()));
    unusual.into_iter().take(MARKED_AT_MOST).for_each(|column| column.is_unusual = true);
}

impl Picture {
    pub fn take<'a>(
        browser: &Browser<'_, 'a>,
        index: &ZoomIndex<'a>,
        request: &Request,
    ) -> Picture {
        let ((grid, parts), is_indexed) = (request.view.grid(), request.indexed.is_none());
        let wanted = |lane: &Lane| request.lanes.binary_search(lane).is_ok();
        let in_view = browser.query(Filter::during(grid.window()));
        let frame = match is_indexed || in_view.blocks(Track::Calls).count() <= CHUNKS_READ_AT_ONCE
        {
            true => index.frame(grid, wanted),
            false => index.sketch(grid, wanted),
        };
        let merged = |(lane, cells): (Lane, Vec<Cell>)| {
            let mut columns: Vec<_> = cells.chunks(parts).map(Column::of).collect();
            if !matches!(lane.kind, LaneKind::Ranges { .. }) {
                mark_unusual(&mut columns, request.view.column_ns);
            }
            (lane, columns)
        };
        let all_lanes = if is_indexed { Vec::new() } else { index.lanes().into_iter().collect() };
        Picture { lanes: frame.lanes.into_iter().map(merged).collect(), all_lanes }
    }
}

/// `columns` has one for each cell of `line`, where it is known.
pub fn draw_lane(
    columns: &[Option<&Column>],
    column_ns: u64,
    chosen: Option<Spot>,
    line: Rect,
    buffer: &mut Buffer,
) {
    let spot = |column: &Option<&Column>| column.and_then(|column| column.longest);
    let mut x = line.x;
    for run in columns.chunk_by(|one, next| spot(one) == spot(next)) {
        let area = Rect { x, width: run.len() as u16, ..line };
        x += area.width;
        let (Some(first), Some(span)) = (run[0], spot(&run[0])) else {
            continue;
        };
        if span.duration_ns >= column_ns {
            let style = if chosen == Some(span) { CHOSEN } else { theme::filled(first.hue) };
            let name = if run.len() > 3 { cut(&first.name, run.len() - 1) } else { String::new() };
            buffer.set_style(area, style);
            buffer.set_stringn(area.x, area.y, format!("▏{name}"), run.len(), style);
        }
        for (at, column) in area.positions().zip(run.iter().flatten()) {
            let (symbol, style) = match column {
                Column { errors: 1.., .. } if span.duration_ns >= column_ns => {
                    ('×', theme::filled(BAD))
                }
                _ if span.duration_ns >= column_ns => continue,
                Column { errors: 1.., .. } => ('×', BAD),
                Column { is_unusual: true, .. } => ('▲', WARNING.add_modifier(Modifier::BOLD)),
                // Never the full height, which is for whole spans and would join the lane above.
                _ => (
                    column_cell(share(column.busy_ns.max(1), column_ns).min(1.0) * 0.75, 0, 1),
                    column.hue,
                ),
            };
            buffer[at].set_char(symbol).set_style(style);
        }
    }
}
