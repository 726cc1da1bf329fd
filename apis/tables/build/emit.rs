//! Collects the tables and writes the files that the library includes.

use crate::index::{self, BUCKETS, Entry};
use gputrace_apis::{Function, Type};
use serde::Serialize;
use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::path::Path;

/// Numbers distinct items in the order they first appear.
pub struct Interner<T> {
    pub items: Vec<T>,
    ids: HashMap<T, usize>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Interner { items: Vec::new(), ids: HashMap::new() }
    }
}

impl<T: Clone + Eq + Hash> Interner<T> {
    pub fn id(&mut self, item: T) -> usize {
        *self.ids.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() - 1
        })
    }
}

#[derive(Default)]
pub struct Tables {
    pub types: Interner<Type>,
    pub signatures: Interner<Function>,
    /// As Rust source.
    pub plans: Interner<String>,
    pub names: String,
    /// The oldest and the newest major release of each API.
    pub majors: [[u16; 2]; 4],
    entries: Vec<Entry>,
    /// Each name's bucket and first entry.
    firsts: Vec<(usize, usize)>,
}

impl Tables {
    pub fn add(&mut self, name: &str, entries: Vec<Entry>) {
        self.firsts.push((index::bucket(name.as_bytes()), self.entries.len()));
        self.names.push_str(name);
        self.entries.extend(entries);
    }

    pub fn write(self, folder: &Path) {
        let majors = self.majors.map(|[oldest, newest]| oldest..=newest);
        let plans = format!(
            "pub static MAJORS: [core::ops::RangeInclusive<u16>; 4] = {majors:?};\n\
             pub static PLANS: [Plan; {}] = [\n{}\n];\n",
            self.plans.items.len(),
            self.plans.items.join(",\n"),
        );
        let files = [
            ("buckets", self.buckets()),
            ("entries", self.entries.iter().flat_map(|entry| entry.pack()).collect()),
            ("names", self.names.into_bytes()),
            ("signatures", blobs(&self.signatures.items)),
            ("types", blobs(&self.types.items)),
        ];
        let mut hasher = rustc_hash::FxHasher::default();
        (&files, &plans).hash(&mut hasher);
        let plans = format!(
            "{plans}/// Changes whenever the tables do.\npub const FINGERPRINT: u64 = {};\n",
            hasher.finish()
        );
        for (name, bytes) in files.into_iter().chain([("plans.rs", plans.into_bytes())]) {
            std::fs::write(folder.join(name), bytes).expect("OUT_DIR is writable");
        }
    }

    fn buckets(&self) -> Vec<u8> {
        assert!(self.firsts.len() < BUCKETS * 2 / 3, "look-ups are getting slow: raise BUCKETS");
        let mut buckets = vec![0u16; BUCKETS];
        for &(mut bucket, first) in &self.firsts {
            while buckets[bucket] != 0 {
                bucket = (bucket + 1) % BUCKETS;
            }
            buckets[bucket] = u16::try_from(first + 1).expect("ids fit in 16 bits");
        }
        buckets.into_iter().flat_map(u16::to_le_bytes).collect()
    }
}

/// The 32-bit offset of each item, then the items, so that one can be decoded without the rest.
fn blobs<T: Serialize>(items: &[T]) -> Vec<u8> {
    let mut bytes = vec![0; 4 * items.len()];
    for (index, item) in items.iter().enumerate() {
        let offset = bytes.len() as u32;
        bytes[4 * index..][..4].copy_from_slice(&offset.to_le_bytes());
        bytes = postcard::to_extend(item, bytes).expect("the model is plain data");
    }
    bytes
}
