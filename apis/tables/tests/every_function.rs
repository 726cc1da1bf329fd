//! What must hold for the whole of the tables.

use gputrace_apis::{Api, Catalog, Function, FunctionId, Length, Param, Release, Space, Type};
use std::sync::LazyLock;

static ALL: LazyLock<Catalog> = LazyLock::new(|| {
    let mut all = Catalog::default();
    for id in (0..gputrace_tables::count()).map(FunctionId) {
        let more = gputrace_tables::define(id, &all);
        assert!(more.types.keys().all(|ty| !all.types.contains_key(ty)));
        all.merge(more);
    }
    all
});

fn params(api: Api) -> impl Iterator<Item = (&'static Function, &'static Param)> {
    let functions = ALL.functions.values().filter(move |function| function.api == api);
    functions.flat_map(|function| function.params.iter().map(move |param| (function, param)))
}

#[test]
fn every_name_is_found() {
    for (&id, function) in &ALL.functions {
        let name = gputrace_tables::name(id);
        assert_eq!(Api::of_symbol(name.as_bytes()), Some(gputrace_tables::api(id)), "{name}");
        let found = (11..=13).find_map(|major| {
            gputrace_tables::find(
                function.api,
                name.as_bytes(),
                Release { major, minor: 0, build: 0 },
            )
        });
        assert_eq!(found.map(gputrace_tables::name), Some(name));
    }
}

#[test]
fn plans_write_what_the_decoder_expects() {
    for (&id, function) in &ALL.functions {
        let plan = gputrace_tables::plan(id);
        let words = function.params.iter().map(|param| ALL.size_of(param.ty).unwrap().div_ceil(8));
        assert_eq!(plan.words.len(), words.sum::<u32>() as usize, "{}", function.name);

        let pointees =
            function.params.iter().chain([&function.result]).filter_map(|param| param.pointee);
        let sizes = pointees.map(|pointee| ALL.size_of(pointee.element).unwrap() as u16);
        assert!(sizes.eq(plan.reads.iter().map(|read| read.element_bytes)), "{}", function.name);
    }
}

#[test]
fn types_refer_only_to_earlier_types() {
    for (id, ty) in &ALL.types {
        let ordered = match ty {
            Type::Array { element, .. } => element < id,
            Type::Struct { fields, .. } => fields.iter().all(|field| field.ty < *id),
            Type::Choice { cases, .. } => cases.iter().all(|case| case.ty < *id),
            _ => true,
        };
        assert!(ordered, "{ty:?}");
    }
}

#[test]
fn npp_data_is_never_read() {
    let is_data = |name: &str| {
        ["pSrc", "pDst", "pMask", "pKernel", "pDeviceBuffer"]
            .iter()
            .any(|start| name.starts_with(start))
    };
    let mut checked = 0;
    // The geometry helpers compute on the host.
    for (function, param) in
        params(Api::Npp).filter(|(f, p)| is_data(&p.name) && !f.name.starts_with("nppiGet"))
    {
        // An array of planes is on the host, and what it holds are the data pointers.
        let pointer = match param.pointee {
            Some(planes) if matches!(planes.length, Length::Fixed(_)) => planes.element,
            _ => param.ty,
        };
        let on_device = matches!(ALL.types[&pointer], Type::Address { space: Space::Device, .. });
        assert!(on_device, "{} of {}", param.name, function.name);
        checked += 1;
    }
    assert!(checked > 20_000);
}

#[test]
fn contents_source_and_images_are_never_read() {
    let private = [
        "ptr",
        "host_ptr",
        "strings",
        "binaries",
        "il",
        "image",
        "fatCubin",
        "code",
        "src",
        "dst",
        "srcHost",
        "dstHost",
        "data",
        "kernelParams",
    ];
    for (function, param) in [Api::Cudart, Api::Cuda, Api::OpenCl].into_iter().flat_map(params) {
        if let Some(pointee) = param.pointee.filter(|_| private.contains(&param.name.as_str())) {
            // An allocator writes an address through its `ptr`.
            let is_address = matches!(ALL.types[&pointee.element], Type::Address { .. });
            assert!(param.name == "ptr" && is_address, "{} of {}", param.name, function.name);
        }
    }
}
