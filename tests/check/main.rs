//! `gputrace check`, its rules, and `explain`.

#[path = "../support/mod.rs"]
mod support;

mod command;
mod cuda_events;
mod events;
mod npp_events;
mod opencl_events;
mod pairs;
