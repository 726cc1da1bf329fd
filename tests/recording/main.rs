//! Recording, end to end and without a GPU. Each module is a topic; the programs are in `programs/`.

#[path = "../support/mod.rs"]
mod support;

mod arguments;
mod awkward_programs;
mod command_line;
mod coverage;
mod device;
mod endings;
mod filters;
mod gpu_traces;
mod jobs;
mod machines;
mod process_trees;
mod ranges;
mod routes;
mod signals;
mod sites;
mod unlaunched;

#[track_caller]
fn assert_says(text: &str, words: &str) {
    assert!(text.contains(words), "{words:?} is not in:\n{text}");
}
