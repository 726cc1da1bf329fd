//! Device work records only the return address of the call that queued it. For `<<<>>>` that lies
//! in code that nvcc generated, so the work takes its callers from that call.

use crate::query::cause_ns;
use crate::{Block, Location};
use gputrace_formats::attachment::{self, Tag};
use gputrace_formats::spans::{Spans, Track};
use rustc_hash::FxHashMap;

/// More than are ever recorded.
const MAX_CALLERS: usize = 64;

impl Block<'_> {
    pub(crate) fn adopt_callers(&self, works: &mut Spans) {
        let run = self.member.trace.run.as_ref();
        let has_backtraces = run.is_some_and(|run| !run.filter.backtrace.is_empty());
        let is_vague = works.templates().map(|work| {
            work.attachments.is_empty()
                && (has_backtraces || self.stack(&work).iter().any(Location::is_glue))
        });
        let is_vague: Vec<_> = is_vague.collect();
        // By the moment of the call. A graph's launch causes many.
        let mut wanted: Vec<_> = (works.spans.iter().enumerate())
            .filter(|(_, work)| is_vague[work.template as usize])
            .map(|(index, _)| (cause_ns(works, index), index))
            .collect();
        wanted.sort_unstable();
        let from =
            |at_ns: u64| &wanted[wanted.partition_point(|(cause_ns, _)| *cause_ns < at_ns)..];
        let (Some((first_ns, _)), Some((last_ns, _))) = (wanted.first(), wanted.last()) else {
            return;
        };
        let (mut calls, mut made) = (Spans::default(), FxHashMap::default());
        for block in self.neighbours(Track::Calls, *first_ns..=*last_ns) {
            let summary = &block.chunk.summary;
            let has_cause = from(summary.start_ns).first().is_some_and(|it| it.0 <= summary.end_ns);
            if !has_cause || !block.read_as_stored(&mut calls) {
                continue;
            }
            let callers = calls.templates().map(|call| {
                let callers = attachment::find(call.attachments, Tag::Callers)?;
                Some((call.key.tid, call.site, &callers[..callers.len().min(MAX_CALLERS)]))
            });
            let callers: Vec<_> = callers.collect();
            for call in &calls.spans {
                let Some((tid, site, callers)) = callers[call.template as usize] else { continue };
                let caused = from(call.start_ns).iter().take_while(|it| it.0 == call.start_ns);
                for &(_, index) in caused {
                    let template = works.spans[index].template;
                    let work = works.template(template);
                    if (work.key.tid, work.site) == (tid, site) && work.attachments.is_empty() {
                        let section = attachment::section(Tag::Callers as u32, callers.len());
                        works.spans[index].template = *made
                            .entry((template, [&[section], callers].concat()))
                            .or_insert_with_key(|(_, section)| works.attach(template, section));
                    }
                }
            }
        }
    }
}
