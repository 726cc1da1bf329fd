//! The values that people type to narrow what they see of a trace.

use crate::Quantity;
use gputrace_analyzer::ResultFilter;
use std::num::ParseIntError;

pub fn duration(text: &str) -> Result<u64, String> {
    text.parse::<Quantity>()?.duration_ns()
}

/// A bare number is in seconds, as `dump` prints them.
pub fn moment(text: &str) -> Result<u64, String> {
    match text.parse::<Quantity>()?.unit() {
        "" => duration(&format!("{text}s")),
        _ => duration(text),
    }
}

pub fn id(text: &str) -> Result<u32, ParseIntError> {
    text.trim().parse()
}

pub fn handle(text: &str) -> Result<u64, &'static str> {
    let text = text.trim().to_lowercase();
    let number = match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16),
        None if text == "null" => Ok(0),
        None => text.parse(),
    };
    number.or(Err("give a number, such as 7 or 0x55d0c8"))
}

pub fn pattern(text: &str) -> Result<String, &'static str> {
    match text.trim() {
        "" => Err("give a name, in which * stands for any characters"),
        pattern => Ok(pattern.into()),
    }
}

pub fn result(text: &str) -> Result<ResultFilter, &'static str> {
    let text = pattern(text)?;
    Ok(match text.to_lowercase().as_str() {
        "ok" | "success" => ResultFilter::Succeeded,
        "failed" | "error" => ResultFilter::Failed,
        "unfinished" => ResultFilter::Unfinished,
        other => other.parse().map_or(ResultFilter::Named(text), ResultFilter::Code),
    })
}
