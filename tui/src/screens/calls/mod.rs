//! The log of calls, with the chosen one's details below.

mod page;
mod prompt;
mod terms;

use super::details::Details;
use super::split_off;
use crate::context::{Context, DAMAGED, Effect, Hints, Screen, Show};
use crate::draw::{Row, below, heading, moment, padded, pane, put, row_of, text};
use crate::input::Input;
use crate::list::{List, Touch};
use crate::task::Task;
use crate::theme::{CHOSEN, FAINT, HEADING, PLAIN};
use gputrace_analyzer::browse::{Life, Mention, Place, Way};
use gputrace_text::bytes;
use page::{Page, Request};
use prompt::{Prompt, Purpose};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use terms::{Scope, Terms};

#[derive(Default)]
pub struct Calls {
    scope: Scope,
    /// The page is read around the anchor, which follows the cursor at a distance.
    anchor: Place,
    /// It need not be a call's own place. [`Place::LAST`] follows a growing trace.
    cursor: Place,
    /// The cursor's row on the screen.
    row: usize,
    /// After a jump, until the cursor is moved.
    is_centred: bool,
    area: Rect,
    page: Task<Request, Page>,
    details: Details,
    is_enlarged: bool,
    prompt: Option<Prompt>,
    search: Terms,
    /// The pointers and handles from which one is being chosen.
    menu: Option<(Vec<Mention>, List)>,
}

impl Calls {
    pub fn new(follows: bool) -> Calls {
        let start = if follows { Place::LAST } else { Place::FIRST };
        Calls { anchor: start, cursor: start, ..Calls::default() }
    }

    pub fn show(&mut self, place: Place, life: Option<Life>) {
        self.scope = life.map_or(Scope::All, Scope::Life);
        (self.anchor, self.cursor, self.is_centred) = (place, place, true);
    }

    /// The page, and the cursor's index in it. `None` while the cursor is far from any.
    fn position(&self) -> Option<(&Page, usize)> {
        let (request, page) =
            self.page.latest().filter(|(request, _)| request.scope == self.scope)?;
        let index = page.index_of(self.cursor);
        let is_on_it = page.calls.get(index).is_some_and(|(place, _)| *place == self.cursor);
        (is_on_it || request.anchor == self.anchor).then_some((page, index))
    }

    fn chosen(&self) -> Option<Place> {
        self.position().and_then(|(page, index)| Some(page.calls.get(index)?.0))
    }

    fn step(&mut self, rows: isize) {
        let Some((page, index)) = self.position().filter(|(page, _)| !page.calls.is_empty()) else {
            return;
        };
        let next = index.saturating_add_signed(rows).min(page.calls.len() - 1);
        let (place, margin) = (page.calls[next].0, 3 * usize::from(self.area.height) / 2);
        if (next < margin && !page.has_first)
            || (next + margin > page.calls.len() && !page.has_last)
        {
            self.anchor = place;
        }
        (self.cursor, self.row) = (place, (self.row + next).saturating_sub(index));
        self.is_centred = false;
    }

    fn title(&self, width: u16, start_width: usize) -> Row {
        match (&self.prompt, &self.scope) {
            (Some(prompt), _) => prompt.row(width),
            (None, Scope::All) => {
                text(format!("{:>start_width$} duration  thread  call", "start s"), HEADING).into()
            }
            (None, Scope::Matching(terms)) => {
                heading(&format!("Calls that match {}", terms.typed), "esc shows all", width)
            }
            (None, Scope::Life(Life { kind, values, .. })) => {
                let size = Some(values.end - values.start).filter(|size| *size > 1);
                let size = size.map(|size| format!(", {}", bytes(size))).unwrap_or_default();
                let title =
                    format!("Life of {} {:#x}{size}", kind.unwrap_or("the value"), values.start);
                heading(&title, "g first, G last, esc all", width)
            }
        }
    }

    fn draw_log(&mut self, area: Rect, start_width: usize, buffer: &mut Buffer) {
        let height = usize::from(area.height);
        let Some((page, index)) = self.position() else {
            return put(buffer, area, &text("reading…", FAINT).into());
        };
        if page.calls.is_empty() {
            let none =
                if self.scope == Scope::All { "There are no calls." } else { "No call matches." };
            return put(buffer, area, &text(none, FAINT).into());
        }
        let row = if self.is_centred { height / 2 } else { self.row.min(height.saturating_sub(1)) };
        let top = index.saturating_sub(row).min(page.calls.len().saturating_sub(height));
        for (line, (place, call)) in area.rows().zip(&page.calls[top..]) {
            put(buffer, line, &call.row(*place, start_width));
        }
        buffer.set_style(row_of(area, index - top), CHOSEN);
        self.row = index - top;
    }

    fn find(&self, way: Way, skips_cursor: bool) -> Effect {
        if self.search.typed.is_empty() {
            return Effect::Say("press / to search".into());
        }
        let from = self.chosen().unwrap_or(self.cursor);
        let (terms, from) =
            (self.search.clone(), if skips_cursor { from.beyond(way) } else { from });
        Effect::seek(move |browser| {
            let none = format!("no call matches {}", terms.typed);
            let scope = Scope::Matching(terms);
            let start = if way == Way::Forward { Place::FIRST } else { Place::LAST };
            let first_from = |from| browser.first(&scope.wanted(), from, way);
            let found = first_from(from).or_else(|| first_from(start));
            Ok((found.ok_or(none)?, Show::Details))
        })
    }

