//! The traces as they were at one moment, with their index, for any thread to read.

use gputrace_analyzer::browse::Browser;
use gputrace_analyzer::{Member, Progress, TraceSet, ZoomIndex};
use std::fs::File;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

self_cell::self_cell!(
    struct Indexed {
        owner: TraceSet,
        #[not_covariant]
        dependent: ZoomIndex,
    }
);

pub struct Traces {
    indexed: Indexed,
    pub extent: Range<u64>,
    /// How often they have been opened again.
    pub generation: u64,
}

impl Traces {
    pub fn new(set: TraceSet, generation: u64) -> Traces {
        let extent = set.extent();
        Traces { indexed: Indexed::new(set, |set| ZoomIndex::new(set)), extent, generation }
    }

    pub fn set(&self) -> &TraceSet {
        self.indexed.borrow_owner()
    }

    pub fn browse<T>(
        &self,
        progress: &Arc<Progress>,
        work: impl for<'c, 'a> FnOnce(&Browser<'c, 'a>, &ZoomIndex<'a>) -> T,
    ) -> T {
        self.indexed.with_dependent(|set, index| {
            work(&Browser { set, cache: &index.cache, progress: Arc::clone(progress) }, index)
        })
    }

    pub fn is_growing(&self) -> bool {
        self.growing().next().is_some()
    }

    fn growing(&self) -> impl Iterator<Item = &Member> {
        self.set().members.iter().filter(|member| member.is_growing)
    }

    pub fn has_grown(&self) -> bool {
        let has_grown = |member: &Member| {
            member.path.metadata().is_ok_and(|file| file.len() != member.trace.bytes)
        };
        self.growing().any(has_grown)
    }

    /// Whether a recorder has let go of its file since, as even one that was killed does.
    pub fn has_ended(&self) -> bool {
        let is_free = |member: &Member| {
            File::open(&member.path).is_ok_and(|file| file.try_lock_shared().is_ok())
        };
        self.growing().any(is_free)
    }

    /// `None` if a file can no longer be read.
    pub fn reopened(&self) -> Option<Traces> {
        let members =
            self.set().members.iter().map(|member| Member::open(&member.path, Duration::ZERO).ok());
        Some(Traces::new(TraceSet::new(members.collect::<Option<_>>()?), self.generation + 1))
    }
}
