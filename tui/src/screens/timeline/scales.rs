//! The ruler above the lanes and the memory graph below them.

use super::view::View;
use crate::draw::{column_cell, moment, put, row_of, share, text};
use crate::theme::{FAINT, MEMORY};
use gputrace_analyzer::browse::Levels;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

/// Two rows: round moments in seconds, and a line with their ticks.
pub fn draw_ruler(view: View, area: Rect, buffer: &mut Buffer) {
    let (labels, line) = (row_of(area, 0), row_of(area, 1));
    put(buffer, line, &text("─".repeat(line.width.into()), FAINT).into());
    let room = moment(view.window().end, view.column_ns * 10).len() as u64 + 6;
    let mut round = (0..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
    let step_ns = round.find(|step_ns| step_ns / room >= view.column_ns).unwrap_or(u64::MAX);
    let ticks = (view.start_ns.div_ceil(step_ns)..).map(|count| count.saturating_mul(step_ns));
    for (tick_ns, column) in ticks.map_while(|ns| Some((ns, view.column_of(ns)? as u16))) {
        let label = format!("{} s", moment(tick_ns, step_ns));
        if column + label.len() as u16 <= area.width {
            buffer.set_string(area.x + column, labels.y, label, FAINT);
        }
        buffer[(area.x + column, line.y)].set_char('┴');
    }
}

pub fn draw_memory(levels: &Levels, view: View, end_ns: u64, area: Rect, buffer: &mut Buffer) {
    for column in view.columns_of(0..end_ns) {
        let bytes = levels.most_during(view.at_ns(column)..view.at_ns(column + 1));
        for (row, level) in area.rows().zip((0..area.height).rev()) {
            let symbol = column_cell(share(bytes, levels.peak_bytes), level, area.height);
            buffer[(area.x + column as u16, row.y)].set_char(symbol).set_style(MEMORY);
        }
    }
}
