//! A table of the file, whose keys have all been checked.

use super::{Config, Value, choose};
use anyhow::Result;
use std::fmt::Display;
use toml::de::DeTable;

pub struct Table<'a> {
    config: &'a Config,
    offset: usize,
    values: Vec<Value<'a>>,
}

impl<'a> Table<'a> {
    pub(super) fn new(
        config: &'a Config,
        offset: usize,
        table: DeTable<'a>,
        keys: &'static [&'static str],
    ) -> Result<Table<'a>> {
        let mut entries: Vec<_> = table.into_iter().collect();
        entries.sort_by_key(|(key, _)| key.span().start);
        let mut values = Vec::<Value>::new();
        for (typed, value) in entries {
            let error = |message| config.error(typed.span().start, message);
            let key = keys[choose("key", typed.get_ref(), keys).map_err(error)?];
            if values.iter().any(|value| value.key() == key) {
                return Err(error(format!("`{key}` is given twice; remove one")));
            }
            values.push(Value::new(config, key, value));
        }
        Ok(Table { config, offset, values })
    }

    pub fn get(&self, key: &str) -> Option<Value<'a>> {
        self.values.iter().find(|value| value.key() == key).cloned()
    }

    /// `table.read("limit", Value::duration_ns)`.
    pub fn read<T>(
        &self,
        key: &str,
        reader: impl FnOnce(&Value<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).as_ref().map(reader).transpose()
    }

    /// Reads each item of an array or of `[[key]]`. A single value is a list of one.
    pub fn list<T>(
        &self,
        key: &str,
        reader: impl FnMut(&Value<'a>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let items = self.get(key).map(Value::items).unwrap_or_default();
        items.iter().map(reader).collect()
    }

    /// "gputrace.toml:12".
    pub fn place(&self) -> String {
        self.config.place(self.offset)
    }

    pub fn error(&self, message: impl Display) -> anyhow::Error {
        self.config.error(self.offset, message)
    }
}
