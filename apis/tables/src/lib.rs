//! Every CUDA, NPP and OpenCL function that gputrace knows, as static data. See `docs/tables.md`.
//!
//! The preloaded library links this crate: nothing here needs initialising, and only [`define`]
//! allocates. Functions that take a [`FunctionId`] panic unless it is below [`count`].
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod definitions;
mod index;

pub use definitions::define;
pub use generated::FINGERPRINT;

use gputrace_apis::{Api, FunctionId, Release, plan::Plan};
use index::{BUCKETS, ENTRY_BYTES, Entry};

mod generated {
    use gputrace_apis::plan::*;
    include!(concat!(env!("OUT_DIR"), "/plans.rs"));
}

static NAMES: &str = include_str!(concat!(env!("OUT_DIR"), "/names"));
static ENTRIES: &[[u8; ENTRY_BYTES]] =
    include_bytes!(concat!(env!("OUT_DIR"), "/entries")).as_chunks().0;
static FIRST_ENTRIES: &[[u8; 2]] =
    include_bytes!(concat!(env!("OUT_DIR"), "/buckets")).as_chunks().0;

/// The function that a library of this `release` exports as `name`.
///
/// The signature is that of the newest known release not after `release`, or failing that of the
/// oldest one, within the same major. `release` is ignored for the driver and OpenCL.
pub fn find(api: Api, name: &[u8], release: Release) -> Option<FunctionId> {
    let (first, oldest) = first_entry(name).filter(|(_, entry)| entry.api == api)?;
    if !index::is_versioned(api) {
        return Some(FunctionId(first));
    }
    let mut found = None;
    for id in (first..count()).map(FunctionId) {
        let entry = entry(id);
        if entry.name_start != oldest.name_start {
            break;
        }
        let in_major = (entry.since.major..=entry.last_major).contains(&release.major);
        if in_major && (found.is_none() || entry.since <= release) {
            found = Some(id);
        }
    }
    found
}

/// Whether the tables cover this major release.
pub fn knows(api: Api, release: Release) -> bool {
    !index::is_versioned(api) || generated::MAJORS[api as usize].contains(&release.major)
}

pub fn plan(id: FunctionId) -> &'static Plan<'static> {
    &generated::PLANS[usize::from(entry(id).plan)]
}

pub fn name(id: FunctionId) -> &'static str {
    name_of(entry(id))
}

pub fn api(id: FunctionId) -> Api {
    entry(id).api
}

/// Ids are `0..count()`.
pub fn count() -> u32 {
    ENTRIES.len() as u32
}

fn entry(id: FunctionId) -> Entry {
    Entry::unpack(&ENTRIES[id.0 as usize])
}

fn name_of(entry: Entry) -> &'static str {
    let start = entry.name_start as usize;
    &NAMES[start..start + usize::from(entry.name_bytes)]
}

fn first_entry(name: &[u8]) -> Option<(u32, Entry)> {
    let mut bucket = index::bucket(name);
    loop {
        let id = u32::from(u16::from_le_bytes(FIRST_ENTRIES[bucket]).checked_sub(1)?);
        let entry = entry(FunctionId(id));
        if usize::from(entry.name_bytes) == name.len() && name_of(entry).as_bytes() == name {
            return Some((id, entry));
        }
        bucket = (bucket + 1) % BUCKETS;
    }
}
