//! A set of functions with the types they use. A trace carries the catalog of its own calls.

use crate::{Function, FunctionId, Type, TypeId};
use alloc::collections::BTreeMap;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Catalog {
    pub types: BTreeMap<TypeId, Type>,
    pub functions: BTreeMap<FunctionId, Function>,
}

impl Catalog {
    pub fn merge(&mut self, more: Catalog) {
        self.types.extend(more.types);
        self.functions.extend(more.functions);
    }

    /// `None` for a type that is missing or has no fixed size.
    pub fn size_of(&self, ty: TypeId) -> Option<u32> {
        ty.size(|id| self.types.get(&id))
    }
}
