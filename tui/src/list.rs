//! A cursor in a list, and text that scrolls.

use crate::draw::{Row, put, put_all, put_right, row_of, text};
use crate::input::Input;
use crate::theme::{ACCENT, CHOSEN};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Color;

#[derive(Default)]
pub struct List {
    pub chosen: usize,
    top: usize,
    area: Rect,
}

#[derive(PartialEq, Eq)]
pub enum Touch {
    Moved,
    /// Enter, or a click on the row that was chosen already.
    Opened,
    Missed,
}

impl List {
    /// Makes only the rows that are in view.
    pub fn draw(
        &mut self,
        buffer: &mut Buffer,
        area: Rect,
        len: usize,
        row: impl Fn(usize) -> Row,
    ) {
        let height = usize::from(area.height);
        self.chosen = self.chosen.min(len.saturating_sub(1));
        self.top = self.top.min(len.saturating_sub(height)).min(self.chosen);
        self.top = self.top.max((self.chosen + 1).saturating_sub(height));
        self.area = area;
        for (line, index) in area.rows().zip(self.top..len) {
            put(buffer, line, &row(index));
            if index == self.chosen {
                buffer.set_style(line, CHOSEN);
            }
        }
        if let Some(hidden @ 1..) = len.checked_sub(self.top + height) {
            let more = text(format!(" ↓{hidden} more"), ACCENT.bg(Color::Reset));
            put_right(buffer, row_of(area, height.saturating_sub(1)), &more.into());
        }
    }

    pub fn handle(&mut self, input: Input, len: usize) -> Touch {
        match (input, input.rows(self.area.height)) {
            _ if len == 0 => return Touch::Missed,
            (Input::Enter, _) => return Touch::Opened,
            (Input::Click(at), _) if self.area.contains(at) => {
                match self.top + usize::from(at.y - self.area.y) {
                    index if index == self.chosen => return Touch::Opened,
                    index => self.chosen = index,
                }
            }
            (_, Some(rows)) => self.chosen = self.chosen.saturating_add_signed(rows),
            _ => return Touch::Missed,
        }
        self.chosen = self.chosen.min(len - 1);
        Touch::Moved
    }
}

/// The text beside a list, which `J`, `K` and the wheel scroll.
#[derive(Default)]
pub struct Scroll {
    pub top: usize,
    area: Rect,
}

impl Scroll {
    /// Columns side by side, which scroll together.
    pub fn draw(&mut self, buffer: &mut Buffer, columns: &[(Rect, &[Row])]) {
        self.area = columns.iter().map(|(area, _)| *area).reduce(Rect::union).unwrap_or_default();
        let longest = columns.iter().map(|(_, lines)| lines.len()).max().unwrap_or(0);
        let (height, hidden) = (self.area.height, longest.saturating_sub(self.area.height.into()));
        self.top = self.top.min(hidden);
        for (area, lines) in columns {
            put_all(buffer, *area, lines.get(self.top..).unwrap_or_default());
        }
        if self.top < hidden {
            let last = row_of(self.area, height.saturating_sub(1).into());
            put_right(buffer, last, &text(" J: more ↓", ACCENT).into());
        }
    }

    pub fn handle(&mut self, input: Input) -> bool {
        let rows = match input {
            Input::Char('J') => (self.area.height / 2).max(1) as isize,
            Input::Char('K') => -((self.area.height / 2).max(1) as isize),
            Input::Wheel(at, turns) if self.area.contains(at) => turns.into(),
            _ => return false,
        };
        self.top = self.top.saturating_add_signed(rows);
        true
    }
}
