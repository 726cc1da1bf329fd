//! The hand-kept rules for what headers cannot say. Each line remembers whether it was used.

use crate::meaning::Meaning;
use fast_glob::glob_match;
use serde::Deserialize;
use std::cell::Cell;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Overlay {
    /// Functions, parameters, meaning.
    pub params: Lines<3>,
    /// Structs, fields, meaning.
    pub fields: Lines<3>,
    /// Types, meaning.
    pub types: Lines<2>,
    /// Queries or property keys, the meaning of their value.
    pub answers: Lines<2>,
    /// Enumerators, the union member they select.
    pub members: Lines<2>,
    /// A set of constants, more constants or sets that belong to it.
    pub sets: Lines<2>,
    /// Constants never to show.
    pub hidden: Lines<1>,
    /// Functions that the libraries still export although the headers no longer declare them.
    pub kept: Lines<1>,
}

#[derive(Default, Deserialize)]
pub struct Lines<const COLUMNS: usize>(pub Vec<Line<COLUMNS>>);

#[derive(Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Line<const COLUMNS: usize> {
    pub columns: [String; COLUMNS],
    used: Cell<bool>,
}

impl<const COLUMNS: usize> TryFrom<Vec<String>> for Line<COLUMNS> {
    type Error = String;

    fn try_from(columns: Vec<String>) -> Result<Self, String> {
        let columns = columns.try_into().map_err(|_| format!("expected {COLUMNS} columns"))?;
        Ok(Line { columns, used: Cell::new(false) })
    }
}

impl<const COLUMNS: usize> Line<COLUMNS> {
    pub fn matches(&self, column: usize, name: &str) -> bool {
        glob_match(&self.columns[column], name)
    }

    pub fn meaning(&self) -> Meaning {
        Meaning::parse(&self.columns[COLUMNS - 1])
    }

    pub fn mark_used(&self) -> &Self {
        self.used.set(true);
        self
    }
}

impl<const COLUMNS: usize> Lines<COLUMNS> {
    /// The positions of the lines whose first column matches `name`.
    pub fn of(&self, name: &str) -> Vec<usize> {
        (0..self.0.len()).filter(|&line| self.0[line].matches(0, name)).collect()
    }

    /// The first line whose leading columns match `names`.
    pub fn first(&self, names: &[&str]) -> Option<&Line<COLUMNS>> {
        let matches = |line: &&Line<COLUMNS>| {
            names.iter().enumerate().all(|(column, name)| line.matches(column, name))
        };
        self.0.iter().find(matches).map(Line::mark_used)
    }

    fn unused(&self) -> Vec<String> {
        let unused = self.0.iter().filter(|line| !line.used.get());
        unused.map(|line| format!("{:?}", line.columns)).collect()
    }
}

impl Overlay {
    pub fn read(path: &str) -> Overlay {
        let text = std::fs::read_to_string(path).unwrap_or_else(|e| panic!("{path}: {e}"));
        toml::from_str(&text).unwrap_or_else(|e| panic!("{path}: {e}"))
    }

    pub fn unused(&self) -> Vec<String> {
        [
            self.params.unused(),
            self.fields.unused(),
            self.types.unused(),
            self.answers.unused(),
            self.members.unused(),
            self.sets.unused(),
            self.hidden.unused(),
            self.kept.unused(),
        ]
        .concat()
    }
}
