//! What each screen looks like, and that none can be broken.

use crate::{FULL, User, set_of, traces};
use gputrace_tui::{Colours, Input, Look, Options};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::{Color, Modifier};
use std::io::Write;

const SCREENS: [(&str, &str); 11] = [
    ("overview", ""),
    ("timeline", "2"),
    ("timeline_zoomed", "4/scale\nnnx"),
    ("timeline_selection", "2vLL"),
    ("idle_gap", "i"),
    ("tables", "3"),
    ("calls", "4jj"),
    ("life", "4oG"),
    ("findings", "5"),
    ("output", "6"),
    ("help", "2?"),
];
const BARE: Look = Look { colours: Colours::None, unicode: false };

fn options(look: Look) -> Options {
    let mut output = tempfile::tempfile().unwrap();
    output.write_all(b"\x1b[32mstarted\x1b[0m\n 10%\r 55%\r100%\r\na\ttab, a \x07bell\n").unwrap();
    Options { look, check: Default::default(), output: Some(output) }
}

#[test]
fn each_screen_at_two_sizes() {
    let script = traces::training();
    for (name, keys) in SCREENS {
        for (width, height) in [(80, 24), (132, 36)] {
            let mut user = User::with(set_of(&script), options(FULL), (width, height));
            insta::assert_snapshot!(format!("{name}_{width}x{height}"), user.press(keys).screen());
        }
    }
}

#[test]
fn without_colour_or_unicode_every_screen_still_reads() {
    let script = traces::training();
    for (name, keys) in SCREENS {
        let mut user = User::with(set_of(&script), options(BARE), (80, 24));
        let screen = user.press(keys).screen();
        assert!(screen.is_ascii() && !screen.replace("? help", "").contains('?'), "{screen}");
        let cells = &user.buffer.content;
        assert!(cells.iter().all(|cell| (cell.fg, cell.bg) == (Color::Reset, Color::Reset)));
        assert!(cells.iter().any(|cell| cell.modifier.contains(Modifier::REVERSED)), "{name}");
        if name == "timeline" {
            insta::assert_snapshot!("timeline_ascii", screen);
        }
    }
}

#[test]
fn random_input_at_random_sizes_breaks_nothing() {
    let letters = "123456hjklgGHLJKnNvxztcoimsrf/?+++-0<>宽".chars().map(Input::Char);
    let keys: Vec<_> =
        letters.chain([Input::Enter, Input::Escape, Input::PageDown].repeat(2)).collect();
    for (seed, script) in (0..).zip([traces::hostile(), traces::training(), Default::default()]) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut user = User::with(set_of(&script), options(FULL), (80, 24));
        for _ in 0..2_000 {
            let at = Position::new(random.u16(..130), random.u16(..40));
            user.viewer.handle(match random.u8(..12) {
                0 => Input::Click(at),
                1 => Input::Drag(at),
                2 => Input::Wheel(at, random.i8(-1..=1)),
                _ => keys[random.usize(..keys.len())],
            });
            if random.u8(..10) == 0 {
                let (width, height) = (random.u16(30..140), random.u16(7..40));
                let smaller = |size| if random.u8(..20) == 0 { random.u16(..3) } else { size };
                let [width, height] = [width, height].map(smaller);
                user.buffer = Buffer::empty(Rect::new(0, 0, width, height));
            }
            match random.u8(..4) {
                0 => user.wait(),
                1 => {}
                _ => user.glance(),
            }
            let shown: String = user.buffer.content.iter().map(|cell| cell.symbol()).collect();
            assert!(!shown.contains(|it: char| it.is_control() || it == '\u{202e}'), "{shown:?}");
        }
    }
}
