//! The screens under one row of tabs, and the jumps between them. It needs no terminal.

use crate::bars;
use crate::context::{Context, DAMAGED, Effect, NO_DEVICE_TIMES, Screen, Search, Show, Tab, place};
use crate::draw::{below, put, row_of, text};
use crate::help::Help;
use crate::input::Input;
use crate::screens::{Calls, Findings, Output, Overview, Tables, Timeline};
use crate::study::{Gap, News, Study};
use crate::task::{Errand, Workers};
use crate::theme::{Look, WARNING};
use crate::traces::Traces;
use gputrace_analyzer::browse::Place;
use gputrace_analyzer::{Lane, LaneKind, TraceSet, rules};
use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use std::fs::File;
use std::sync::Arc;
use std::time::{Duration, Instant};

const SMALLEST: (u16, u16) = (40, 10);
const TABS: [(Tab, &str); 6] = [
    (Tab::Overview, "Overview"),
    (Tab::Timeline, "Timeline"),
    (Tab::Tables, "Tables"),
    (Tab::Calls, "Calls"),
    (Tab::Findings, "Findings"),
    (Tab::Output, "Output"),
];

pub struct Options {
    pub look: Look,
    pub check: rules::Options,
    /// Where a running program's output is being collected.
    pub output: Option<File>,
}

struct Arrival {
    place: Place,
    lane: Lane,
    show: Show,
    gap: Option<(usize, Gap)>,
}

pub struct Viewer {
    cx: Context,
    study: Study,
    look: Look,
    tab: Tab,
    /// Where the last jump came from.
    origin: Option<Tab>,
    tab_areas: Vec<Rect>,
    seeking: Option<Errand<Result<Arrival, String>>>,
    /// A jump that was asked for before its target was known.
    deferred: Option<usize>,
    notice: Option<String>,
    help: Option<Help>,
    overview: Overview,
    timeline: Timeline,
    tables: Tables,
    calls: Calls,
    findings: Findings,
    output: Output,
}

impl Viewer {
    /// `wake` is called from other threads when there is something new to draw.
    pub fn new(set: TraceSet, options: Options, wake: impl Fn() + Send + Sync + 'static) -> Viewer {
        let (traces, workers) = (Arc::new(Traces::new(set, 0)), Workers::new(wake));
        let (study, known) = Study::start(&traces, options.check, workers.bell.clone());
        Viewer {
            calls: Calls::new(traces.is_growing()),
            cx: Context { traces, known, workers },
            study,
            look: options.look,
            tab: Tab::Overview,
            origin: None,
            tab_areas: Vec::new(),
            seeking: None,
            deferred: None,
            notice: None,
            help: None,
            overview: Overview::default(),
            timeline: Timeline::default(),
            tables: Tables::default(),
            findings: Findings::default(),
            output: Output::new(options.output),
        }
    }

    fn screen(&mut self) -> (&mut dyn Screen, &Context) {
        let screen: &mut dyn Screen = match self.tab {
            Tab::Overview => &mut self.overview,
            Tab::Timeline => &mut self.timeline,
            Tab::Tables => &mut self.tables,
            Tab::Calls => &mut self.calls,
            Tab::Findings => &mut self.findings,
            Tab::Output => &mut self.output,
        };
        (screen, &self.cx)
    }

