//! Small things that every screen draws. A traced program's words go through [`text`].

use crate::theme::{FAINT, HEADING, STRONG};
use gputrace_analyzer::without_parameters;
use gputrace_formats::spans::Track;
use gputrace_text::plain;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub type Row = Line<'static>;

const EIGHTHS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

pub fn text(words: impl AsRef<str>, style: Style) -> Span<'static> {
    Span::styled(plain(words.as_ref()).into_owned(), style)
}

/// At most `width` columns of it.
pub fn cut(words: &str, width: usize) -> String {
    let words = plain(words);
    if words.width() <= width {
        return words.into_owned();
    }
    let mut used = 0;
    let fits = |letter: &char| {
        used += letter.width().unwrap_or(0);
        used < width
    };
    words.chars().take_while(fits).chain((width > 0).then_some('…')).collect()
}

/// `fill<Half>` of `void at::native::(anonymous namespace)::fill<c10::Half>(int)`.
pub fn brief(function: &str) -> String {
    let is_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let parts = without_parameters(function).split_inclusive("::");
    let unqualified = parts.map(|part| match part.strip_suffix("::") {
        Some(scope) if scope.ends_with(['>', ')']) => {
            scope.strip_suffix("(anonymous namespace)").unwrap_or(part)
        }
        Some(scope) => scope.trim_end_matches(is_name),
        None => part,
    });
    unqualified.collect()
}

/// Exactly `width` columns.
pub fn padded(words: &str, width: usize) -> String {
    let shown = cut(words, width);
    let padding = " ".repeat(width.saturating_sub(shown.width()));
    shown + &padding
}

/// Row `y` of an area, which is empty past its end.
pub fn row_of(area: Rect, y: usize) -> Rect {
    let y = u16::try_from(y).unwrap_or(u16::MAX).min(area.height);
    Rect { y: area.y + y, height: u16::from(y < area.height), ..area }
}

/// All of an area but its first rows.
pub fn below(area: Rect, rows: u16) -> Rect {
    let rows = rows.min(area.height);
    Rect { y: area.y + rows, height: area.height - rows, ..area }
}

/// Marks a line that is cut short.
pub fn put(buffer: &mut Buffer, area: Rect, line: &Line) {
    if !area.is_empty() {
        buffer.set_line(area.x, area.y, line, area.width);
        if line.width() > area.width.into() {
            buffer[(area.right() - 1, area.y)].set_char('…');
        }
    }
}

pub fn put_right(buffer: &mut Buffer, area: Rect, line: &Line) {
    let width = line.width().min(area.width.into()) as u16;
    put(buffer, Rect { x: area.right() - width, width, ..area }, line);
}

/// One after another on a line. Returns where each is, for the mouse.
pub fn put_each(
    buffer: &mut Buffer,
    mut line: Rect,
    parts: impl Iterator<Item = Row>,
) -> Vec<Rect> {
    let place = |part: Row| {
        let area = Rect { width: part.width().min(line.width.into()) as u16, ..line };
        put(buffer, area, &part);
        (line.x, line.width) = (area.right(), line.width - area.width);
        area
    };
    parts.map(place).collect()
}

pub fn put_all(buffer: &mut Buffer, area: Rect, lines: &[Row]) {
    area.rows().zip(lines).for_each(|(row, line)| put(buffer, row, line));
}

/// A title, and a rule to the right edge.
pub fn heading(title: &str, remark: &str, width: u16) -> Row {
    let gap = if remark.is_empty() { "" } else { "  " };
    let title =
        cut(title, usize::from(width).saturating_sub(remark.width() + 4).max((width / 2).into()));
    let mut line = Line::from(vec![text(title, HEADING), text(format!("{gap}{remark} "), FAINT)]);
    line.push_span(text("─".repeat(usize::from(width).saturating_sub(line.width())), FAINT));
    line
}

/// Draws a heading, and returns the room under it.
pub fn pane(buffer: &mut Buffer, area: Rect, title: &str, remark: &str) -> Rect {
    put(buffer, row_of(area, 0), &heading(title, remark, area.width));
    below(area, 1)
}

/// What to call a span where there is little room. A range's name is the user's own, and stays.
pub fn title(track: Track, name: &str) -> String {
    if track == Track::Ranges { name.into() } else { brief(name) }
}

/// Anything above zero shows.
pub fn bar(share: f64, width: usize, style: Style, rest: &str) -> [Span<'static>; 2] {
    let full = ((share * width as f64).round() as usize).clamp((share > 0.0).into(), width.max(1));
    [text("━".repeat(full), style), text(rest.repeat(width.saturating_sub(full)), FAINT)]
}

/// The cell at `level` from the bottom, in a column `height` cells tall that is `share` full.
pub fn column_cell(share: f64, level: u16, height: u16) -> char {
    let eighths = (share.min(1.0) * f64::from(height) * 8.0).ceil() as usize;
    EIGHTHS[eighths.saturating_sub(8 * usize::from(level)).min(8)]
}

pub fn percent(share: f64) -> String {
    match 100.0 * share {
        small if small > 0.0 && small < 9.95 => format!("{small:.1}%"),
        large => format!("{large:.0}%"),
    }
}

pub fn share(part: u64, whole: u64) -> f64 {
    part as f64 / whole.max(1) as f64
}

/// Seconds from the start of the run, with the digits that tell apart moments `step_ns` apart.
pub fn moment(ns: u64, step_ns: u64) -> String {
    let digits = 9 - step_ns.max(1).ilog10().min(9) as usize;
    let fraction = format!(".{:09}", ns % 1_000_000_000);
    format!("{}{}", ns / 1_000_000_000, &fraction[..digits + usize::from(digits > 0)])
}

/// A paragraph whose later lines are indented as far as its label is long.
pub fn wrapped(label: Span<'static>, words: &str, style: Style, width: u16) -> Vec<Row> {
    let (indent, words) = (label.width(), plain(words));
    let options = textwrap::Options::new(usize::from(width).saturating_sub(indent).max(8))
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    let labels = std::iter::once(label).chain(std::iter::repeat(Span::raw(" ".repeat(indent))));
    let lines = labels.zip(textwrap::wrap(&words, options));
    lines.map(|(label, words)| Line::from(vec![label, text(words, style)])).collect()
}

/// Numbered lines of source with their common indentation removed, one of them marked.
pub fn excerpt<'s>(lines: impl Iterator<Item = (u32, &'s str)>, marked: Option<u32>) -> Vec<Row> {
    let lines: Vec<_> = lines.map(|(number, line)| (number, line.replace('\t', "    "))).collect();
    let indents = lines.iter().filter_map(|(_, line)| line.find(|letter| letter != ' '));
    let indent = indents.min().unwrap_or(0);
    let row = |(number, line): &(u32, String)| {
        let is_marked = marked == Some(*number);
        let (mark, margin, style) =
            if is_marked { ('▸', HEADING, STRONG) } else { (' ', FAINT, FAINT) };
        let line = cut(line.get(indent..).unwrap_or_default(), 300);
        Line::from(vec![text(format!("{mark}{number:>5} │ "), margin), text(line, style)])
    };
    lines.iter().map(row).collect()
}
