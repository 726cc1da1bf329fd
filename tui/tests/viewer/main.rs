//! The viewer without a terminal: keys go in, and screens come out.

mod browsing;
mod screens;
mod traces;
mod ways;

use gputrace_analyzer::{Member, TraceSet};
use gputrace_script::Script;
use gputrace_tui::{Colours, Input, Look, Options, Viewer};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Color;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

const FULL: Look = Look { colours: Colours::Many, unicode: true };
const CHOSEN: Color = Color::Indexed(25);

fn set_of(script: &Script) -> TraceSet {
    TraceSet::new(vec![Member::new("app.gtrace".into(), script.trace(), false)])
}

struct User {
    viewer: Viewer,
    buffer: Buffer,
    wakes: Arc<AtomicUsize>,
}

impl User {
    fn opening(script: &Script, size: (u16, u16)) -> User {
        User::with(
            set_of(script),
            Options { look: FULL, check: Default::default(), output: None },
            size,
        )
    }

    fn with(set: TraceSet, options: Options, (width, height): (u16, u16)) -> User {
        let wakes = Arc::new(AtomicUsize::new(0));
        let counter = Arc::clone(&wakes);
        let viewer = Viewer::new(set, options, move || _ = counter.fetch_add(1, Ordering::SeqCst));
        let mut user =
            User { viewer, buffer: Buffer::empty(Rect::new(0, 0, width, height)), wakes };
        user.wait();
        user
    }

    fn glance(&mut self) {
        self.viewer.draw(&mut self.buffer, Instant::now(), Duration::ZERO);
    }

    /// Until the screen will not change by itself.
    fn wait(&mut self) {
        let began = Instant::now();
        loop {
            let wakes = self.wakes.load(Ordering::SeqCst);
            self.glance();
            if !self.viewer.is_busy() && wakes == self.wakes.load(Ordering::SeqCst) {
                return;
            }
            assert!(began.elapsed().as_secs() < 60, "it never settled:\n{}", self.screen());
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    fn give(&mut self, input: Input) -> &mut User {
        assert!(self.viewer.handle(input), "it quit");
        self.wait();
        self
    }

    /// `\n` is Enter and `\x1b` is Escape.
    fn press(&mut self, keys: &str) -> &mut User {
        for key in keys.chars() {
            self.give(match key {
                '\n' => Input::Enter,
                '\x1b' => Input::Escape,
                letter => Input::Char(letter),
            });
        }
        self
    }

    /// A row that starts with something chosen has `>` in its margin.
    fn screen(&self) -> String {
        let rows = self.buffer.content.chunks(self.buffer.area.width.into()).map(|cells| {
            let mut symbols: Vec<_> = cells.iter().map(|cell| cell.symbol()).collect();
            if symbols[0] == " " && cells.get(1).is_some_and(|cell| cell.bg == CHOSEN) {
                symbols[0] = ">";
            }
            symbols.concat().trim_end().to_owned() + "\n"
        });
        rows.collect()
    }

    #[track_caller]
    fn sees(&mut self, words: &str) -> &mut User {
        assert!(self.screen().contains(words), "no {words:?} in\n{}", self.screen());
        self
    }

    #[track_caller]
    fn misses(&mut self, words: &str) -> &mut User {
        assert!(!self.screen().contains(words), "{words:?} in\n{}", self.screen());
        self
    }

    fn position_of(&self, words: &str) -> ratatui::layout::Position {
        let screen = self.screen();
        let found =
            (0..).zip(screen.lines()).find_map(|(y, line)| Some((line.split_once(words)?.0, y)));
        let (before, y) = found.unwrap_or_else(|| panic!("no {words:?} in\n{screen}"));
        (before.chars().count() as u16, y).into()
    }

    fn click(&mut self, words: &str) -> &mut User {
        self.give(Input::Click(self.position_of(words)))
    }
}
