//! The end of what a running program has printed. All of it is printed again after the viewer.

use crate::context::{Context, Effect, Hints, Screen};
use crate::draw::{Row, pane, put_all, wrapped};
use crate::input::Input;
use crate::theme::PLAIN;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use std::fs::File;
use std::os::unix::fs::FileExt;

const TAIL_BYTES: u64 = 256 << 10;

pub struct Output {
    file: Option<File>,
    /// How many lines from the end the view is.
    back: usize,
    height: u16,
}

impl Output {
    pub fn new(file: Option<File>) -> Output {
        Output { file, back: 0, height: 0 }
    }

    pub fn exists(&self) -> bool {
        self.file.is_some()
    }

    fn tail(&self) -> Option<String> {
        let (file, size) = (self.file.as_ref()?, self.file.as_ref()?.metadata().ok()?.len());
        let mut bytes = vec![0; size.min(TAIL_BYTES) as usize];
        file.read_exact_at(&mut bytes, size.saturating_sub(TAIL_BYTES)).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}

/// As a terminal would leave it, less its colours: a progress bar shows its last state.
fn settled(line: &str) -> String {
    let last = line.rsplit('\r').find(|state| !state.is_empty()).unwrap_or_default();
    let mut parts = last.split("\x1b[");
    let start = parts.next();
    let rest = parts.filter_map(|part| part.split_once(|end| ('@'..='~').contains(&end)));
    start.into_iter().chain(rest.map(|(_, words)| words)).collect::<String>().replace('\t', "    ")
}

impl Screen for Output {
    fn draw(&mut self, _: &Context, area: Rect, buffer: &mut Buffer) {
        let area = pane(buffer, area, "The program's output", "printed in full when you quit");
        let (tail, height) = (self.tail().unwrap_or_default(), usize::from(area.height));
        self.back = self.back.min(tail.lines().count().saturating_sub(height));
        self.height = area.height;
        let rows = |line| wrapped("".into(), &settled(line), PLAIN, area.width).into_iter().rev();
        let mut lines: Vec<Row> =
            tail.lines().rev().skip(self.back).flat_map(rows).take(height).collect();
        lines.reverse();
        put_all(buffer, area, &lines);
    }

    fn handle(&mut self, _: &Context, input: Input) -> Effect {
        let Some(rows) = input.rows(self.height) else {
            return Effect::Unused;
        };
        self.back = self.back.saturating_add_signed(rows.saturating_neg());
        Effect::Done
    }

    fn hints(&self) -> Hints {
        &[("↑↓", "scroll"), ("G", "follow"), ("ctrl-c", "interrupt the program")]
    }
}
