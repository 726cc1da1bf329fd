//! The traces that one command reads, on one time axis.

use crate::alignment::{self, Alignment};
use gputrace_apis::{Decoded, Function};
use gputrace_formats::spans::{Spans, Template, Track};
use gputrace_formats::{Chunk, OpenError, Problem, Trace};
use rayon::prelude::*;
use std::collections::{BTreeSet, HashSet};
use std::fs::{File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

/// A recorder outlives a program that had no launcher by a moment, which is worth waiting for.
const RECORDER_FINISHING: Duration = Duration::from_secs(1);

#[derive(Debug, thiserror::Error)]
pub enum SetError {
    #[error("cannot read {}: {cause}", path.display())]
    Open { path: PathBuf, cause: OpenError },
    #[error("cannot read {}: a trace must be a regular file, not a folder or a pipe", .0.display())]
    NotAFile(PathBuf),
    #[error("{} is named twice, which would double its counts", .0.display())]
    Repeated(PathBuf),
}

pub struct Member {
    /// Its place in [`TraceSet::members`].
    pub index: usize,
    /// Whether the set has other members.
    pub has_company: bool,
    pub path: PathBuf,
    pub trace: Trace,
    /// Whether a recorder is still writing it.
    pub is_growing: bool,
    /// Added to the trace's times to put them on the set's axis.
    pub offset_ns: u64,
    found_damage: Mutex<BTreeSet<Problem>>,
    pub(crate) index_of_trace: OnceLock<crate::index::Index>,
}

impl Member {
    pub fn new(path: PathBuf, trace: Trace, is_growing: bool) -> Member {
        Member {
            index: 0,
            has_company: false,
            path,
            trace,
            is_growing,
            offset_ns: 0,
            found_damage: Mutex::default(),
            index_of_trace: OnceLock::new(),
        }
    }

    /// Waits up to `patience` for a recorder to finish.
    pub fn open(path: &Path, patience: Duration) -> Result<Member, SetError> {
        let failed = |cause| SetError::Open { path: path.into(), cause };
        if !path.metadata().map_err(|cause| failed(cause.into()))?.is_file() {
            return Err(SetError::NotAFile(path.into()));
        }
        let file = File::open(path).map_err(|cause| failed(cause.into()))?;
        let is_locked = || {
            matches!(
                file.try_lock_shared().and_then(|()| file.unlock().map_err(TryLockError::Error)),
                Err(TryLockError::WouldBlock)
            )
        };
        let began = Instant::now();
        while is_locked() && began.elapsed() < patience {
            std::thread::sleep(Duration::from_millis(10));
        }
        let is_growing = is_locked();
        Ok(Member::new(path.into(), Trace::open(file).map_err(failed)?, is_growing))
    }

    /// What is not intact, as far as has been read.
    pub fn problems(&self) -> Vec<Problem> {
        let found = self.found_damage.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        self.trace.problems.iter().chain(found.iter()).cloned().collect()
    }

    /// `None` where the chunk with its definition is damaged.
    pub fn function(&self, call: &Template) -> Option<&Function> {
        self.trace.catalog.functions.get(&call.function())
    }

    pub fn decode<'a>(&'a self, call: &Template) -> Option<(&'a Function, Decoded<'a>)> {
        let function = self.function(call)?;
        Some((
            function,
            gputrace_apis::decode(&self.trace.catalog, function, call.payload, call.returned()),
        ))
    }
}

/// A chunk, and the trace that it is from.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub member: &'a Member,
    pub chunk: &'a Chunk,
}

impl Block<'_> {
    pub fn start_ns(&self) -> u64 {
        self.member.offset_ns + self.chunk.summary.start_ns
    }

    pub fn pid(&self) -> u32 {
        self.member.trace.pid(self.chunk.summary.process)
    }

    /// False if the chunk is damaged, which [`Member::problems`] then says.
    pub fn read(&self, spans: &mut Spans) -> bool {
        let is_intact = self.read_as_stored(spans);
        if is_intact && self.track() == Track::Device {
            self.adopt_callers(spans);
        }
        is_intact
    }

    /// Quicker, where the call sites of device work do not matter.
    pub(crate) fn read_as_stored(&self, spans: &mut Spans) -> bool {
        let outcome = self.member.trace.spans(self.chunk, spans);
        outcome
            .map_err(|problem| {
                self.member.found_damage.lock().map(|mut found| found.insert(problem))
            })
            .is_ok()
    }
}

pub struct TraceSet {
    pub members: Vec<Member>,
    pub alignment: Alignment,
}

impl TraceSet {
    pub fn open(paths: &[PathBuf]) -> Result<TraceSet, SetError> {
        TraceSet::open_within(paths, RECORDER_FINISHING)
    }

    /// Waits up to `patience` for recorders to finish.
    pub fn open_within(paths: &[PathBuf], patience: Duration) -> Result<TraceSet, SetError> {
        let mut seen = HashSet::new();
        if let Some(path) = paths
            .iter()
            .find(|path| path.metadata().is_ok_and(|file| !seen.insert((file.dev(), file.ino()))))
        {
            return Err(SetError::Repeated(path.clone()));
        }
        paths
            .par_iter()
            .map(|path| Member::open(path, patience))
            .collect::<Result<_, _>>()
            .map(TraceSet::new)
    }

    pub fn new(mut members: Vec<Member>) -> TraceSet {
        let has_company = members.len() > 1;
        for (index, member) in members.iter_mut().enumerate() {
            (member.index, member.has_company) = (index, has_company);
        }
        let alignment = alignment::align(&mut members);
        TraceSet { members, alignment }
    }

    /// From the start of the first span to the end of the last.
    pub fn extent(&self) -> std::ops::Range<u64> {
        let blocks = || {
            [Track::Calls, Track::Ranges, Track::Device]
                .into_iter()
                .flat_map(|track| self.blocks(track))
        };
        let start_ns = blocks().map(|block| block.start_ns()).min();
        start_ns.unwrap_or(0)..blocks().map(|block| block.end_ns()).max().unwrap_or(0)
    }

    pub fn blocks(&self, track: Track) -> impl Iterator<Item = Block<'_>> {
        let all = self.members.iter().flat_map(|member| {
            member.trace.chunks.iter().map(move |chunk| Block { member, chunk })
        });
        all.filter(move |block| block.chunk.summary.track == track)
    }

    /// Decodes a track's chunks in parallel and folds them, in no particular order.
    pub fn fold<'a, T: Default + Send>(
        &'a self,
        track: Track,
        add: impl Fn(&mut T, Block<'a>, &Spans) + Sync,
        merge: impl Fn(&mut T, T) + Sync,
    ) -> T {
        self.everything().fold(track, add, merge)
    }
}
