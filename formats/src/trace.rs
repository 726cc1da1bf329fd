//! Opens a trace: reads its events, indexes its spans, and notes what is not intact.

use crate::frame::{self, Head, PREFIX_BYTES, Prefix};
use crate::spans::{Spans, Summary};
use crate::{
    ClockSync, Ending, Event, Fact, Kernel, Loss, Malformed, Process, ProcessId, Run, Site, Source,
};
use gputrace_apis::Catalog;
use std::collections::{BTreeMap, HashMap};
use std::io;

/// The memory that all events together may take.
const MAX_EVENT_BYTES: usize = 512 << 20;
const SEARCH_BYTES: usize = 64 << 10;
/// Past this many damaged places the rest of a file is given up.
const MAX_PROBLEMS: usize = 1000;

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the file is empty; its recording may have failed to start")]
    Empty,
    #[error("this is not a gputrace trace; `gputrace run` records one")]
    Foreign,
    #[error("the trace has format version {0} and this gputrace reads up to {VERSION}; upgrade gputrace", VERSION = frame::VERSION)]
    Newer(u32),
    #[error("nothing in the trace is intact: it is cut off or damaged at its start")]
    NothingIntact,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Problem {
    #[error("{bytes} bytes at offset {offset} are damaged and were skipped")]
    Damaged { offset: u64, bytes: u64 },
    #[error("it is cut off in the middle of a chunk, at offset {offset}")]
    Cut { offset: u64 },
    #[error("from offset {offset} on it exceeds the reader's limits and was skipped")]
    OverLimit { offset: u64 },
}

#[derive(Debug, Default)]
pub struct TracedProcess {
    pub identity: Process,
    /// All but the kernels, which are in [`Trace::kernels`].
    pub facts: Vec<Fact>,
    pub sites: HashMap<u64, Site>,
    pub loss: Loss,
    pub waited_ns: u64,
}

/// Spans that are still on disk.
#[derive(Debug)]
pub struct Chunk {
    pub summary: Summary,
    offset: u64,
    bytes: usize,
    checksum: u32,
}

impl Chunk {
    pub fn packed_bytes(&self) -> usize {
        self.bytes
    }
}

pub struct Trace {
    source: Box<dyn Source>,
    pub run: Option<Run>,
    pub processor: Option<String>,
    pub catalog: Catalog,
    pub kernels: HashMap<u64, Kernel>,
    pub processes: BTreeMap<ProcessId, TracedProcess>,
    pub chunks: Vec<Chunk>,
    pub syncs: Vec<ClockSync>,
    pub saves: u64,
    pub discarded_calls: u64,
    pub ending: Option<Ending>,
    /// None while it is being written, or if its recorder never got to the end.
    pub finished_at_ns: Option<u64>,
    /// Damage inside a chunk of spans shows only when [`Trace::spans`] reads it.
    pub problems: Vec<Problem>,
    pub bytes: u64,
    event_bytes: usize,
}

impl Trace {
    pub fn open(source: impl Source + 'static) -> Result<Trace, OpenError> {
        let bytes = source.size()?;
        check_header(&source.read(0, frame::FILE_HEADER_BYTES.min(bytes as usize))?)?;
        let mut trace = Trace {
            source: Box::new(source),
            run: None,
            processor: None,
            catalog: Catalog::default(),
            kernels: HashMap::new(),
            processes: BTreeMap::new(),
            chunks: Vec::new(),
            syncs: Vec::new(),
            saves: 0,
            discarded_calls: 0,
            ending: None,
            finished_at_ns: None,
            problems: Vec::new(),
            bytes,
            event_bytes: 0,
        };
        let mut offset = frame::FILE_HEADER_BYTES as u64;
        while offset < bytes {
            let next = trace.read_chunk(offset)?;
            if trace.event_bytes > MAX_EVENT_BYTES || trace.problems.len() >= MAX_PROBLEMS {
                trace.problems.push(Problem::OverLimit { offset });
                break;
            }
            offset = next;
        }
        if trace.run.is_none() && trace.chunks.is_empty() {
            Err(OpenError::NothingIntact)
        } else {
            Ok(trace)
        }
    }

    /// Decodes a chunk into `spans`, whose buffers are reused.
    pub fn spans(&self, chunk: &Chunk, spans: &mut Spans) -> Result<(), Problem> {
        let body = self
            .source
            .read(chunk.offset, chunk.bytes)
            .ok()
            .filter(|body| crc32fast::hash(body) == chunk.checksum);
        let decoded = body.ok_or(Malformed).and_then(|body| spans.unpack(&chunk.summary, &body));
        decoded.map_err(|Malformed| Problem::Damaged {
            offset: chunk.offset,
            bytes: chunk.bytes as u64,
        })
    }

    pub fn pid(&self, process: ProcessId) -> u32 {
        self.processes.get(&process).map_or(0, |process| process.identity.pid)
    }

