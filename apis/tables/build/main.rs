//! Turns the headers' facts (`data/`) and the overlay into the crate's static data.
//!
//! A mistake in either panics, which fails the build with the message.

mod abi;
mod choices;
mod constants;
mod ctype;
mod emit;
mod facts;
mod function;
#[path = "../src/index.rs"]
mod index;
mod meaning;
mod overlay;
mod plan;
mod types;
mod view;

use emit::Tables;
use facts::Facts;
use gputrace_apis::Api;
use index::Entry;
use overlay::Overlay;
use std::collections::HashMap;
use types::Lowering;

fn main() {
    println!("cargo::rerun-if-changed=data");
    println!("cargo::rerun-if-changed=overlay");
    let mut tables = Tables::default();
    for (file, apis) in [
        ("overlay/cuda.toml", &[Api::Cudart, Api::Cuda][..]),
        ("overlay/opencl.toml", &[Api::OpenCl]),
        ("overlay/npp.toml", &[Api::Npp]),
    ] {
        let overlay = Overlay::read(file);
        for &api in apis {
            let mut facts = Facts::read(&format!("data/{}.jsonl", api.name()));
            constants::apply_overlay(&mut facts, &overlay);
            facts.withdrawn_after.retain(|name, _| overlay.kept.first(&[name]).is_none());
            add_api(&mut tables, api, &facts, &overlay);
        }
        let unused = overlay.unused().join("\n");
        assert!(unused.is_empty(), "{file}: these match nothing:\n{unused}");
    }
    tables.write(std::env::var_os("OUT_DIR").expect("cargo sets it").as_ref());
}

/// Adds an entry for each name, and another at each release that changes its meaning.
fn add_api(tables: &mut Tables, api: Api, facts: &Facts, overlay: &Overlay) {
    let (oldest, newest) = (facts.releases[0], facts.releases[facts.releases.len() - 1]);
    tables.majors[api as usize] = [oldest.major, newest.major];
    let mut lowered_types = HashMap::new();
    // Most of NPP's names share a signature, and most releases change no type.
    let mut lowered = HashMap::new();

    for (name, history) in &facts.functions {
        let rules = overlay.params.of(name);
        let mut releases = facts.releases_declaring(name);
        if !index::is_versioned(api) {
            releases = &releases[releases.len() - 1..];
        }
        let mut entries: Vec<Entry> = Vec::new();
        for &release in releases {
            let declared = *history.at(release).expect("declared by then");
            let epoch = facts.last_type_change(release);
            let key = (declared, rules.clone(), epoch);
            let (signature, plan) = *lowered.entry(key).or_insert_with(|| {
                let mut lowering = Lowering {
                    api,
                    view: facts.at(epoch),
                    overlay,
                    interned: &mut tables.types,
                    named: lowered_types.entry(epoch).or_default(),
                };
                let declared = &facts.signatures[declared];
                let function = lowering.function(declared, &rules);
                let plan = plan::source(&lowering, declared, &function);
                (tables.signatures.id(function), tables.plans.id(plan))
            });
            let narrow = |id: usize| u16::try_from(id).expect("ids fit in 16 bits");
            let (signature, plan) = (narrow(signature), narrow(plan));
            match entries.last_mut() {
                Some(last) if (last.signature, last.plan) == (signature, plan) => {
                    last.last_major = release.major;
                }
                _ => entries.push(Entry {
                    name_start: tables.names.len() as u32,
                    name_bytes: u8::try_from(name.len()).expect("names are short"),
                    api,
                    signature,
                    plan,
                    since: release,
                    last_major: release.major,
                }),
            }
        }
        tables.add(name, entries);
    }
}
