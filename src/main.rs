//! The `gputrace` command.
#![forbid(unsafe_code)]

mod commands;
#[allow(dead_code)]
mod config;
mod output;
mod reading;
mod recording;
mod text;

use clap::Parser;
use std::{io, process::ExitCode};

const BAD_INPUT: u8 = 2;

/// Records the CUDA, NPP and OpenCL calls of an unmodified program
#[derive(Parser)]
#[command(
    version,
    after_help = "Examples:\n  gputrace run ./app\n  gputrace view app.gtrace\n  gputrace report app.gtrace\n  gputrace dump app.gtrace\n  gputrace export app.gtrace --format perfetto -o app.pftrace"
)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    match Cli::parse().command.run() {
        Ok(code) => code,
        // `gputrace dump | head` has not failed.
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            text::say(format_args!("{error:#}"));
            BAD_INPUT.into()
        }
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
