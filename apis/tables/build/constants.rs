//! Sets of named values, and the enum and flag types made from them.

use crate::{ctype::CType, facts::Facts, overlay::Overlay, types::Lowering};
use gputrace_apis::{Type, TypeId};
use std::collections::HashSet;

/// Drops the hidden constants, then gathers the overlay's sets in the order it lists them.
pub fn apply_overlay(facts: &mut Facts, overlay: &Overlay) {
    let oldest = facts.releases[0];
    for values in facts.constants.values_mut().flat_map(|history| history.0.values_mut()) {
        values.retain(|(name, _)| overlay.hidden.first(&[name]).is_none());
    }
    for line in &overlay.sets.0 {
        let mut members = Vec::new();
        for (set, history) in &facts.constants {
            let newest = history.0.values().next_back().into_iter().flatten();
            let whole = line.matches(1, set);
            members.extend(newest.filter(|(name, _)| whole || line.matches(1, name)).cloned());
        }
        if !members.is_empty() {
            let set = line.mark_used().columns[0].clone();
            let history = facts.constants.entry(set).or_default();
            history.0.entry(oldest).or_default().append(&mut members);
        }
    }
}

impl<'a> Lowering<'a> {
    /// The constants of `set` or of the enum it is a typedef of. The first name of a value wins.
    pub fn constants(&self, set: &str) -> Vec<(String, i64)> {
        let named = CType::Named(set.into());
        let values = self.view.chain(&named).find_map(|ty| match ty {
            CType::Named(name) => self.view.constants(name),
            _ => None,
        });
        let values = values.unwrap_or_else(|| panic!("no constants belong to {set}"));
        let mut seen = HashSet::new();
        values.iter().filter(|(_, value)| seen.insert(value)).cloned().collect()
    }

    pub fn enumeration(&mut self, set: &str, storage: &CType) -> TypeId {
        let &CType::Int { size, signed } = self.view.resolve(storage) else {
            panic!("{set} is given to {storage:?}, which is no integer");
        };
        let values = self.constants(set);
        self.intern(Type::Enum { name: set.into(), size, signed, values })
    }

    pub fn flags(&mut self, set: &str, storage: &CType) -> TypeId {
        let size = self.view.size(storage) as u8;
        let bits = self.constants(set).into_iter();
        let bits = bits.map(|(name, value)| (name, value as u64)).collect();
        self.intern(Type::Flags { name: set.into(), size, bits })
    }
}
