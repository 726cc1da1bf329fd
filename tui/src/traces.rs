//! The traces as they were at one moment, with their index, for any thread to read.

use gputrace_analyzer::browse::Browser;
use gputrace_analyzer::{Member, Progress, TraceSet, ZoomIndex};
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
        self.set().members.iter().any(|member| member.is_growing)
    }

    /// `None` if nothing has changed, or if a file can no longer be read.
    pub fn reopened(&self) -> Option<Traces> {
        let known = &self.set().members;
        let has_changed = |member: &Member| {
            let size = member.path.metadata().map(|file| file.len());
            // A recorder that was killed writes nothing more, but its lock goes.
            let is_free = || {
                std::fs::File::open(&member.path).is_ok_and(|file| file.try_lock_shared().is_ok())
            };
            member.is_growing && (size.is_ok_and(|size| size != member.trace.bytes) || is_free())
        };
        known.iter().any(has_changed).then_some(())?;
        let members = known.iter().map(|member| Member::open(&member.path, Duration::ZERO).ok());
        Some(Traces::new(TraceSet::new(members.collect::<Option<_>>()?), self.generation + 1))
    }
}
