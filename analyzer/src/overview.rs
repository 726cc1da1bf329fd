//! What was traced, and whether the traces hold all of it.

use crate::{Member, TraceSet};
use gputrace_apis::{Api, Release};
use gputrace_formats::{Fact, Library, Loss, Obstacle};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Version {
    pub api: Api,
    pub name: String,
    pub version: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct UntracedPart<'a> {
    pub library: &'a str,
    #[serde(skip)]
    pub obstacle: Obstacle,
    pub reason: &'static str,
    /// Empty where all of the library is meant.
    pub functions: BTreeSet<&'a str>,
}

#[derive(Debug, Default)]
pub struct Overview<'a> {
    pub versions: BTreeSet<Version>,
    pub untraced: Vec<UntracedPart<'a>>,
    pub apis_loaded: BTreeSet<Api>,
    pub processes: usize,
    pub duration_ns: u64,
    pub loss: Loss,
    pub discarded_calls: u64,
    pub waited_ns: u64,
    /// Of the process that has the most.
    pub patched_bytes: u64,
    /// Why the traces are incomplete, a sentence each.
    pub gaps: Vec<String>,
}

impl TraceSet {
    /// Knows of damage inside chunks only once they have been read.
    pub fn overview(&self) -> Overview<'_> {
        let mut overview = Overview::default();
        let mut untraced = BTreeMap::<_, BTreeSet<&str>>::new();
        for member in &self.members {
            let (trace, mut loss) = (&member.trace, Loss::default());
            let cuda = trace.processes.values().find_map(|process| supported_cuda(&process.facts));
            for process in trace.processes.values() {
                loss += process.loss;
                overview.waited_ns = overview.waited_ns.saturating_add(process.waited_ns);
                let mut patched_bytes = 0u64;
                for fact in &process.facts {
                    match fact {
                        Fact::Library(library) => {
                            overview.apis_loaded.insert(library.api);
                            overview.versions.extend(version_of(library, cuda.as_deref()));
                            patched_bytes = patched_bytes.saturating_add(library.patched_bytes);
                        }
                        Fact::Platform { name, version } => {
                            overview.versions.insert(Version {
                                api: Api::OpenCl,
                                name: name.clone(),
                                version: version.clone(),
                            });
                        }
                        Fact::Untraced(part) => untraced
                            .entry((part.obstacle, part.library.as_str()))
                            .or_default()
                            .extend(part.functions.iter().map(String::as_str)),
                        _ => {}
                    }
                }
                overview.patched_bytes = overview.patched_bytes.max(patched_bytes);
            }
            let last_ns = trace
                .chunks
                .iter()
                .map(|chunk| chunk.summary.end_ns)
                .chain(trace.finished_at_ns)
                .max()
                .unwrap_or(0);
            overview.duration_ns =
                overview.duration_ns.max(member.offset_ns.saturating_add(last_ns));
            overview.processes += trace
                .processes
                .values()
                .map(|process| process.identity.pid)
                .collect::<BTreeSet<_>>()
                .len();
            overview.discarded_calls =
                overview.discarded_calls.saturating_add(trace.discarded_calls);
            overview.loss += loss;
            overview.gaps.extend(
                gaps(member, loss)
                    .into_iter()
                    .map(|gap| format!("{}: {gap}", member.path.display())),
            );
        }
        let part = |((obstacle, library), functions): ((Obstacle, _), _)| UntracedPart {
            library,
            obstacle,
            reason: obstacle.explanation(),
            functions,
        };
        overview.untraced = untraced.into_iter().map(part).collect();
        overview
    }
}

fn gaps(member: &Member, loss: Loss) -> Vec<String> {
    let unfinished = member.trace.finished_at_ns.is_none();
    let reasons = [
        (unfinished && member.is_growing, "it is still being recorded".to_owned()),
        (
            unfinished && !member.is_growing,
            "its end is missing: the recorder was killed, the disk was full, or the file was cut"
                .to_owned(),
        ),
        (
            loss.calls > 0,
            format!(
                "{} calls were lost: the recorder stalled, or the program had no descriptor or memory to spare",
                loss.calls
            ),
        ),
        (
            loss.damaged_stretches > 0,
            format!(
                "{} stretches of calls were lost: the program overwrote its rings, or the recorder ran out of memory",
                loss.damaged_stretches
            ),
        ),
        (
            loss.device_work > 0,
            format!(
                "{} kernels, copies or fills have no device time: their process ended abruptly, or the driver dropped them",
                loss.device_work
            ),
        ),
        (
            loss.untraced_children > 0,
            format!(
                "{} child processes were not traced: they are 32-bit or use musl, or could not reach the library or the recorder (another user, a sandbox)",
                loss.untraced_children
            ),
        ),
    ];
    let problems = member.problems().into_iter().map(|problem| problem.to_string());
    reasons
        .into_iter()
        .filter_map(|(applies, reason)| applies.then_some(reason))
        .chain(problems)
        .collect()
}

/// The newest CUDA that the driver supports, which is known once the program has opened a device.
fn supported_cuda(facts: &[Fact]) -> Option<String> {
    let devices = facts
        .iter()
        .filter_map(|fact| if let Fact::Device(device) = fact { Some(device) } else { None });
    let (_, version) =
        devices.flat_map(|device| &device.attributes).find(|(name, _)| name == "driver_version")?;
    Some(format!("CUDA {}.{}", version / 1000, version % 1000 / 10))
}

fn version_of(library: &Library, supported_cuda: Option<&str>) -> Option<Version> {
    let version = match (library.api, library.release) {
        (Api::Cudart, Some(Release { major, minor, .. })) => format!("{major}.{minor}"),
        (Api::Npp, Some(Release { major, minor, build })) => format!("{major}.{minor}.{build}"),
        (Api::Cuda, _) => {
            let driver = library
                .path
                .rsplit_once(".so.")
                .map(|(_, number)| number)
                .filter(|number| number.contains('.'));
            match (driver, supported_cuda) {
                (Some(driver), Some(cuda)) => format!("{driver} ({cuda})"),
                (driver, cuda) => driver.or(cuda)?.to_owned(),
            }
        }
        _ => return None,
    };
    Some(Version { api: library.api, name: library.api.title().to_owned(), version })
}
