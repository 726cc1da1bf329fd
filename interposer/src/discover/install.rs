//! Decides which functions of a new object to hook, and reports those that cannot be.

use super::symbols::{Contents, File, Symbol};
use super::{loaded::Loaded, release};
use crate::actions::Unknown;
use crate::critical::Guarded;
use crate::hook::{Hook, Island, Refusal};
use crate::{actions, process, sys};
use alloc::{rc::Rc, vec::Vec};
use gputrace_apis::{Api, Release};
use gputrace_ring::{Fact, Library, Obstacle, Untraced};

/// Keeps one fact within one message.
const MAX_NAMES: usize = 1000;

/// Packagers append a hash to these names, so only the start counts.
const SONAMES: [(&[u8], Api); 6] = [
    (b"libcudart", Api::Cudart),
    (b"libcuda.so", Api::Cuda),
    (b"libnpp", Api::Npp),
    (b"libOpenCL", Api::OpenCl),
    (b"liboclgrind-rt.so", Api::OpenCl),
    (b"libcuda-", Api::Cuda),
];

/// The release of each `libnppc`, read before its version function was patched.
static NPP_CORES: Guarded<Vec<Release>> = Guarded::new(Vec::new());

pub fn hook_all(object: &Loaded, facts: &mut Vec<Fact>) -> Vec<Island> {
    if object.soname().starts_with(b"libcupti") {
        return watch_cupti(object).into_iter().collect();
    }
    let named =
        SONAMES.iter().find(|(prefix, _)| object.soname().starts_with(prefix)).map(|(_, api)| *api);
    // Every static runtime imports this, and little else does: most files need not be opened.
    if named.is_none() && !object.imports(b"dlvsym") {
        return Vec::new();
    }
    let mut job = Job {
        object,
        path: sys::text(object.path().to_bytes()).into(),
        is_static: named.is_none(),
        facts,
    };
    let file = File::open(object);
    let Some(contents) = file.as_ref().and_then(|file| file.read(object, named.is_some())) else {
        job.report(Obstacle::Unreadable, Vec::new());
        return Vec::new();
    };
    if contents.has_stripped_runtime {
        job.report(
            if object.is_program() { Obstacle::StrippedProgram } else { Obstacle::StrippedLibrary },
            Vec::new(),
        );
    }
    let apis = named.as_ref().map_or(&[Api::Cudart, Api::Npp][..], core::slice::from_ref);
    apis.iter().filter_map(|api| job.hook_api(*api, &contents)).collect()
}

/// Device timing gives way as soon as the program uses CUPTI itself.
fn watch_cupti(object: &Loaded) -> Option<Island> {
    process::session().filter.device.then_some(())?;
    let mut targets: Vec<_> = actions::CUPTI_ENTRY_POINTS
        .iter()
        .filter_map(|name| object.export(name.as_bytes()))
        .collect();
    targets.sort_unstable_by_key(|target| target.address);
    let mut island = Island::near(targets.first()?.address, targets.len()).ok()?;
    for target in targets {
        island.add(target, Hook::handler(), Some(Hook::yielding_cupti()));
    }
    island.install().ok().map(|_| island)
}

pub fn obstacle(refusal: Refusal) -> Obstacle {
    match refusal {
        Refusal::Forbidden => Obstacle::PatchingForbidden,
        Refusal::NoMemoryInReach => Obstacle::Unpatchable,
    }
}

struct Job<'a> {
    object: &'a Loaded,
    path: Rc<str>,
    is_static: bool,
    facts: &'a mut Vec<Fact>,
}