    fn tabs(&self) -> &'static [(Tab, &'static str)] {
        &TABS[..TABS.len() - usize::from(!self.output.exists())]
    }

    /// Whether work is under way, so that the screen will change by itself.
    pub fn is_busy(&self) -> bool {
        self.cx.known.pass.is_some() || !self.cx.workers.running().is_empty()
    }

    /// Whether it shows something that changes without telling anyone.
    pub(crate) fn needs_ticks(&self) -> bool {
        self.is_busy() || (self.tab == Tab::Output && self.cx.traces.is_growing())
    }

    /// Returns false to quit.
    pub fn handle(&mut self, input: Input) -> bool {
        (self.notice, self.deferred) = (None, None);
        if input == Input::Escape && self.seeking.take().is_some() {
            self.notice = Some("cancelled".into());
            return true;
        }
        if let Some(help) = &mut self.help {
            self.help = help.handle(input.as_command()).then(|| std::mem::take(help));
            return true;
        }
        let (screen, cx) = self.screen();
        let input = if screen.is_typing() { input } else { input.as_command() };
        let (effect, tabs) = (screen.handle(cx, input), self.tabs());
        let turned = |by: usize| tabs[(self.tab as usize + by) % tabs.len()].0;
        let chosen = match (effect, input) {
            (Effect::Unused, Input::Char('q')) => return false,
            (Effect::Unused, Input::Tab) => Some(turned(1)),
            (Effect::Unused, Input::BackTab) => Some(turned(tabs.len() - 1)),
            (Effect::Unused, Input::Escape) => Some(self.origin.unwrap_or(Tab::Overview)),
            (Effect::Unused, Input::Char(digit @ '1'..='9')) => {
                tabs.get(digit as usize - '1' as usize).map(|(tab, _)| *tab)
            }
            (Effect::Unused, Input::Click(at)) => {
                self.tab_areas.iter().position(|area| area.contains(at)).map(|index| tabs[index].0)
            }
            (Effect::Unused, Input::Char(letter)) => {
                let effect = self.shortcut(letter);
                self.apply(effect);
                None
            }
            (effect, _) => {
                self.apply(effect);
                None
            }
        };
        if let Some(tab) = chosen {
            (self.tab, self.origin, self.seeking) = (tab, None, None);
        }
        true
    }

    fn shortcut(&mut self, letter: char) -> Effect {
        match letter {
            '?' => self.help = Some(Help::default()),
            'i' => return Effect::IdleGap(self.timeline.gap().map_or(0, |shown| shown + 1)),
            'm' => return Effect::PeakMemory,
            's' => {
                let slowest = self.cx.known.figures.slowest();
                return slowest.map_or(Effect::Done, |slowest| slowest.show_slowest(Show::Details));
            }
            '/' | 'f' => {
                self.jump(Tab::Calls);
                return self.calls.handle(&self.cx, Input::Char(letter));
            }
            _ => {}
        }
        Effect::Done
    }

    fn jump(&mut self, tab: Tab) {
        if tab != self.tab {
            self.origin = Some(std::mem::replace(&mut self.tab, tab));
        }
    }

    fn apply(&mut self, effect: Effect) {
        match effect {
            Effect::Done | Effect::Unused => {}
            Effect::Say(notice) => self.notice = Some(notice),
            Effect::Seek(search) => self.seek(search, None),
            Effect::Finding(index) => {
                self.findings.choose(index);
                self.jump(Tab::Findings);
            }
            Effect::PeakMemory => {
                if let Some((process, levels)) = self.cx.known.peak_memory() {
                    self.timeline.go_to(&self.cx, *process, levels.peak_at_ns);
                }
                self.jump(Tab::Timeline);
            }
            Effect::IdleGap(rank) => {
                let figures = &self.cx.known.figures;
                let rank = rank % figures.gaps.len().max(1);
                match figures.gaps.get(rank).cloned() {
                    Some(gap @ Gap { next, .. }) => self.seek(
                        Box::new(move |browser| Ok((place(browser, next)?, Show::Nearby))),
                        Some((rank, gap)),
                    ),
                    None if !figures.has_device_times => self.notice = Some(NO_DEVICE_TIMES.into()),
                    None if !figures.is_measured => self.deferred = Some(rank),
                    None => self.notice = Some("the device was never idle".into()),
                }
            }
        }
    }

    fn seek(&mut self, search: Search, gap: Option<(usize, Gap)>) {
        self.seeking = Some(Errand::start(&self.cx, "searching", |browser, _| {
            let (place, show) = search(browser)?;
            let lane = browser.read(place, Lane::of).ok_or(DAMAGED)?;
            Ok(Arrival { place, lane, show, gap })
        }));
    }

    fn arrive(&mut self, Arrival { place, lane, show, gap }: Arrival) {
        let is_call = matches!(lane.kind, LaneKind::Calls { .. });
        let tab = if is_call && matches!(show, Show::Details | Show::Life(_)) {
            self.calls.show(place, if let Show::Life(life) = show { Some(*life) } else { None });
            Tab::Calls
        } else {
            self.timeline.show(place.into(), lane, !matches!(show, Show::Nearby), gap);
            Tab::Timeline
        };
        self.jump(tab);
    }

    fn catch_up(&mut self) {
        let known = &mut self.cx.known;
        for news in self.study.news.try_iter() {
            match news {
                News::Pass(pass) => known.pass = pass,
                News::Traces(traces, lanes) => {
                    (self.cx.traces, known.lanes) = (traces, Some(lanes))
                }
                News::Glance(glance) => known.figures.update(*glance),
                News::Figures(figures) => known.figures = *figures,
                News::Memory(memory) => known.memory = memory,
                News::Findings(findings) => known.findings = Some(findings),
            }
        }
        if let Some(rank) = self.deferred.take() {
            self.apply(Effect::IdleGap(rank));
        }
        if let Some(Ok(arrival)) = self.seeking.as_ref().map(Errand::answer) {
            self.seeking = None;
            match arrival {
                Ok(arrival) => self.arrive(arrival),
                Err(why) => self.notice = Some(why),
            }
        }
    }

    /// Waits up to `patience` for the answers to what this frame is the first to ask, which saves
    /// the user a glimpse of the old ones. `since` is when the input came that led to it.
    pub fn draw(&mut self, buffer: &mut Buffer, since: Instant, patience: Duration) {
        self.cx.workers.heard(Duration::ZERO);
        loop {
            self.catch_up();
            buffer.reset();
            self.draw_once(buffer);
            let (workers, left) = (&self.cx.workers, patience.saturating_sub(since.elapsed()));
            let awaits = workers.running().iter().any(|job| job.began >= since);
            if left.is_zero() || !workers.heard(if awaits { left } else { Duration::ZERO }) {
                return self.look.adapt(buffer);
            }
        }
    }

    fn draw_once(&mut self, buffer: &mut Buffer) {
        let area = buffer.area;
        if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
            let plea = format!("Needs {}x{}; q quits", SMALLEST.0, SMALLEST.1);
            return put(buffer, area, &plea.into());
        }
        let body = area.inner(Margin::new(1, 1));
        match &mut self.help {
            Some(help) => help.draw(self.tab, body, buffer),
            None => {
                let (screen, cx) = self.screen();
                screen.draw(cx, body, buffer);
            }
        }
        self.tab_areas = bars::draw_tabs(&self.cx, self.tabs(), self.tab, row_of(area, 0), buffer);
        let bottom = below(area, area.height - 1).inner(Margin::new(1, 0));
        if let Some(notice) =
            self.notice.clone().or_else(|| bars::slow_work(&self.cx, self.seeking.is_some()))
        {
            return put(buffer, bottom, &text(notice, WARNING).into());
        }
        let (has_help, (screen, _)) = (self.help.is_some(), self.screen());
        let hints = if has_help { Help::HINTS } else { screen.hints() };
        bars::draw_hints(hints, !has_help && !screen.is_typing(), bottom, buffer);
    }
}
