//! `gputrace save`: asks a running flight recorder for what it holds.

use anyhow::{Context, Result, bail, ensure};
use gputrace_analyzer::Member;
use std::path::PathBuf;
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(30);

/// Make a running flight recorder append the calls it holds to its trace
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  gputrace run --flight-recorder 64MB -o server.gtrace ./server &\n  gputrace save server.gtrace"
)]
pub struct Save {
    trace: PathBuf,
}

impl Save {
    pub fn run(self) -> Result<()> {
        let (path, open) = (self.trace.display(), || Member::open(&self.trace, Duration::ZERO));
        let before = open()?;
        let run = before.trace.run.as_ref().filter(|run| run.flight_recorder_bytes.is_some());
        let run = run.with_context(|| {
            format!(
                "{path} was not recorded with --flight-recorder, so it already holds every call"
            )
        })?;
        ensure!(
            before.is_growing,
            "the recording of {path} has ended, so there is nothing more to save"
        );
        gputrace_recorder::request_save(run).with_context(|| format!("cannot save {path}"))?;
        let began = Instant::now();
        while open()?.trace.saves == before.trace.saves {
            if began.elapsed() > PATIENCE {
                bail!("the recorder of {path} does not answer");
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(())
    }
}
