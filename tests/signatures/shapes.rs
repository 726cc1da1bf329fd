//! Picks one function for each distinct shape, and a release in which it has that shape.

use crate::c_types::CTypes;
use gputrace_apis::{Api, Catalog, FunctionId, Param, Release};
use gputrace_tables as tables;
use std::collections::{BTreeMap, HashSet};

/// The stand-in libraries need these for themselves. The real ones are called in `recording/routes.rs`.
const VERSION_FUNCTIONS: [&str; 2] = ["cudaRuntimeGetVersion", "nppGetLibVersion"];

fn newest_release(api: Api, id: FunctionId) -> Option<Release> {
    let majors = (11..20).rev();
    let all = majors.flat_map(|major| {
        (0..200).rev().map(move |step| Release { major, minor: step / 10, build: step % 10 })
    });
    all.filter(|release| tables::knows(api, *release))
        .find(|release| tables::find(api, tables::name(id).as_bytes(), *release) == Some(id))
}

pub fn distinct(api: Api) -> (Catalog, BTreeMap<Release, Vec<FunctionId>>) {
    let mut catalog = Catalog::default();
    for id in (0..tables::count()).map(FunctionId) {
        if tables::api(id) == api && !VERSION_FUNCTIONS.contains(&tables::name(id)) {
            catalog.merge(tables::define(id, &catalog));
        }
    }
    let (mut types, mut seen) = (CTypes::new(&catalog), HashSet::new());
    let mut releases = BTreeMap::<_, Vec<_>>::new();
    for (id, function) in &catalog.functions {
        let shape_of = |param: &Param| {
            let pointee =
                param.pointee.map(|to| (to.direction, to.length, catalog.size_of(to.element)));
            (types.name(param.ty), pointee)
        };
        let params: Vec<_> =
            function.params.iter().chain([&function.result]).map(shape_of).collect();
        if seen.insert((params, function.status, tables::plan(*id))) {
            let release = newest_release(api, *id);
            let release = release.unwrap_or_else(|| panic!("no release has {function:?}"));
            releases.entry(release).or_default().push(*id);
        }
    }
    (catalog, releases)
}
