//! One table of a report, apart from how any format shows it.

use super::Topic;
use crate::text::{Align, bytes, count, counted, time};
use clap::ValueEnum;
use gputrace_analyzer::{Latencies, Location, without_parameters};
use std::fmt::Display;

/// Of a kernel's name, in a table that people read.
const NAME_CHARS: usize = 100;
/// Of the function around a call site.
const FUNCTION_CHARS: usize = 48;

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Time,
    Count,
    Bytes,
    Rate,
    /// Thousandths.
    Share,
    Text,
}

pub enum Cell {
    Empty,
    Number(u64),
    /// In full, and as people are shown it if that is shorter.
    Text(String, Option<String>),
}

pub struct Sheet {
    pub topic: Topic,
    pub title: &'static str,
    pub columns: Vec<(&'static str, Unit)>,
    pub rows: Vec<Vec<Cell>>,
    pub left_out: usize,
    top: usize,
}

pub const SPREAD: [(&str, Unit); 3] =
    [("p50", Unit::Time), ("p99", Unit::Time), ("max", Unit::Time)];

pub fn spread(latencies: &Latencies) -> [Cell; 3] {
    let all = latencies.distribution();
    [all.p50_ns, all.p99_ns, all.max_ns].map(|ns| (latencies.count() > 0).then_some(ns).into())
}

/// Joins numbers, cells and arrays of cells into a row.
macro_rules! row {
    ($($part:expr),* $(,)?) => {{
        let mut row = Vec::new();
        $($crate::commands::report::sheet::Part::add_to($part, &mut row);)*
        row
    }};
}
pub(super) use row;

pub trait Part {
    fn add_to(self, row: &mut Vec<Cell>);
}

impl<T: Into<Cell>> Part for T {
    fn add_to(self, row: &mut Vec<Cell>) {
        row.push(self.into());
    }
}

impl<const N: usize> Part for [Cell; N] {
    fn add_to(self, row: &mut Vec<Cell>) {
        row.extend(self);
    }
}

impl From<u64> for Cell {
    fn from(number: u64) -> Cell {
        Cell::Number(number)
    }
}

impl From<Location<'_>> for Cell {
    fn from(site: Location) -> Cell {
        let function = site.function.map(|function| abridge(function, FUNCTION_CHARS));
        let brief = Location { function: function.as_deref(), ..site };
        Cell::Text(site.to_string(), Some(brief.to_string()))
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Cell {
        value.map_or(Cell::Empty, Into::into)
    }
}

pub fn words(text: impl Display) -> Cell {
    Cell::Text(text.to_string(), None)
}

pub fn kernel(name: &str) -> Cell {
    Cell::Text(name.into(), Some(short_name(name)))
}

pub fn clipped(text: &str) -> Cell {
    Cell::Text(text.into(), Some(clip(text, NAME_CHARS)))
}

pub fn short_name(name: &str) -> String {
    abridge(name, NAME_CHARS)
}

/// A C++ name loses its parameters, then its namespaces, and only then its end.
pub fn abridge(name: &str, chars: usize) -> String {
    let name = without_parameters(name.strip_suffix(" const").unwrap_or(name));
    if name.len() <= chars {
        return name.into();
    }
    let name = name.replace("(anonymous namespace)::", "");
    let parts = name.split_inclusive("::").map(|part| {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        match part.strip_suffix("::").filter(|scope| scope.ends_with(is_word)) {
            Some(scope) => scope.trim_end_matches(is_word),
            None => part,
        }
    });
    clip(&parts.collect::<String>(), chars)
}

fn clip(name: &str, chars: usize) -> String {
    match name.char_indices().nth(chars) {
        Some((end, _)) => format!("{}...", &name[..end]),
        None => name.into(),
    }
}

impl Unit {
    pub fn align(self) -> Align {
        if self == Unit::Text { Align::Left } else { Align::Right }
    }

    pub fn show(self, cell: &Cell) -> String {
        match (cell, self) {
            (Cell::Empty, _) => "-".into(),
            (Cell::Text(full, brief), _) => brief.as_ref().unwrap_or(full).clone(),
            (Cell::Number(ns), Unit::Time) => time(*ns),
            (Cell::Number(size), Unit::Bytes) => bytes(*size),
            (Cell::Number(rate), Unit::Rate) => format!("{}/s", bytes(*rate)),
            (Cell::Number(share), Unit::Share) => format!("{}.{}%", share / 10, share % 10),
            (Cell::Number(number), _) => count(*number),
        }
    }
}

impl Sheet {
    pub fn new(topic: Topic, top: usize) -> Sheet {
        Sheet { topic, title: "", columns: Vec::new(), rows: Vec::new(), left_out: 0, top }
    }

    pub fn fill<T>(
        mut self,
        title: &'static str,
        columns: &[&[(&'static str, Unit)]],
        items: impl IntoIterator<Item = T>,
        row: impl Fn(T) -> Vec<Cell>,
    ) -> Sheet {
        let mut items = items.into_iter();
        (self.title, self.columns) = (title, columns.concat());
        self.rows = items.by_ref().take(self.top).map(row).collect();
        self.left_out = items.count();
        self
    }

    pub fn without_empty_columns(mut self) -> Sheet {
        for column in (0..self.columns.len()).rev() {
            if self.rows.iter().all(|row| matches!(row[column], Cell::Empty)) {
                self.columns.remove(column);
                self.rows.iter_mut().for_each(|row| drop(row.remove(column)));
            }
        }
        self
    }

    pub fn shown<'s>(&'s self, row: &'s [Cell]) -> impl Iterator<Item = String> {
        row.iter().zip(&self.columns).map(|(cell, (_, unit))| unit.show(cell))
    }

    pub fn footnote(&self) -> Option<String> {
        let topic = self.topic.to_possible_value().filter(|_| self.left_out > 0)?;
        Some(format!(
            "and {}: see `--by {}`",
            counted(self.left_out as u64, "more row"),
            topic.get_name()
        ))
    }
}
