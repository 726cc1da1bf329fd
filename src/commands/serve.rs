//! What the preloaded library runs to get a recorder when there is no launcher.

use crate::recording::Recording;
use anyhow::{Context, Result};
use clap::Parser;
use gputrace_ring::Session;
use std::{env, ffi::OsString};

const OPTIONS_VARIABLE: &str = "GPUTRACE_OPTIONS";

#[derive(clap::Args)]
pub struct Serve {
    command: Vec<OsString>,
}

#[derive(Parser)]
#[command(name = OPTIONS_VARIABLE, no_binary_name = true)]
struct FromVariable {
    #[command(flatten)]
    recording: Recording,
}

impl Serve {
    pub fn run(self) -> Result<()> {
        let words = shlex::split(&env::var(OPTIONS_VARIABLE).unwrap_or_default());
        let FromVariable { recording } = FromVariable::parse_from(
            words.with_context(|| format!("{OPTIONS_VARIABLE} has an unclosed quote"))?,
        );
        let options = recording.options(env::var_os(Session::OUTPUT_VARIABLE));
        if std::os::unix::process::parent_id() == 1 {
            crate::text::say(
                "the recorder dies with a container's first process, and the last second of calls with it; start the container with `gputrace run` instead",
            );
        }
        print!("{}", gputrace_recorder::serve_unlaunched(&self.command, &options)?.encode());
        Ok(())
    }
}
