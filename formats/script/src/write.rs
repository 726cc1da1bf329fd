//! Gives a script's steps their times and writes them as the recorder would.

use crate::step::{Step, What};
use crate::{GAP_NS, Script, payload};
use gputrace_apis::Api;
use gputrace_formats::attachment::{self, Tag};
use gputrace_formats::spans::{Encoder, Key, Outcome, Template, Track};
use gputrace_formats::{
    Event, Fact, Kernel, KernelParam, ProcessId, Site, SourceFrame, TraceWriter, work,
};
use std::collections::{BTreeMap, HashMap};
use std::io;

const FIRST_SITE: u64 = 0x40_0000;
const FIRST_KERNEL: u64 = 0x9000_0000;

struct Placed {
    key: Key,
    words: Vec<u64>,
    start_ns: u64,
    end_ns: u64,
    lead_ns: Option<u64>,
}

/// The last call, which device work refers to.
struct Cause {
    tid: u32,
    site: u64,
    api: Api,
    start_ns: u64,
}

#[derive(Default)]
struct Stage {
    events: Vec<Event>,
    sites: HashMap<(ProcessId, SourceFrame), u64>,
    kernels: HashMap<String, u64>,
    cause: Option<Cause>,
    now_ns: u64,
}

pub fn trace(script: &Script) -> io::Result<Vec<u8>> {
    let mut stage = Stage::default();
    for event in &script.events {
        if let Event::Learned(_, Fact::Kernel(kernel)) = event {
            stage.kernels.insert(kernel.name.clone(), kernel.id);
        }
    }
    let mut lanes = BTreeMap::<_, (Track, Vec<Placed>)>::new();
    for step in &script.steps {
        let (track, placed) = stage.place(script, step);
        let lane = lanes.entry((step.process, track as u8, step.tid));
        lane.or_insert((track, Vec::new())).1.push(placed);
    }

    let mut bytes = Vec::new();
    let mut file = TraceWriter::new(&mut bytes)?;
    let opening = [
        Event::Began(script.run.clone().into()),
        Event::Synced(script.sync),
        Event::Defined(script.catalog.clone()),
    ];
    let mut events = opening.iter().chain(&script.events).chain(&stage.events);
    events.try_for_each(|event| file.event(event))?;
    let mut at_ns = 0;
    for ((process, ..), (track, mut spans)) in lanes {
        spans.sort_by_key(|span| (span.end_ns, std::cmp::Reverse(span.key.depth)));
        let failed = |call: &Template| {
            track == Track::Calls
                && script.catalog.functions[&call.function()].is_failure(call.status())
        };
        let mut encoder = Encoder::new(process, track);
        for (span, count) in spans.iter().zip(1..) {
            encoder.push(span.key, &span.words, &[], span.start_ns, span.end_ns);
            span.lead_ns.into_iter().for_each(|lead_ns| encoder.push_lead(lead_ns));
            at_ns = span.end_ns.max(at_ns);
            if encoder.is_full() || count % script.chunk_spans == 0 || count == spans.len() {
                file.spans(encoder.finish(failed)?)?;
            }
        }
    }
    if script.finished {
        file.event(&Event::Finished { at_ns })?;
    }
    file.flush()?;
    Ok(bytes)
}

impl Stage {
    fn place(&mut self, script: &Script, step: &Step) -> (Track, Placed) {
        let is_nested = step.depth > 0 && matches!(step.what, What::Call { .. });
        let parent_ns = self.cause.as_ref().filter(|_| is_nested).map(|call| call.start_ns);
        let start_ns = step.start_ns.unwrap_or(parent_ns.unwrap_or(self.now_ns) + GAP_NS);
        let end_ns =
            start_ns + if step.outcome == Outcome::Unfinished { 0 } else { step.duration_ns };
        let stack: Vec<_> = step.stack.iter().map(|frame| self.site(step.process, frame)).collect();
        let kernel = step.kernel.as_ref().map(|name| self.kernel(step, name));
        let (mut words, mut lead_ns) = (vec![stack.first().copied().unwrap_or(0)], None);
        let mut key = Key {
            subject: 0,
            depth: step.depth,
            outcome: step.outcome,
            tid: step.tid,
            argument_words: 0,
            attachment_words: 0,
        };
        let track = match &step.what {
            What::Call { function, args } => {
                let signature = &script.catalog.functions[function];
                let (payload, argument_words) =
                    payload::encode(&script.catalog, signature, args, step);
                let launch =
                    kernel.map(|kernel| (Tag::Launch, [&[kernel], &step.arguments[..]].concat()));
                let callers = (stack.len() > 1).then(|| (Tag::Callers, stack[1..].to_vec()));
                let attachments: Vec<_> = (launch.into_iter().chain(callers))
                    .flat_map(|(tag, body)| {
                        [vec![attachment::section(tag as u32, body.len())], body].concat()
                    })
                    .collect();
                (key.subject, key.argument_words) = (function.0, argument_words as u16);
                key.attachment_words = attachments.len() as u16;
                words.extend(payload.into_iter().chain(attachments));
                self.now_ns = self.now_ns.max(end_ns);
                self.cause = Some(Cause {
                    tid: step.tid,
                    site: words[0],
                    api: if signature.api == Api::OpenCl { Api::OpenCl } else { Api::Cuda },
                    start_ns,
                });
                Track::Calls
            }
            What::Range { kind, name } => {
                key.subject = *kind as u32;
                words.extend(work::pack_name(name));
                Track::Ranges
            }
            &What::Work(mut work) => {
                (key.subject, key.tid, lead_ns) = (work.kind as u32, 0, Some(0));
                if let Some(call) = &self.cause {
                    (key.tid, words[0], work.api) = (call.tid, call.site, call.api);
                    lead_ns = Some(start_ns.saturating_sub(call.start_ns));
                }
                work.kernel = kernel.unwrap_or(0);
                words.extend(work.to_words());
                Track::Device
            }
        };
        (track, Placed { key, words, start_ns, end_ns, lead_ns })
    }

    fn site(&mut self, process: ProcessId, frame: &SourceFrame) -> u64 {
        let address = FIRST_SITE + 16 * self.sites.len() as u64;
        *self.sites.entry((process, frame.clone())).or_insert_with(|| {
            let site = Site {
                module: "/work/app".into(),
                offset: address - FIRST_SITE,
                frames: vec![frame.clone()],
            };
            self.events.push(Event::Located { process, address, site });
            address
        })
    }

    fn kernel(&mut self, step: &Step, name: &str) -> u64 {
        let id = FIRST_KERNEL + self.kernels.len() as u64;
        *self.kernels.entry(name.into()).or_insert_with(|| {
            let param = KernelParam { bytes: 8, ..Default::default() };
            let kernel = Kernel {
                id,
                name: name.into(),
                attributes: Vec::new(),
                params: vec![param; step.arguments.len()],
            };
            self.events.push(Event::Learned(step.process, Fact::Kernel(kernel)));
            id
        })
    }
}