    fn life_of(&mut self, value: u64) -> Effect {
        self.menu = None;
        self.chosen().map_or(Effect::Done, |place| {
            Effect::seek(move |browser| {
                let life = browser.life(place, value).ok_or(DAMAGED)?;
                Ok((place, Show::Life(Box::new(life))))
            })
        })
    }

    fn narrow(&mut self, scope: Scope) {
        self.cursor = if self.cursor == Place::LAST {
            self.cursor
        } else {
            self.chosen().unwrap_or(self.cursor)
        };
        (self.scope, self.anchor) = (scope, self.cursor);
    }

    fn typed(&mut self, mut prompt: Prompt, input: Input) -> Effect {
        match (prompt.handle(input), prompt.purpose) {
            _ if input == Input::Escape => {}
            (Some(Ok(terms)), Purpose::Search) => {
                self.search = terms;
                return self.find(Way::Forward, false);
            }
            (Some(Ok(terms)), Purpose::Filter) if terms.typed.is_empty() => self.narrow(Scope::All),
            (Some(Ok(terms)), Purpose::Filter) => self.narrow(Scope::Matching(terms)),
            (outcome, _) => {
                self.prompt = Some(prompt);
                return outcome.and_then(Result::err).map_or(Effect::Done, Effect::Say);
            }
        }
        Effect::Done
    }
}

impl Screen for Calls {
    fn draw(&mut self, cx: &Context, area: Rect, buffer: &mut Buffer) {
        let lower = if self.is_enlarged { area.height - 4 } else { (area.height * 9 / 20).min(18) };
        let [upper, lower] = split_off(area, lower);
        self.area = below(upper, 1);
        let reach = 3 * usize::from(area.height) / 2 + 16;
        let request = Request { scope: self.scope.clone(), anchor: self.anchor, reach };
        let title = if self.scope == Scope::All { "" } else { "filtering" };
        self.page.ask(cx, title, request, |browser, _, request| Page::read(browser, request));
        let start_width = moment(cx.traces.extent.end, 1000).len();
        put(buffer, row_of(upper, 0), &self.title(area.width, start_width));
        self.draw_log(self.area, start_width, buffer);
        if let Some((mentions, list)) = &mut self.menu {
            let area = pane(buffer, lower, "Whose life?", "");
            list.draw(buffer, area, mentions.len(), |index| {
                let Mention { name, value } = &mentions[index];
                text(format!("{} {value:#x}", padded(name, 26)), PLAIN).into()
            });
        } else if let Some(place) = self.chosen() {
            self.details.draw(cx, place.into(), lower, buffer);
        }
    }

    fn handle(&mut self, _: &Context, input: Input) -> Effect {
        if let Some(prompt) = self.prompt.take() {
            return self.typed(prompt, input);
        }
        if let Some((mentions, list)) = &mut self.menu {
            match (list.handle(input, mentions.len()), mentions[list.chosen].value) {
                (Touch::Opened, value) => return self.life_of(value),
                (Touch::Missed, _) => self.menu = None,
                (Touch::Moved, _) => {}
            }
            return Effect::Done;
        }
        match (input, self.chosen()) {
            _ if self.details.scroll.handle(input) => {}
            (Input::Home, _) => (self.anchor, self.cursor) = (Place::FIRST, Place::FIRST),
            (Input::End, _) => (self.anchor, self.cursor) = (Place::LAST, Place::LAST),
            _ if let Some(rows) = input.rows(self.area.height) => self.step(rows),
            (Input::Click(at), Some(_)) if self.area.contains(at) => {
                self.step((at.y - self.area.y) as isize - self.row as isize)
            }
            (Input::Enter, _) => self.is_enlarged = !self.is_enlarged,
            (Input::Escape, _) if self.scope != Scope::All => self.narrow(Scope::All),
            (Input::Char('/'), _) => {
                self.prompt = Some(Prompt { purpose: Purpose::Search, typed: String::new() })
            }
            (Input::Char('f'), _) => {
                let typed =
                    if let Scope::Matching(terms) = &self.scope { &terms.typed } else { "" };
                self.prompt = Some(Prompt { purpose: Purpose::Filter, typed: typed.into() });
            }
            (Input::Char('n'), _) => return self.find(Way::Forward, true),
            (Input::Char('N'), _) => return self.find(Way::Backward, true),
            (Input::Char('t'), Some(place)) => return Effect::show(place.into(), Show::Closely),
            (Input::Char('x'), Some(place)) => return Effect::link(place.into()),
            (Input::Char('o'), Some(place)) => match &self.details.mentions(place.into())[..] {
                [] => return Effect::Say("this call has no pointer or handle".into()),
                [only] => return self.life_of(only.value),
                several => self.menu = Some((several.into(), List::default())),
            },
            _ => return Effect::Unused,
        }
        Effect::Done
    }

    fn hints(&self) -> Hints {
        match (&self.prompt, &self.menu) {
            (Some(_), _) => &[("enter", "apply"), ("esc", "cancel"), ("ctrl-u", "clear")],
            (_, Some(_)) => &[("↑↓", "choose"), ("enter", "follow it"), ("esc", "cancel")],
            _ => &[
                ("/", "search"),
                ("f", "filter"),
                ("o", "object's life"),
                ("t", "timeline"),
                ("x", "kernel"),
                ("enter", "enlarge"),
                ("n", "next match"),
                ("esc", "back"),
            ],
        }
    }

    fn is_typing(&self) -> bool {
        self.prompt.is_some()
    }
}
