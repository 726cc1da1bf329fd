//! One API's data file: what its headers declare, release by release.

use crate::{ctype::CType, view::View};
use gputrace_apis::Release;
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet, HashMap};

#[derive(Deserialize)]
#[serde(untagged)]
#[rustfmt::skip]
enum Line {
    Functions { functions: Vec<String>, since: String, result: CType, params: String },
    Releases { releases: Vec<String> },
    Constants { constants: String, since: String, r#enum: Option<CType>, values: Vec<(String, i64)> },
    Alias { alias: String, since: String, r#type: CType },
    Struct { r#struct: String, since: String, #[serde(flatten)] record: Record },
    Union { union: String, since: String, #[serde(flatten)] record: Record },
    Query { answers: Vec<(String, CType)> },
    Last { last: String, of: Vec<String> },
}

#[derive(Deserialize)]
pub struct Record {
    #[serde(skip)]
    pub is_union: bool,
    pub size: u32,
    pub align: u32,
    /// Name, offset and type. An anonymous member's name is empty.
    pub fields: Vec<(String, u32, CType)>,
}

pub struct Signature {
    pub result: CType,
    pub params: Vec<(String, CType)>,
}

/// The definitions of one name, by the release that introduced each.
pub struct History<T>(pub BTreeMap<Release, T>);

impl<T> Default for History<T> {
    fn default() -> Self {
        History(BTreeMap::new())
    }
}

impl<T> History<T> {
    pub fn at(&self, release: Release) -> Option<&T> {
        self.0.range(..=release).next_back().map(|(_, found)| found)
    }
}

#[derive(Default)]
pub struct Facts {
    pub releases: Vec<Release>,
    /// Indexes into `signatures`.
    pub functions: BTreeMap<String, History<usize>>,
    pub signatures: Vec<Signature>,
    /// Named values by the type they belong to.
    pub constants: BTreeMap<String, History<Vec<(String, i64)>>>,
    /// The integer type that holds each enum.
    pub enums: HashMap<String, CType>,
    /// The type of the answer to each OpenCL query.
    pub answers: HashMap<String, CType>,
    pub aliases: HashMap<String, History<CType>>,
    pub records: HashMap<String, History<Record>>,
    /// The last release to declare each function that the newest does not.
    pub withdrawn_after: HashMap<String, Release>,
    type_changes: BTreeSet<Release>,
}

impl Facts {
    pub fn read(path: &str) -> Facts {
        let text = std::fs::read_to_string(path).unwrap_or_else(|e| panic!("{path}: {e}"));
        let mut facts = Facts::default();
        for (line, number) in text.lines().zip(1..) {
            facts
                .add(serde_json::from_str(line).unwrap_or_else(|e| panic!("{path}:{number}: {e}")));
        }
        facts
    }

    fn add(&mut self, line: Line) {
        match line {
            Line::Releases { releases } => {
                self.releases = releases.iter().map(|r| release(r)).collect()
            }
            Line::Constants { constants, since, r#enum, values } => {
                self.enums.extend(r#enum.map(|storage| (constants.clone(), storage)));
                let since = self.type_change(&since);
                self.constants.entry(constants).or_default().0.insert(since, values);
            }
            Line::Alias { alias, since, r#type } => {
                let since = self.type_change(&since);
                self.aliases.entry(alias).or_default().0.insert(since, r#type);
            }
            Line::Struct { r#struct, since, record } => self.add_record(r#struct, &since, record),
            Line::Union { union, since, mut record } => {
                record.is_union = true;
                self.add_record(union, &since, record);
            }
            Line::Query { answers } => self.answers.extend(answers),
            Line::Functions { functions, since, result, params } => {
                let params = params.split(", ").filter_map(|param| param.split_once(": "));
                let params = params.map(|(name, ty)| (name.into(), CType::parse(ty))).collect();
                for name in functions {
                    let history = self.functions.entry(name).or_default();
                    history.0.insert(release(&since), self.signatures.len());
                }
                self.signatures.push(Signature { result, params });
            }
            Line::Last { last, of } => {
                self.withdrawn_after.extend(of.into_iter().map(|name| (name, release(&last))));
            }
        }
    }

    fn add_record(&mut self, name: String, since: &str, record: Record) {
        let since = self.type_change(since);
        self.records.entry(name).or_default().0.insert(since, record);
    }

    fn type_change(&mut self, since: &str) -> Release {
        self.type_changes.insert(release(since));
        release(since)
    }

    pub fn releases_declaring(&self, function: &str) -> &[Release] {
        let history = &self.functions[function];
        let last = self.withdrawn_after.get(function);
        let start = self.releases.partition_point(|&r| history.at(r).is_none());
        let end = self.releases.partition_point(|r| last.is_none_or(|last| r <= last));
        &self.releases[start..end]
    }

    pub fn last_type_change(&self, release: Release) -> Release {
        *self.type_changes.range(..=release).next_back().unwrap_or(&release)
    }

    pub fn at(&self, release: Release) -> View<'_> {
        View { facts: self, release }
    }
}

fn release(text: &str) -> Release {
    let mut parts = text.split('.').map(|part| part.parse().expect("a version is three numbers"));
    let [major, minor, build] = std::array::from_fn(|_| parts.next().unwrap_or(0));
    Release { major, minor, build }
}