impl Job<'_> {
    fn report(&mut self, obstacle: Obstacle, names: Vec<&[u8]>) {
        let mut batches: Vec<&[&[u8]]> = names.chunks(MAX_NAMES).collect();
        batches.resize(batches.len().max(1), &[]);
        for batch in batches {
            let functions = batch.iter().map(|name| sys::text(name)).collect();
            self.facts.push(Fact::Untraced(Untraced {
                library: (*self.path).into(),
                obstacle,
                functions,
            }));
        }
    }

    fn release(&self, api: Api, contents: &Contents) -> Option<Release> {
        let function = |name: &[u8]| contents.function(name);
        let by_name = || release::of_soname(self.object.soname()).filter(|_| !self.is_static);
        match api {
            Api::Cudart => function(b"cudaRuntimeGetVersion")
                .and_then(|found| release::of_cuda(found, &contents.code))
                .or_else(by_name),
            Api::Npp if self.is_static => release::of_npp(function(b"nppGetLibVersion")?),
            Api::Npp => npp_core_release(by_name()?.major),
            Api::Cuda | Api::OpenCl => None,
        }
    }

    fn hook_api(&mut self, api: Api, contents: &Contents) -> Option<Island> {
        let mut symbols: Vec<&Symbol> =
            contents.functions.iter().filter(|symbol| symbol.api == api).collect();
        symbols.dedup_by_key(|symbol| symbol.target.address);
        symbols.first()?;
        let release = self.release(api, contents);
        if self.is_static && release.is_none() {
            // A framework's forwarding stubs, or the program's own names: not the real thing.
            return None;
        }
        if !gputrace_tables::knows(api, release.unwrap_or_default()) {
            self.report(Obstacle::UnknownRelease, Vec::new());
            return None;
        }
        if self.is_static && api == Api::Cudart {
            keep_runtime_object(&mut symbols);
        }
        let library = if self.is_static {
            contents.with_private_runtime(span(&symbols)?)
        } else {
            contents.code.clone()
        };

        let (mut unknown, mut unpatchable, mut hooked) = (Vec::new(), Vec::new(), 0);
        let mut island = Island::near(library.start, symbols.len())
            .map_err(|refusal| self.report(obstacle(refusal), Vec::new()))
            .ok()?;
        for symbol in symbols {
            let Some(function) =
                gputrace_tables::find(api, symbol.name, release.unwrap_or_default())
            else {
                if process::session().filter.selects(api, &sys::text(symbol.name)) {
                    let watch = Unknown::new(&self.path, symbol.name).and_then(|function| {
                        let hook = Hook::unknown(api, function, library.clone());
                        island.add(symbol.target, Hook::handler(), Some(hook))
                    });
                    if watch.is_some() { &mut unknown } else { &mut unpatchable }.push(symbol.name);
                }
                continue;
            };
            if let Some(hook) = Hook::new(function, library.clone()) {
                match island.add(symbol.target, Hook::handler(), Some(hook)) {
                    Some(_) => hooked += 1,
                    None => unpatchable.push(symbol.name),
                }
            }
        }
        let patched_bytes =
            island.install().map_err(|refusal| self.report(obstacle(refusal), Vec::new())).ok()?;
        actions::library_loaded(api, library, |name| {
            Some(contents.function(name.as_bytes())?.address)
        });
        self.facts.push(Fact::Library(Library {
            api,
            path: (*self.path).into(),
            release,
            hooked,
            patched_bytes,
        }));
        for (obstacle, names) in
            [(Obstacle::UnknownFunction, unknown), (Obstacle::Unpatchable, unpatchable)]
        {
            if !names.is_empty() {
                self.report(obstacle, names);
            }
        }
        Some(island)
    }
}

fn span(symbols: &[&Symbol]) -> Option<core::ops::Range<usize>> {
    Some(
        symbols.first()?.target.address
            ..symbols.last().map(|last| last.target.address + last.target.size)?,
    )
}

/// The runtime is one object file, whose public functions follow each other closely. A name like
/// theirs elsewhere is the program's own, or an inline wrapper from the headers.
fn keep_runtime_object(symbols: &mut Vec<&Symbol>) {
    const LARGEST_GAP: usize = 16 * 1024;
    let runs = symbols.chunk_by(|one, next| {
        next.target.address.saturating_sub(one.target.address + one.target.size) < LARGEST_GAP
    });
    let run = runs.max_by_key(|run| run.len()).and_then(span).unwrap_or_default();
    // This one sits apart, among the runtime's private functions.
    symbols.retain(|symbol| {
        run.contains(&symbol.target.address) || symbol.name == b"cudaGetExportTable"
    });
}

/// Only `libnppc` knows the full version, on which some signatures of the others depend.
fn npp_core_release(major: u16) -> Option<Release> {
    NPP_CORES.with(|known| {
        let cores = super::loaded::all().filter(|object| object.soname().starts_with(b"libnppc"));
        known.extend(cores.filter_map(|core| release::of_npp(core.export(b"nppGetLibVersion")?)));
        known.dedup();
        known.iter().rfind(|release| release.major == major).copied()
    })
}
