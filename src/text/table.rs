//! Aligned columns of text.

use super::plain;
use std::io::{self, Write};
use unicode_width::UnicodeWidthStr;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Align {
    Left,
    Right,
}

pub struct Table {
    alignments: Vec<Align>,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(columns: &[(&str, Align)]) -> Table {
        let (titles, alignments) =
            columns.iter().map(|(title, align)| (title.to_string(), *align)).unzip();
        Table { alignments, rows: vec![titles] }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().map(|cell| plain(&cell).into_owned()).collect());
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let width =
            |column: usize| self.rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
        let widths: Vec<_> = (0..self.alignments.len()).map(width).collect();
        for row in &self.rows {
            let mut line = String::new();
            for ((cell, width), align) in row.iter().zip(&widths).zip(&self.alignments) {
                let padding = " ".repeat(width - cell.width());
                line.extend(if *align == Align::Left {
                    ["  ", cell, &padding]
                } else {
                    ["  ", &padding, cell]
                });
            }
            writeln!(out, "{}", line.trim_end())?;
        }
        Ok(())
    }
}
