//! Copies by direction and size: from device work, or else from the calls that asked for them.

use crate::Block;
use crate::effects::{Effect, Interpreter};
use gputrace_apis::Function;
use gputrace_formats::spans::{Spans, Template, Track};
use gputrace_formats::work::WorkKind;
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Moved {
    pub count: u64,
    pub bytes: u64,
    /// The part whose time is known: the host does not see how long an asynchronous copy takes.
    pub timed_bytes: u64,
    pub total_ns: u64,
}

#[derive(Debug, Serialize)]
pub struct Transfers {
    pub direction: WorkKind,
    #[serde(flatten)]
    pub moved: Moved,
    pub bytes_per_second: Option<u64>,
    /// By the power of two at or below their size.
    #[serde(skip)]
    pub by_size: Vec<(u32, Moved)>,
}

impl Moved {
    fn add(&mut self, more: Moved) {
        self.count += more.count;
        self.bytes = self.bytes.saturating_add(more.bytes);
        self.timed_bytes = self.timed_bytes.saturating_add(more.timed_bytes);
        self.total_ns = self.total_ns.saturating_add(more.total_ns);
    }

    pub fn bytes_per_second(&self) -> Option<u64> {
        (self.total_ns > 0).then(|| (self.timed_bytes as f64 * 1e9 / self.total_ns as f64) as u64)
    }
}

#[derive(Default)]
pub struct BySize(BTreeMap<(WorkKind, u32), Moved>);

/// Saves decoding the calls that cannot be copies.
fn may_copy(function: &Function) -> bool {
    ["emcpy", "Copy", "EnqueueRead", "EnqueueWrite"].iter().any(|word| function.name.contains(word))
}

impl BySize {
    pub fn add(&mut self, block: Block, spans: &Spans) {
        let copiers = block.subjects_where(may_copy);
        if block.track() == Track::Calls && copiers.is_empty() {
            return;
        }
        let mut totals = vec![(0u64, 0u64); spans.templates().len()];
        for span in &spans.spans {
            let (count, total_ns) = &mut totals[span.template as usize];
            (*count, *total_ns) = (*count + 1, total_ns.saturating_add(span.duration_ns));
        }
        let mut interpreter = Interpreter::new(block.member);
        let mut copy = |span: &Template| match block.work(span) {
            Some(work) => (work.kind != WorkKind::Kernel).then_some((work.kind, work.bytes, true)),
            None => {
                let meaning =
                    copiers.contains(&span.key.subject).then(|| interpreter.meaning(span))?;
                let Effect::Copy(copy) = meaning.effect else { return None };
                // Even the synchronous form returns before a copy within the device is done.
                let is_timed = meaning.is_blocking
                    && !matches!(copy.direction(), WorkKind::DeviceToDevice | WorkKind::Copy);
                meaning.succeeded.then_some((copy.direction(), copy.bytes, is_timed))
            }
        };
        for (span, (count, total_ns)) in
            spans.templates().zip(totals).filter(|(_, (count, _))| *count > 0)
        {
            if let Some((direction, size, is_timed)) = copy(&span) {
                let bytes = size.saturating_mul(count);
                // Mapping may move nothing.
                let is_timed =
                    is_timed && size > 0 && !matches!(direction, WorkKind::Map | WorkKind::Unmap);
                let (timed_bytes, total_ns) = if is_timed { (bytes, total_ns) } else { (0, 0) };
                let moved = Moved { count, bytes, timed_bytes, total_ns };
                self.0.entry((direction, size.max(1).ilog2())).or_default().add(moved);
            }
        }
    }

    pub fn merge(&mut self, other: BySize) {
        for (key, moved) in other.0 {
            self.0.entry(key).or_default().add(moved);
        }
    }

    pub fn by_direction(self) -> Vec<Transfers> {
        let rows: Vec<_> = self.0.into_iter().collect();
        let sum_up = |rows: &[((WorkKind, u32), Moved)]| {
            let mut moved = Moved::default();
            rows.iter().for_each(|(_, more)| moved.add(*more));
            Transfers {
                direction: rows[0].0.0,
                moved,
                bytes_per_second: moved.bytes_per_second(),
                by_size: rows.iter().map(|((_, size), moved)| (*size, *moved)).collect(),
            }
        };
        rows.chunk_by(|one, next| one.0.0 == next.0.0).map(sum_up).collect()
    }
}
