//! Values whose type follows from another value: unions, queries' answers and properties.

use crate::ctype::CType;
use crate::facts::Record;
use crate::types::{Lowering, Siblings, is_filler, name_in};
use gputrace_apis::{Case, Field, Type, TypeId};

impl Lowering<'_> {
    /// `ty` is a union, or `void` for a query's answer.
    pub fn choice(&mut self, ty: &CType, selector: &str, siblings: &Siblings) -> TypeId {
        let (_, selector_type) = (siblings.iter().find(|(name, _)| *name == selector))
            .unwrap_or_else(|| panic!("there is no {selector} beside {ty:?}"));
        let selector_type = self.lower(selector_type);
        let values = match self.get(selector_type) {
            Type::Enum { values, .. } => values.clone(),
            _ => Vec::new(),
        };
        let union = self.view.record(ty);
        let cases = values.iter().filter_map(|(enumerator, value)| {
            let (name, ty) = match union {
                Some(union) => self.member(union, enumerator)?,
                None => (String::new(), self.answer(enumerator)?),
            };
            Some(Case { value: *value, name, ty })
        });
        let cases = cases.collect();
        let size = union.map_or(1, |union| union.size);
        self.intern(Type::Choice { selector: selector.into(), size, cases })
    }

    /// The overlay's member, or else the longest one that the enumerator's name ends with.
    fn member(&mut self, union: &Record, enumerator: &str) -> Option<(String, TypeId)> {
        let plain = |name: &str| name.replace('_', "").to_ascii_lowercase();
        let mut members = union.fields.iter().filter(|(name, ..)| !is_filler(name));
        let (name, _, ty) = match self.overlay.members.first(&[&plain(enumerator)]) {
            Some(line) => members.find(|(name, ..)| *name == line.columns[1])?,
            None => members
                .filter(|(name, ..)| plain(enumerator).ends_with(&plain(name)))
                .max_by_key(|(name, ..)| name.len())?,
        };
        Some((name.clone(), self.lower(ty)))
    }

    fn answer(&mut self, query: &str) -> Option<TypeId> {
        match self.overlay.answers.first(&[query]) {
            Some(line) => Some(self.lower_as(&CType::parse("i32"), &line.meaning().kind, &[])),
            None => Some(self.lower(self.view.facts.answers.get(query)?)),
        }
    }

    /// A key of the set that `ty` names, and its value.
    pub fn property(&mut self, ty: &CType) -> TypeId {
        let name = name_in(ty);
        let key = self.enumeration(name, ty);
        let cases = self.constants(name).into_iter().filter_map(|(key, value)| {
            Some(Case { value, name: String::new(), ty: self.answer(&key)? })
        });
        let cases = cases.collect();
        let value = self.intern(Type::Choice { selector: "key".into(), size: 8, cases });
        let field = |name: &str, offset, ty| Field { name: name.into(), offset, ty };
        let fields = vec![field("key", 0, key), field("value", 8, value)];
        self.intern(Type::Struct { name: name.into(), size: 16, fields })
    }
}
