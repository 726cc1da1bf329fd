//! The terminal viewer: start at [`run`].
//!
//! The thread that draws reads no chunk. Screens ask their questions through a `Task`, and show
//! the last answer until the next one comes.
#![deny(unsafe_code)]

mod bars;
mod context;
mod draw;
mod help;
mod input;
mod list;
mod screens;
mod study;
mod system;
mod task;
mod terminal;
mod theme;
mod traces;
mod viewer;

pub use input::Input;
pub use terminal::{Exit, Stopper, Terminal, run};
pub use theme::{Colours, Look};
pub use viewer::{Options, Viewer};
