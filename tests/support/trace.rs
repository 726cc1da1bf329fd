//! Reads a trace the way a user's script would: through the JSON of `report` and `dump`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::gputrace;

/// Calls by function name.
pub type Counts = BTreeMap<String, u64>;

#[derive(Clone, Debug)]
pub struct Trace(PathBuf);

impl Trace {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The standard output of `gputrace SUBCOMMAND TRACE OPTIONS`, which must succeed.
    #[track_caller]
    pub fn read(&self, subcommand: &str, options: &[&str]) -> String {
        gputrace([subcommand]).arg(&self.0).args(options).run().success().stdout
    }

    #[track_caller]
    pub fn report(&self) -> Report {
        Report::new(parse(&self.read("report", &["--format", "json"])))
    }

    #[track_caller]
    pub fn counts(&self) -> Counts {
        self.report().counts()
    }

    #[track_caller]
    pub fn calls(&self) -> Vec<Call> {
        let dump = self.read("dump", &["--format", "jsonl"]);
        dump.lines().map(|line| Call::new(&parse(line))).collect()
    }

    #[track_caller]
    pub fn calls_to(&self, name: &str) -> Vec<Call> {
        self.calls().into_iter().filter(|call| call.name == name).collect()
    }

    /// The call to a function that must have been called exactly once.
    #[track_caller]
    pub fn only_call(&self, name: &str) -> Call {
        let mut calls = self.calls_to(name);
        assert_eq!(calls.len(), 1, "calls to {name}: {calls:#?}");
        calls.remove(0)
    }
}

#[derive(Debug)]
pub struct Report {
    pub calls: Vec<CallStats>,
    pub total_calls: u64,
    pub lost: u64,
    pub complete: bool,
    pub versions: Vec<Version>,
    pub untraced: Vec<Untraced>,
    /// The whole report, for keys that have no field here.
    pub json: Value,
}

#[derive(Debug)]
pub struct CallStats {
    pub name: String,
    pub count: u64,
    pub errors: u64,
    pub total_ns: u64,
    pub p50_ns: u64,
    pub p99_ns: u64,
    pub max_ns: u64,
}

#[derive(Debug)]
pub struct Version {
    pub api: String,
    pub name: String,
    pub version: String,
}

#[derive(Debug)]
pub struct Untraced {
    pub library: String,
    pub reason: String,
    pub functions: Value,
}

impl Report {
    fn new(json: Value) -> Self {
        Self {
            calls: list(&json, "calls", |row| CallStats {
                name: text(row, "name"),
                count: number(row, "count"),
                errors: number(row, "errors"),
                total_ns: number(row, "total_ns"),
                p50_ns: number(row, "p50_ns"),
                p99_ns: number(row, "p99_ns"),
                max_ns: number(row, "max_ns"),
            }),
            total_calls: number(&json, "total_calls"),
            lost: number(&json, "lost"),
            complete: field(&json, "complete", Value::as_bool),
            versions: list(&json, "versions", |row| Version {
                api: text(row, "api"),
                name: text(row, "name"),
                version: text(row, "version"),
            }),
            untraced: list(&json, "untraced", |row| Untraced {
                library: text(row, "library"),
                reason: text(row, "reason"),
                functions: row["functions"].clone(),
            }),
            json,
        }
    }

    pub fn counts(&self) -> Counts {
        let mut counts = Counts::new();
        for row in &self.calls {
            *counts.entry(row.name.clone()).or_default() += row.count;
        }
        counts
    }

    /// Zero for a function that was never called.
    pub fn count(&self, name: &str) -> u64 {
        self.counts().get(name).copied().unwrap_or(0)
    }
}

#[derive(Clone, Debug)]
pub struct Call {
    pub name: String,
    pub api: String,
    pub pid: u64,
    pub tid: u64,
    pub depth: u64,
    pub start_ns: u64,
    /// `None` if the call never returned.
    pub duration_ns: Option<u64>,
    pub return_address: Value,
    pub result: Value,
    pub args: Value,
}

impl Call {
    fn new(json: &Value) -> Self {
        Self {
            name: text(json, "name"),
            api: text(json, "api"),
            pid: number(json, "pid"),
            tid: number(json, "tid"),
            depth: number(json, "depth"),
            start_ns: number(json, "start_ns"),
            duration_ns: field(json, "duration_ns", Some).as_u64(),
            return_address: json["return_address"].clone(),
            result: json["result"].clone(),
            args: json["args"].clone(),
        }
    }
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|error| panic!("not JSON ({error}): {text}"))
}

fn field<'a, T>(json: &'a Value, key: &str, convert: fn(&'a Value) -> Option<T>) -> T {
    let value = json.get(key).and_then(convert);
    value.unwrap_or_else(|| panic!("`{key}` is missing or of the wrong type in {json}"))
}

fn number(json: &Value, key: &str) -> u64 {
    field(json, key, Value::as_u64)
}

fn text(json: &Value, key: &str) -> String {
    field(json, key, Value::as_str).to_owned()
}

fn list<T>(json: &Value, key: &str, row: fn(&Value) -> T) -> Vec<T> {
    field(json, key, Value::as_array).iter().map(row).collect()
}
