//! All that the trace says of one span.

use super::{WIDE, halves};
use crate::context::Context;
use crate::draw::{Row, below, heading, moment, padded, put, row_of, text, title, wrapped};
use crate::list::Scroll;
use crate::study::Found;
use crate::task::Task;
use crate::theme::{BAD, FAINT, PLAIN, STRONG};
use gputrace_analyzer::browse::{Browser, Mention, Place, Spot};
use gputrace_analyzer::{Block, Filter};
use gputrace_apis::{Api, Value};
use gputrace_formats::spans::{Outcome, Template, Track};
use gputrace_text::source::Sources;
use gputrace_text::{bytes, time};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

type Field = (String, String, Style);

#[derive(Default)]
pub struct Described {
    title: String,
    remark: String,
    fields: Vec<Field>,
    /// After the kernel's arguments, which a name of many lines would push out of view.
    last: Vec<Field>,
    source: Vec<Row>,
    pub mentions: Vec<Mention>,
    /// An OpenCL launch, whose kernel's arguments take a search.
    has_set_arguments: bool,
}

#[derive(Default)]
pub struct Details {
    described: Task<Spot, Described>,
    set_arguments: Task<Spot, Vec<(String, Value<'static>)>>,
    pub scroll: Scroll,
}

/// How a call ended, and whether that is bad. `None` for what returns nothing.
pub fn ending(block: Block, call: &Template, result: &Value) -> Option<(String, bool)> {
    Some(match call.key.outcome {
        Outcome::Unfinished => ("never returned".into(), true),
        Outcome::Unwound => ("left by an exception".into(), true),
        Outcome::Returned if block.failed(call) => {
            let name =
                block.function(call)?.status_name(&block.member.trace.catalog, call.status());
            (name.map_or(call.status().to_string(), String::from), true)
        }
        Outcome::Returned if *result == Value::Absent => return None,
        Outcome::Returned => (result.to_string(), false),
    })
}

fn describe(block: Block, span: &Template, place: Place) -> Described {
    let (name, thread) = (block.name(span), block.task(Some(span.key.tid)));
    let mut it = Described {
        title: title(block.track(), &name),
        remark: format!(
            "{} at {} s · {thread}",
            time(place.duration_ns),
            moment(place.start_ns, 1000)
        ),
        ..Described::default()
    };
    let mut field = |name: &str, value: String, style| it.fields.push((name.into(), value, style));
    if block.track() == Track::Ranges {
        field("NVTX range", name.into_owned(), PLAIN);
        return it;
    }
    if let Some(work) = block.work_record(span) {
        field("ran on", work.place(), PLAIN);
        (work.bytes > 0).then(|| field("size", bytes(work.bytes), PLAIN));
    } else {
        let call = block.call_record(span);
        for (name, value) in call.args.iter().flat_map(|args| args.iter()) {
            field(name, value.to_string(), PLAIN);
        }
        if let Some((ending, is_bad)) = ending(block, span, &call.result) {
            field("result", ending, if is_bad { BAD } else { FAINT });
        }
        it.has_set_arguments = call.api == Some(Api::OpenCl) && call.kernel.is_some();
        it.mentions = block.mentions(span);
    }
    if block.track() == Track::Calls {
        for (index, argument) in block.member.kernel_arguments(span).iter().enumerate() {
            field(&format!("argument {index}"), argument.to_string(), PLAIN);
        }
    }
    if let Some(kernel) = block.kernel(span) {
        let resources = kernel.attributes.iter().map(|(name, value)| format!("{name}={value}"));
        let resources = resources.collect::<Vec<_>>().join(", ");
        it.last.push(("kernel".into(), kernel.name.clone(), FAINT));
        it.last.extend((!resources.is_empty()).then(|| ("resources".into(), resources, FAINT)));
    }
    let (location, stack) = (block.location(span), block.stack(span));
    it.source.extend(location.map(|location| Found::frame("at", &location, STRONG)));
    it.source.extend(Found::source(&mut Sources::default(), block.member, location, &stack));
    it
}

fn set_arguments(browser: &Browser, launch: Spot) -> Option<Vec<(String, Value<'static>)>> {
    let (pid, tid) =
        browser.read(browser.place(launch)?, |block, call| (block.pid(), call.key.tid))?;
    let during = Filter::during(launch.start_ns..launch.start_ns + 1);
    let query = browser.query(Filter { pids: vec![pid], tids: vec![tid], ..during });
    let found = query.log(
        Track::Calls,
        |_, _| Some(()),
        |entry| {
            let named = entry.arguments.iter().enumerate().map(|(index, argument)| {
                let name = format!("argument {index} {}", argument.name);
                (name.trim_end().to_owned(), argument.value.clone())
            });
            if entry.start_ns == launch.start_ns { Err(named.collect()) } else { Ok(()) }
        },
    );
    found.err()
}

impl Details {
    /// The pointers and handles of a call that has been drawn.
    pub fn mentions(&self, spot: Spot) -> Vec<Mention> {
        let own = self.described.answer_to(&spot).into_iter().flat_map(|it| it.mentions.clone());
        let set = self.set_arguments.answer_to(&spot).into_iter().flatten();
        let handles = set.filter_map(|(name, value)| match value {
            Value::Bytes { bytes, .. } if bytes.len() == 8 => {
                Some(Mention { name: name.clone(), value: value.as_u64()? })
            }
            _ => None,
        });
        own.chain(handles).collect()
    }

    pub fn draw(&mut self, cx: &Context, spot: Spot, area: Rect, buffer: &mut Buffer) {
        let shown = self.described.latest().map(|(spot, _)| *spot);
        self.described.ask(cx, "", spot, |browser, _, spot| {
            let place = browser.place(*spot);
            let read = |place| browser.read(place, |block, span| describe(block, span, place));
            place.and_then(read).unwrap_or_default()
        });
        let Some((&spot, it)) = self.described.latest() else {
            return;
        };
        if shown != Some(spot) {
            self.scroll.top = 0;
        }
        if it.has_set_arguments {
            self.set_arguments.ask(cx, "", spot, |browser, _, spot| {
                set_arguments(browser, *spot).unwrap_or_default()
            });
        }
        let set = self.set_arguments.answer_to(&spot).into_iter().flatten();
        let set = set.map(|(name, value)| (name.clone(), value.to_string(), PLAIN));
        let fields: Vec<_> = it.fields.iter().cloned().chain(set).chain(it.last.clone()).collect();

        put(buffer, row_of(area, 0), &heading(&it.title, &it.remark, area.width));
        let body = below(area, 1);
        let [left, right] = if area.width >= WIDE { halves(body) } else { [body; 2] };
        let names = fields.iter().map(|(name, ..)| name.len() + 2).max().unwrap_or(0).min(26);
        let field = |(name, value, style): &Field| {
            wrapped(text(padded(name, names - 1) + " ", FAINT), value, *style, left.width)
        };
        let fields: Vec<_> = fields.iter().flat_map(field).collect();
        match left == right {
            true => self.scroll.draw(buffer, &[(body, &[fields, it.source.clone()].concat())]),
            false => self.scroll.draw(buffer, &[(left, &fields), (right, &it.source)]),
        }
    }
}
