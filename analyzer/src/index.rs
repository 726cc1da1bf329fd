//! Look-ups in one trace that a scan would make quadratic, given many chunks, processes or names.

use crate::{Block, Member};
use gputrace_formats::spans::Track;
use gputrace_formats::{Fact, Named, ProcessId, Trace};
use rustc_hash::FxHashMap;
use std::ops::RangeInclusive;

#[derive(Default)]
pub struct Index {
    /// Each list is in order of start, and is a search tree whose root is its middle.
    chunks: FxHashMap<(ProcessId, u8), Vec<Node>>,
    /// Places in the process's facts.
    names: FxHashMap<(ProcessId, Named, u64), usize>,
}

struct Node {
    chunk: usize,
    start_ns: u64,
    end_ns: u64,
    /// Of the subtree.
    last_end_ns: u64,
}

impl Index {
    fn new(trace: &Trace) -> Index {
        let mut index = Index::default();
        for (chunk, summary) in trace.chunks.iter().map(|chunk| &chunk.summary).enumerate() {
            let (start_ns, end_ns) = (summary.start_ns, summary.end_ns);
            let nodes = index.chunks.entry((summary.process, summary.track as u8)).or_default();
            nodes.push(Node { chunk, start_ns, end_ns, last_end_ns: 0 });
        }
        for nodes in index.chunks.values_mut() {
            nodes.sort_by_key(|node| node.start_ns);
            note_last_ends(nodes);
        }
        for (process, traced) in &trace.processes {
            for (place, fact) in traced.facts.iter().enumerate() {
                if let Fact::Name { of, id, .. } = fact {
                    index.names.insert((*process, *of, *id), place);
                }
            }
        }
        index
    }
}

fn note_last_ends(nodes: &mut [Node]) -> u64 {
    let (before, rest) = nodes.split_at_mut(nodes.len() / 2);
    let Some((root, after)) = rest.split_first_mut() else { return 0 };
    root.last_end_ns = root.end_ns.max(note_last_ends(before)).max(note_last_ends(after));
    root.last_end_ns
}

fn search(nodes: &[Node], during: &RangeInclusive<u64>, found: &mut Vec<usize>) {
    let middle = nodes.len() / 2;
    let Some(root) = nodes.get(middle).filter(|root| root.last_end_ns >= *during.start()) else {
        return;
    };
    search(&nodes[..middle], during, found);
    if root.start_ns <= *during.end() {
        found.extend((root.end_ns >= *during.start()).then_some(root.chunk));
        search(&nodes[middle + 1..], during, found);
    }
}

impl Member {
    fn lookups(&self) -> &Index {
        self.index_of_trace.get_or_init(|| Index::new(&self.trace))
    }

    /// What the program last called a thread, stream or device through NVTX.
    pub fn given_name(&self, process: ProcessId, what: Named, number: u64) -> Option<&str> {
        let place = self.lookups().names.get(&(process, what, number))?;
        match &self.trace.processes.get(&process)?.facts[*place] {
            Fact::Name { name, .. } => Some(name),
            _ => None,
        }
    }
}

impl<'a> Block<'a> {
    fn nodes(&self, track: Track) -> &'a [Node] {
        let key = (self.chunk.summary.process, track as u8);
        self.member.lookups().chunks.get(&key).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn process_has(&self, track: Track) -> bool {
        !self.nodes(track).is_empty()
    }

    /// Its process's chunks of a track that touch a stretch of their trace's own time.
    pub(crate) fn neighbours(&self, track: Track, during: RangeInclusive<u64>) -> Vec<Block<'a>> {
        let (mut found, member) = (Vec::new(), self.member);
        search(self.nodes(track), &during, &mut found);
        found
            .into_iter()
            .map(|chunk| Block { member, chunk: &member.trace.chunks[chunk] })
            .collect()
    }
}