    /// Returns where the next chunk starts.
    fn read_chunk(&mut self, offset: u64) -> io::Result<u64> {
        let body_offset = |prefix: &Prefix| offset + (PREFIX_BYTES + prefix.head_bytes) as u64;
        let mut start = [0; PREFIX_BYTES];
        if offset + PREFIX_BYTES as u64 > self.bytes {
            return Ok(self.cut_at(offset));
        }
        self.source.fill(offset, &mut start)?;
        let Some(prefix) = Prefix::parse(&start) else {
            return self.skip_damage(offset);
        };
        if body_offset(&prefix) > self.bytes {
            return if self.next_magic(offset)? == self.bytes {
                Ok(self.cut_at(offset))
            } else {
                self.skip_damage(offset)
            };
        }
        let head = self.source.read(offset + PREFIX_BYTES as u64, prefix.head_bytes)?;
        let Some(head) =
            prefix.vouches_for(&head).then(|| postcard::from_bytes(&head).ok()).flatten()
        else {
            return self.skip_damage(offset);
        };
        let end = body_offset(&prefix) + prefix.body_bytes as u64;
        if end > self.bytes {
            return Ok(self.cut_at(offset));
        }
        let intact = match head {
            Head::Spans(summary) if summary.is_plausible() => {
                self.chunks.push(Chunk {
                    summary,
                    offset: body_offset(&prefix),
                    bytes: prefix.body_bytes,
                    checksum: prefix.body_checksum,
                });
                true
            }
            Head::Spans(_) => false,
            Head::Events => {
                let body = self.source.read(body_offset(&prefix), prefix.body_bytes)?;
                crc32fast::hash(&body) == prefix.body_checksum && self.read_events(&body).is_ok()
            }
        };
        if !intact {
            self.problems.push(Problem::Damaged { offset, bytes: end - offset });
        }
        Ok(end)
    }

    fn cut_at(&mut self, offset: u64) -> u64 {
        self.problems.push(Problem::Cut { offset });
        self.bytes
    }

    fn skip_damage(&mut self, offset: u64) -> io::Result<u64> {
        let next = self.next_magic(offset)?;
        self.problems.push(Problem::Damaged { offset, bytes: next - offset });
        Ok(next)
    }

    fn next_magic(&self, after: u64) -> io::Result<u64> {
        for offset in (after + 1..self.bytes).step_by(SEARCH_BYTES - frame::MAGIC.len()) {
            let window =
                self.source.read(offset, SEARCH_BYTES.min((self.bytes - offset) as usize))?;
            if let Some(found) = memchr::memmem::find(&window, &frame::MAGIC) {
                return Ok(offset + found as u64);
            }
        }
        Ok(self.bytes)
    }

    fn read_events(&mut self, body: &[u8]) -> Result<(), Malformed> {
        let bytes = zstd::bulk::decompress(body, frame::MAX_EVENT_BYTES).map_err(|_| Malformed)?;
        self.event_bytes += bytes.len();
        let mut rest = &bytes[..];
        while !rest.is_empty() && self.event_bytes <= MAX_EVENT_BYTES {
            let event: Event;
            (event, rest) = postcard::take_from_bytes(rest).map_err(|_| Malformed)?;
            let (overhead, processes) = (event.overhead_bytes(), self.processes.len());
            self.apply(event);
            let added = self.processes.len() - processes;
            self.event_bytes += overhead + added * 3 * size_of::<TracedProcess>();
        }
        Ok(())
    }

    fn apply(&mut self, event: Event) {
        match event {
            Event::Began(run) => self.run = Some(*run),
            Event::Processor(model) => self.processor = Some(model),
            Event::Defined(catalog) => self.catalog.merge(catalog),
            Event::Started(id, identity) => {
                self.processes.entry(id).or_default().identity = identity
            }
            Event::Learned(_, Fact::Kernel(kernel)) => drop(self.kernels.insert(kernel.id, kernel)),
            Event::Located { process, address, site } => {
                drop(self.processes.entry(process).or_default().sites.insert(address, site))
            }
            Event::Learned(id, fact) => self.processes.entry(id).or_default().facts.push(fact),
            Event::Lost(id, loss) => self.processes.entry(id).or_default().loss += loss,
            Event::Waited { process, total_ns } => {
                let waited = &mut self.processes.entry(process).or_default().waited_ns;
                *waited = waited.saturating_add(total_ns);
            }
            Event::Synced(sync) => self.syncs.push(sync),
            Event::Saved { discarded_calls } => {
                self.saves += 1;
                self.discarded_calls = self.discarded_calls.saturating_add(discarded_calls);
            }
            Event::CommandEnded(ending) => self.ending = Some(ending),
            Event::Finished { at_ns } => self.finished_at_ns = Some(at_ns),
        }
    }
}

fn check_header(header: &[u8]) -> Result<(), OpenError> {
    let (magic, version) = header.split_at(header.len().min(frame::FILE_MAGIC.len()));
    match version.try_into().map(u32::from_le_bytes) {
        _ if header.is_empty() => Err(OpenError::Empty),
        _ if !frame::FILE_MAGIC.starts_with(magic) => Err(OpenError::Foreign),
        Ok(frame::VERSION) => Ok(()),
        Ok(newer @ 1..) => Err(OpenError::Newer(newer)),
        _ => Err(OpenError::NothingIntact),
    }
}
