//! What every screen may read, and what it may ask the viewer to do.

use crate::input::Input;
use crate::study::Known;
use crate::task::Workers;
use crate::traces::Traces;
use gputrace_analyzer::browse::{Browser, Life, Place, Spot};
use gputrace_formats::spans::Track;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use std::sync::Arc;

pub struct Context {
    pub traces: Arc<Traces>,
    pub known: Known,
    pub workers: Workers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tab {
    Overview,
    Timeline,
    Tables,
    Calls,
    Findings,
    Output,
}

/// Keys and what they do, the most useful first.
pub type Hints = &'static [(&'static str, &'static str)];

pub trait Screen {
    fn draw(&mut self, cx: &Context, area: Rect, buffer: &mut Buffer);
    fn handle(&mut self, cx: &Context, input: Input) -> Effect;
    fn hints(&self) -> Hints;

    /// Whether letters are text to it, rather than commands.
    fn is_typing(&self) -> bool {
        false
    }
}

/// How to show a span that was sought.
#[derive(Clone)]
pub enum Show {
    /// In the log if it is a call, and otherwise on the timeline.
    Details,
    /// In the log, among the calls that have to do with one object.
    Life(Box<Life>),
    /// On the timeline, zoomed so that it can be read.
    Closely,
    /// On the timeline, at the present zoom.
    Nearby,
}

/// The error says why there is none.
pub type Sought = Result<(Place, Show), String>;
pub type Search = Box<dyn FnOnce(&Browser) -> Sought + Send>;

pub enum Effect {
    Done,
    /// The input means nothing to this screen.
    Unused,
    Say(String),
    Seek(Search),
    Finding(usize),
    IdleGap(usize),
    /// The moment at which a process held the most memory.
    PeakMemory,
}

impl Effect {
    pub fn seek(search: impl FnOnce(&Browser) -> Sought + Send + 'static) -> Effect {
        Effect::Seek(Box::new(search))
    }

    pub fn show(spot: Spot, show: Show) -> Effect {
        Effect::seek(move |browser| Ok((place(browser, spot)?, show)))
    }

    /// From a call to its device work, or the other way.
    pub fn link(spot: Spot) -> Effect {
        Effect::seek(move |browser| {
            let from = place(browser, spot)?;
            let linked = browser.cause(from).or_else(|| browser.effect(from));
            let is_timed = browser.set.blocks(Track::Device).next();
            let why = is_timed.map_or(NO_DEVICE_TIMES, |_| "no device work or call goes with this");
            Ok((linked.ok_or(why)?, Show::Closely))
        })
    }
}

pub const DAMAGED: &str = "that part of the trace is damaged";
pub const NO_DEVICE_TIMES: &str = "no device times: record with `gputrace run --device`";

pub fn place(browser: &Browser, spot: Spot) -> Result<Place, &'static str> {
    browser.place(spot).ok_or(DAMAGED)
}
