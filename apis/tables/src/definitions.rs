//! Full signatures and types, decoded on demand. Nothing else refers to their bytes, so the
//! linker drops them from the preloaded library.

use alloc::{vec, vec::Vec};
use gputrace_apis::{Catalog, Function, FunctionId, Type, TypeId};
use serde::de::DeserializeOwned;

static SIGNATURES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/signatures"));
static TYPES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/types"));

/// The function `id`, and every type it reaches that `known` lacks.
pub fn define(id: FunctionId, known: &Catalog) -> Catalog {
    let mut function: Function = item(SIGNATURES, crate::entry(id).signature.into());
    function.name = crate::name(id).into();

    let mut wanted = Vec::new();
    for param in function.params.iter().chain([&function.result]) {
        wanted.push(param.ty);
        wanted.extend(param.pointee.map(|pointee| pointee.element));
    }
    let mut catalog = Catalog::default();
    while let Some(next) = wanted.pop() {
        if !known.types.contains_key(&next) && !catalog.types.contains_key(&next) {
            let ty = item(TYPES, next.0 as usize);
            wanted.extend(parts(&ty));
            catalog.types.insert(next, ty);
        }
    }
    catalog.functions.insert(id, function);
    catalog
}

fn parts(ty: &Type) -> Vec<TypeId> {
    match ty {
        Type::Array { element, .. } => vec![*element],
        Type::Struct { fields, .. } => fields.iter().map(|field| field.ty).collect(),
        Type::Choice { cases, .. } => cases.iter().map(|case| case.ty).collect(),
        _ => Vec::new(),
    }
}

/// `table` starts with the 32-bit offset of each of its items.
fn item<T: DeserializeOwned>(table: &[u8], index: usize) -> T {
    let start = u32::from_le_bytes(table.as_chunks().0[index]);
    postcard::from_bytes(&table[start as usize..]).expect("the build script encoded this item")
}
