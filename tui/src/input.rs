//! Keys and the mouse, as the screens see them.

use ratatui::layout::Position;
use termina::Event;
use termina::event::{KeyCode, KeyEvent, Modifiers, MouseButton, MouseEventKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    Char(char),
    Control(char),
    Up,
    Down,
    Left,
    Right,
    PageUp,
    PageDown,
    Home,
    End,
    Enter,
    Escape,
    Tab,
    BackTab,
    Backspace,
    Click(Position),
    Drag(Position),
    /// Negative is up.
    Wheel(Position, i8),
}

impl Input {
    pub fn of(event: Event) -> Vec<Input> {
        match event {
            // Escape and the key after it arrive together over a slow link, and look like Alt.
            Event::Key(key) => {
                let escape = key.modifiers.contains(Modifiers::ALT).then_some(Input::Escape);
                escape.into_iter().chain(Input::of_key(key)).collect()
            }
            Event::Mouse(mouse) => {
                let at = Position::new(mouse.column, mouse.row);
                vec![match mouse.kind {
                    MouseEventKind::Down(MouseButton::Left) => Input::Click(at),
                    MouseEventKind::Drag(MouseButton::Left) => Input::Drag(at),
                    MouseEventKind::ScrollUp => Input::Wheel(at, -1),
                    MouseEventKind::ScrollDown => Input::Wheel(at, 1),
                    _ => return Vec::new(),
                }]
            }
            _ => Vec::new(),
        }
    }

    fn of_key(KeyEvent { code, modifiers, .. }: KeyEvent) -> Option<Input> {
        let has = |modifier| modifiers.contains(modifier);
        Some(match code {
            KeyCode::Char('h') if has(Modifiers::CONTROL) => Input::Backspace,
            KeyCode::Char(letter) if has(Modifiers::CONTROL) => Input::Control(letter),
            KeyCode::Char(letter) => Input::Char(letter),
            KeyCode::Left if has(Modifiers::SHIFT) => Input::Char('H'),
            KeyCode::Right if has(Modifiers::SHIFT) => Input::Char('L'),
            KeyCode::Up => Input::Up,
            KeyCode::Down => Input::Down,
            KeyCode::Left => Input::Left,
            KeyCode::Right => Input::Right,
            KeyCode::PageUp => Input::PageUp,
            KeyCode::PageDown => Input::PageDown,
            KeyCode::Home => Input::Home,
            KeyCode::End => Input::End,
            KeyCode::Enter => Input::Enter,
            KeyCode::Escape => Input::Escape,
            KeyCode::Tab => Input::Tab,
            KeyCode::BackTab => Input::BackTab,
            KeyCode::Backspace => Input::Backspace,
            _ => return None,
        })
    }

    /// Turns vi's keys into the ones that they stand for.
    pub(crate) fn as_command(self) -> Input {
        match self {
            Input::Char('h') => Input::Left,
            Input::Char('j') => Input::Down,
            Input::Char('k') => Input::Up,
            Input::Char('l') => Input::Right,
            Input::Char('g') => Input::Home,
            Input::Char('G') => Input::End,
            Input::Control('b' | 'u') => Input::PageUp,
            Input::Control('f' | 'd') => Input::PageDown,
            Input::Backspace => Input::Escape,
            other => other,
        }
    }

    /// How many rows it moves a cursor by, in a list that shows `page` of them.
    pub(crate) fn rows(self, page: u16) -> Option<isize> {
        let page = page.max(1) as isize;
        Some(match self {
            Input::Up => -1,
            Input::Down => 1,
            Input::PageUp => -page,
            Input::PageDown => page,
            Input::Home => isize::MIN,
            Input::End => isize::MAX,
            Input::Wheel(_, turns) => 3 * isize::from(turns),
            _ => return None,
        })
    }
}
