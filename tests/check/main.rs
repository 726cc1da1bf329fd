//! `gputrace check`, its rules, and `explain`.

#[path = "../support/mod.rs"]
mod support;

mod command;
mod events;
mod pairs;
