//! A thread that turns return addresses into functions and lines while the files are still there.
//! Large debug information takes seconds to read, which must not hold up the rings.

mod symbols;

use crossbeam::channel::{self, Receiver, Sender};
use gputrace_formats::{Event, Fact, Module, ProcessId, Site};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::{io, time::SystemTime};
use symbols::Symbols;

/// A scribbled ring can name any number of addresses.
const MAX_SITES: usize = 1 << 21;

enum Job {
    Forked { child: ProcessId, parent: ProcessId },
    Loaded(ProcessId, Module, SystemTime),
    Locate(ProcessId, Vec<u64>),
}

pub struct Locator {
    jobs: Option<Sender<Job>>,
    located: Receiver<Event>,
}

impl Locator {
    pub fn start() -> io::Result<Locator> {
        let ((jobs, queue), (answers, located)) = (channel::unbounded(), channel::unbounded());
        std::thread::Builder::new()
            .stack_size(16 << 20)
            .spawn(move || State::default().run(&queue, &answers))?;
        Ok(Locator { jobs: Some(jobs), located })
    }

    pub fn notice(&self, event: &Event) {
        match event {
            Event::Started(child, process) => process
                .forked_from
                .into_iter()
                .for_each(|parent| self.send(Job::Forked { child: *child, parent })),
            Event::Learned(process, Fact::Module(module)) => {
                self.send(Job::Loaded(*process, module.clone(), SystemTime::now()))
            }
            _ => {}
        }
    }

    pub fn locate(&self, process: ProcessId, addresses: Vec<u64>) {
        self.send(Job::Locate(process, addresses));
    }

    fn send(&self, job: Job) {
        let _ = self.jobs.as_ref().map(|jobs| jobs.send(job));
    }

    /// What is ready, or with `all`, everything, after which the thread ends.
    pub fn take(&mut self, all: bool) -> Vec<Event> {
        if !all {
            return self.located.try_iter().collect();
        }
        self.jobs = None;
        self.located.iter().collect()
    }
}

#[derive(Default)]
struct State {
    parents: HashMap<ProcessId, ProcessId>,
    /// By start, with when each was heard of.
    modules: HashMap<ProcessId, BTreeMap<u64, (Module, SystemTime)>>,
    files: HashMap<(String, Option<SystemTime>), Option<Symbols>>,
    seen: HashSet<(ProcessId, u64)>,
    /// Their module may be announced a moment later.
    unplaced: Vec<(ProcessId, u64)>,
}

impl State {
    fn run(mut self, jobs: &Receiver<Job>, answers: &Sender<Event>) {
        for job in jobs {
            match job {
                Job::Forked { child, parent } if parent < child => {
                    _ = self.parents.insert(child, parent)
                }
                Job::Forked { .. } => {}
                Job::Loaded(process, module, when) => {
                    let modules = self.modules.entry(process).or_default();
                    modules
                        .retain(|_, (old, _)| old.end <= module.start || module.end <= old.start);
                    modules.insert(module.start, (module, when));
                }
                Job::Locate(process, mut addresses) => {
                    addresses.retain(|address| {
                        self.seen.len() < MAX_SITES && self.seen.insert((process, *address))
                    });
                    self.locate(addresses.into_iter().map(|address| (process, address)), answers);
                }
            }
        }
        let unplaced = std::mem::take(&mut self.unplaced);
        self.locate(unplaced.into_iter(), answers);
    }

    fn module_at(&self, process: ProcessId, address: u64) -> Option<&(Module, SystemTime)> {
        let mut ancestry =
            std::iter::successors(Some(process), |child| self.parents.get(child).copied());
        ancestry.find_map(|process| {
            self.modules
                .get(&process)?
                .range(..=address)
                .next_back()
                .map(|(_, found)| found)
                .filter(|(module, _)| address <= module.end)
        })
    }

    fn locate(
        &mut self,
        addresses: impl Iterator<Item = (ProcessId, u64)>,
        answers: &Sender<Event>,
    ) {
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for (process, address) in addresses {
            match self.module_at(process, address) {
                Some((module, when)) => by_file
                    .entry((module.path.clone(), *when))
                    .or_default()
                    .push((process, address, address.wrapping_sub(module.bias))),
                None => self.unplaced.push((process, address)),
            }
        }
        for ((path, heard), sites) in by_file {
            // A file that was rebuilt after it was loaded would give the wrong lines.
            let changed = symbols::changed_at(&path).filter(|changed| *changed <= heard);
            let symbols = self
                .files
                .entry((path.clone(), changed))
                .or_insert_with(|| changed.and_then(|_| Symbols::open(&path)));
            let offsets: BTreeSet<u64> = sites.iter().map(|(_, _, offset)| *offset).collect();
            let frames =
                symbols.as_ref().map(|symbols| symbols.frames(&offsets)).unwrap_or_default();
            for (process, address, offset) in sites {
                let frames =
                    frames.get(&offset).cloned().unwrap_or_else(|| vec![Default::default()]);
                let _ = answers.send(Event::Located {
                    process,
                    address,
                    site: Site { module: path.clone(), offset, frames },
                });
            }
        }
    }
}
