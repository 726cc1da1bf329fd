//! How one subject's durations are spread, on a logarithmic axis.

use super::split_off;
use crate::draw::{column_cell, put, put_right, share, text};
use crate::study::Subject;
use crate::theme::{self, FAINT, STRONG};
use gputrace_text::{count, time};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

/// Finer than a subject's own bins would leave gaps that mean nothing.
const BARS_PER_DOUBLING: f64 = 48.0;
/// Wider bars read better where there are few samples or a coarse clock.
const MAX_BARS: u16 = 48;

pub fn draw(subject: &Subject, area: Rect, buffer: &mut Buffer) {
    let Some(&(least_ns, _)) = subject.histogram.first() else {
        let why = if subject.p50_ns.is_some() { "None of them returned." } else { "measuring…" };
        return put(buffer, area, &text(why, FAINT).into());
    };
    let indent = count(subject.count).len() as u16 + 1;
    let margin = Rect { width: indent - 1, ..area };
    let [plot, axis] =
        split_off(Rect { x: area.x + indent, width: area.width - indent, ..area }, 1);
    let log = |ns: u64| (ns.max(1) as f64).log2();
    let doublings = (log(subject.max_ns) - log(least_ns)).max(0.25);
    let wanted = (doublings * BARS_PER_DOUBLING) as u16;
    let bar_width = plot.width.div_ceil(wanted.clamp(1, MAX_BARS));
    let mut bars = vec![0; usize::from(plot.width / bar_width).max(1)];
    let last = bars.len() - 1;
    let bar_of =
        |ns| (((log(ns) - log(least_ns)) / doublings * (last + 1) as f64) as usize).min(last);
    subject.histogram.iter().for_each(|(ns, count)| bars[bar_of(*ns)] += count);
    let (most, style) = (bars.iter().copied().max().unwrap_or(0), theme::hue(&subject.name));
    for (row, level) in plot.rows().zip((0..plot.height).rev()) {
        let cells = bars.iter().map(|bar| column_cell(share(*bar, most), level, plot.height));
        let line: String = cells.flat_map(|cell| vec![cell; bar_width.into()]).collect();
        put(buffer, row, &text(line, style).into());
    }
    put_right(buffer, margin, &text(count(most), FAINT).into());

    // In order of worth: a label that would touch an earlier one is left out.
    let labels = [("max", Some(subject.max_ns)), ("p50", subject.p50_ns), ("p99", subject.p99_ns)];
    let mut used = Vec::<Rect>::new();
    for (name, ns) in labels.into_iter().chain([("min", Some(least_ns))]) {
        let (figure, x) = (time(ns.unwrap_or(0)), bar_of(ns.unwrap_or(0)) as u16 * bar_width);
        let width = (name.len() + figure.len() + 2) as u16;
        let (x, label) = match x + width <= axis.width {
            true => (x, [text(format!("↑{name} "), FAINT), text(figure, STRONG)]),
            false => (
                (x + 1).saturating_sub(width),
                [text(format!("{name} "), FAINT), text(figure + "↑", STRONG)],
            ),
        };
        let room = Rect { x: axis.x + x, width: width + 1, ..axis };
        if !used.iter().any(|other| other.intersects(room)) {
            put(buffer, room.intersection(axis), &label.into_iter().collect());
            used.push(room);
        }
    }
}
