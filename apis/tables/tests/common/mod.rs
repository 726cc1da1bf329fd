//! Looks functions up by name.

use gputrace_apis::{Api, Catalog, Function, FunctionId, Release};

pub fn find(name: &str, [major, minor, build]: [u16; 3]) -> Option<FunctionId> {
    let api = Api::of_symbol(name.as_bytes())?;
    gputrace_tables::find(api, name.as_bytes(), Release { major, minor, build })
}

#[track_caller]
pub fn define(name: &str, release: [u16; 3]) -> (Catalog, Function) {
    let id = find(name, release).expect("the tables know it");
    let catalog = gputrace_tables::define(id, &Catalog::default());
    let function = catalog.functions[&id].clone();
    (catalog, function)
}
