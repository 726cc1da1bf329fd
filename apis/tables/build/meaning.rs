//! The last column of an overlay line, such as `out[*count<=capacity] device`.

use crate::ctype::CType;
use gputrace_apis::{Direction, Length, Space};

#[derive(Clone, Default)]
pub struct Meaning {
    pub direction: Option<Direction>,
    /// What stood in the brackets.
    length: Option<String>,
    pub kind: Kind,
}

/// What a value, or each element behind a pointer, is taken to be.
#[derive(Clone, Default, PartialEq)]
pub enum Kind {
    #[default]
    Declared,
    Address(Space),
    Handle,
    Byte,
    Withheld,
    /// A struct that is also a handle, so the address it was read from is kept.
    Identified,
    /// One key and value of an OpenCL property list.
    Property,
    Flags(String),
    Enum(String),
    /// A union or a query's answer, and the field or parameter that says which.
    By(String),
    Other(CType),
}

impl Meaning {
    pub fn parse(text: &str) -> Meaning {
        let (first, rest) = text.split_once(' ').unwrap_or((text, ""));
        let (word, length) = match first.split_once('[') {
            Some((word, length)) => (word, length.strip_suffix(']').map(String::from)),
            None => (first, None),
        };
        let direction = match word {
            "in" => Direction::In,
            "out" => Direction::Out,
            _ => {
                return Meaning { kind: Kind::parse(text), ..Meaning::default() };
            }
        };
        Meaning { direction: Some(direction), length, kind: Kind::parse(rest) }
    }

    /// `None` if the length names a parameter that `position` does not find.
    pub fn length(&self, default: Length, position: impl Fn(&str) -> Option<u8>) -> Option<Length> {
        let Some(text) = &self.length else {
            return Some(default);
        };
        let (count, capacity) = match text.split_once("<=") {
            Some((count, capacity)) => (count, Some(position(capacity)?)),
            None => (text.as_str(), None),
        };
        Some(if count == ".." {
            Length::Terminated { capacity }
        } else if let Some(written) = count.strip_prefix('*') {
            Length::Written { count: position(written)?, capacity }
        } else if let Ok(fixed) = count.parse() {
            Length::Fixed(fixed)
        } else {
            Length::Param(position(count)?)
        })
    }
}

impl Kind {
    fn parse(text: &str) -> Kind {
        match text.split_once(' ').unwrap_or((text, "")) {
            ("", _) => Kind::Declared,
            ("host", _) => Kind::Address(Space::Host),
            ("device", _) => Kind::Address(Space::Device),
            ("any", _) => Kind::Address(Space::Any),
            ("code", _) => Kind::Address(Space::Code),
            ("handle", _) => Kind::Handle,
            ("byte", _) => Kind::Byte,
            ("withheld", _) => Kind::Withheld,
            ("identified", _) => Kind::Identified,
            ("property", _) => Kind::Property,
            ("flags", set) => Kind::Flags(set.into()),
            ("enum", set) => Kind::Enum(set.into()),
            ("by", selector) => Kind::By(selector.into()),
            _ => Kind::Other(CType::parse(text)),
        }
    }
}
