//! The types and constants of an API as one release defines them.

use crate::ctype::CType;
use crate::facts::{Facts, Record};
use gputrace_apis::Release;

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub facts: &'a Facts,
    pub release: Release,
}

impl<'a> View<'a> {
    pub fn alias(self, name: &str) -> Option<&'a CType> {
        self.facts.aliases.get(name)?.at(self.release)
    }

    pub fn constants(self, set: &str) -> Option<&'a Vec<(String, i64)>> {
        self.facts.constants.get(set)?.at(self.release)
    }

    /// `ty`, then what each typedef stands for in turn.
    pub fn chain<'t>(self, ty: &'t CType) -> impl Iterator<Item = &'t CType>
    where
        'a: 't,
    {
        std::iter::successors(Some(ty), move |ty| match ty {
            CType::Named(name) => self.alias(name),
            _ => None,
        })
    }

    /// `ty` without typedefs, and an enum as the integer that holds it.
    pub fn resolve<'t>(self, ty: &'t CType) -> &'t CType
    where
        'a: 't,
    {
        match self.chain(ty).last().unwrap_or(ty) {
            named @ CType::Named(name) => self.facts.enums.get(name).unwrap_or(named),
            other => other,
        }
    }

    pub fn record(self, ty: &CType) -> Option<&'a Record> {
        match self.resolve(ty) {
            CType::Named(name) => self.facts.records.get(name)?.at(self.release),
            _ => None,
        }
    }

    /// Zero for `void`, functions and opaque structs.
    pub fn size(self, ty: &CType) -> u32 {
        match self.resolve(ty) {
            CType::Void | CType::Function => 0,
            CType::Char => 1,
            CType::Int { size, .. } | CType::Float { size } => u32::from(*size),
            CType::Pointer(_) => 8,
            CType::Array(count, element) => count.unwrap_or(0) * self.size(&element.ty),
            named => self.record(named).map_or(0, |record| record.size),
        }
    }
}
