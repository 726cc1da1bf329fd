//! The line on which a search or a filter is typed.

use super::terms::Terms;
use crate::draw::{Row, text};
use crate::input::Input;
use crate::theme::{CHOSEN, FAINT, HEADING, STRONG};

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Search,
    Filter,
}

pub struct Prompt {
    pub purpose: Purpose,
    pub typed: String,
}

impl Prompt {
    /// Returns the terms once they are entered, or what is wrong with them.
    pub fn handle(&mut self, input: Input) -> Option<Result<Terms, String>> {
        match input {
            Input::Enter => return Some(Terms::parse(&self.typed)),
            Input::Char(letter) => self.typed.push(letter),
            Input::Backspace => drop(self.typed.pop()),
            Input::Control('u') => self.typed.clear(),
            Input::Control('w') => {
                self.typed.truncate(self.typed.trim_end().rfind(' ').map_or(0, |space| space + 1))
            }
            _ => {}
        }
        None
    }

    pub fn row(&self, width: u16) -> Row {
        let title = if self.purpose == Purpose::Search { "Search: " } else { "Filter: " };
        let hidden = (self.typed.chars().count() + title.len() + 1).saturating_sub(width.into());
        let typed: String = self.typed.chars().skip(hidden).collect();
        let mut row = Row::from(vec![text(title, HEADING), text(typed, STRONG), text(" ", CHOSEN)]);
        let example = " any text, >1ms, result:failed, name:cudaMem*, tid:, range:";
        row.extend(self.typed.is_empty().then(|| text(example, FAINT)));
        row
    }
}
