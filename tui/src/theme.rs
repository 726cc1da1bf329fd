//! Styles, and what becomes of them on a terminal with few colours or no Unicode.
//!
//! Text keeps the terminal's own colours or takes a middle tone, and whatever sets a background
//! sets its foreground too. So one palette reads on light and dark themes alike.

use gputrace_analyzer::rules::Severity;
use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier, Style};

const fn ink(index: u8) -> Style {
    Style::new().fg(Color::Indexed(index))
}

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().add_modifier(Modifier::BOLD);
pub const FAINT: Style = ink(GREY);
pub const ACCENT: Style = ink(33);
pub const HEADING: Style = ACCENT.add_modifier(Modifier::BOLD);
pub const GOOD: Style = ink(35);
pub const MEMORY: Style = ink(66);
pub const WARNING: Style = ink(172);
pub const BAD: Style = ink(197).add_modifier(Modifier::BOLD);
pub const CHOSEN: Style = ink(231).bg(Color::Indexed(CHOICE)).add_modifier(Modifier::BOLD);

const GREY: u8 = 244;
const CHOICE: u8 = 25;
const BLACK: u8 = 16;
const HUES: [u8; 10] = [74, 179, 108, 140, 173, 73, 175, 143, 110, 72];

pub fn severity(severity: Severity) -> Style {
    match severity {
        Severity::Error => BAD,
        Severity::Warning => WARNING.add_modifier(Modifier::BOLD),
        Severity::Advice => ACCENT,
    }
}

/// The same for one name on every screen.
pub fn hue(name: &str) -> Style {
    let hash =
        name.bytes().fold(0u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
    ink(HUES[(hash.wrapping_mul(0x9e37_79b9) >> 16) as usize % HUES.len()])
}

pub fn filled(hue: Style) -> Style {
    ink(BLACK).bg(hue.fg.unwrap_or_default())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colours {
    None,
    Eight,
    Many,
}

#[derive(Clone, Copy, Debug)]
pub struct Look {
    pub colours: Colours,
    pub unicode: bool,
}

impl Look {
    /// What `TERM` and the locale say. With no locale at all, as in most containers, the terminal
    /// is still the user's own, and those speak UTF-8.
    pub fn of_environment() -> Look {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let term = variable("TERM").unwrap_or_default();
        let is_ancient = term.starts_with("vt");
        let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(variable);
        let is_utf8 = locale.is_none_or(|locale| locale.to_lowercase().contains("utf"));
        let colours = match term.as_str() {
            _ if is_ancient || variable("NO_COLOR").is_some() => Colours::None,
            "linux" | "ansi" | "screen" => Colours::Eight,
            _ => Colours::Many,
        };
        Look { colours, unicode: is_utf8 && !is_ancient && term != "linux" }
    }

    pub(crate) fn adapt(self, buffer: &mut Buffer) {
        for cell in &mut buffer.content {
            if !self.unicode && !cell.symbol().is_ascii() {
                cell.set_char(cell.symbol().chars().next().map_or('?', in_ascii));
            }
            match (self.colours, cell.bg) {
                (Colours::Many, _) => {}
                (Colours::Eight, _) => (cell.fg, cell.bg) = (basic(cell.fg), basic(cell.bg)),
                (Colours::None, background) => {
                    (cell.fg, cell.bg) = (Color::Reset, Color::Reset);
                    cell.modifier |= match background {
                        Color::Reset => Modifier::empty(),
                        Color::Indexed(CHOICE) => Modifier::REVERSED,
                        _ => Modifier::UNDERLINED,
                    };
                }
            }
        }
    }
}

fn basic(colour: Color) -> Color {
    match colour {
        Color::Indexed(BLACK) => Color::Black,
        Color::Indexed(231) => Color::Gray,
        Color::Indexed(CHOICE) => Color::Blue,
        Color::Indexed(197) => Color::Red,
        Color::Indexed(35 | 72 | 108) => Color::Green,
        Color::Indexed(143 | 172 | 173 | 179) => Color::Yellow,
        Color::Indexed(140 | 175) => Color::Magenta,
        Color::Indexed(GREY) | Color::Reset => Color::Reset,
        _ => Color::Cyan,
    }
}

fn in_ascii(symbol: char) -> char {
    match symbol {
        '─' | '·' => '-',
        '━' => '=',
        '│' | '▏' | '┴' | '┬' => '|',
        '┌' | '┐' | '└' | '┘' => '+',
        '▁' | '▂' => '.',
        '▃' | '▄' => ':',
        '▅' | '▆' => '=',
        '▇' | '█' => '#',
        '▲' | '↑' => '^',
        '▼' | '↓' => 'v',
        '←' => '<',
        '→' | '▸' => '>',
        '…' => '~',
        '×' => 'x',
        '●' => '*',
        _ => '?',
    }
}
