//! A value of the file, which knows its line.

use super::{Config, Quantity, Table, choose};
use anyhow::Result;
use std::fmt::Display;
use toml::{Spanned, de::DeValue};

#[derive(Clone)]
pub struct Value<'a> {
    config: &'a Config,
    key: &'static str,
    value: Spanned<DeValue<'a>>,
}

impl<'a> Value<'a> {
    pub(super) fn new(config: &'a Config, key: &'static str, value: Spanned<DeValue<'a>>) -> Self {
        Value { config, key, value }
    }

    pub(super) fn key(&self) -> &'static str {
        self.key
    }

    pub(super) fn items(self) -> Vec<Value<'a>> {
        match self.value.get_ref() {
            DeValue::Array(items) => {
                (items.iter()).map(|item| Value::new(self.config, self.key, item.clone())).collect()
            }
            _ => vec![self],
        }
    }

    /// A table that may hold only `keys`.
    pub fn table(&self, keys: &'static [&'static str]) -> Result<Table<'a>> {
        let table = self.value.get_ref().as_table();
        let table = table.ok_or_else(|| self.error("expected a table of keys and values"))?;
        Table::new(self.config, self.value.span().start, table.clone(), keys)
    }

    /// Trimmed, and not empty.
    pub fn string(&self) -> Result<String> {
        match self.value.get_ref().as_str().map(str::trim) {
            Some("") => Err(self.error("it is empty; fill it in or remove it")),
            Some(text) => Ok(text.into()),
            None => Err(self.error("expected text in quotes")),
        }
    }

    /// An index into `names`, each of which is a `noun`.
    pub fn one_of(&self, noun: &str, names: &[&str]) -> Result<usize> {
        choose(noun, &self.string()?, names).map_err(|message| self.error(message))
    }

    pub fn duration_ns(&self) -> Result<u64> {
        self.quantity(Quantity::duration_ns)
    }

    /// Reads a number, in quotes or not, with one of [`Quantity`]'s readers.
    pub fn quantity<T>(&self, reader: impl FnOnce(&Quantity) -> Result<T, String>) -> Result<T> {
        let text = match self.value.get_ref() {
            DeValue::String(text) => text,
            DeValue::Integer(_) | DeValue::Float(_) => &self.config.text[self.value.span()],
            _ => return Err(self.error("expected a number, with its unit if it has one")),
        };
        (text.parse().and_then(|quantity| reader(&quantity))).map_err(|message| self.error(message))
    }

    pub fn error(&self, message: impl Display) -> anyhow::Error {
        let message = format_args!("{}: {message}", self.key);
        self.config.error(self.value.span().start, message)
    }
}
