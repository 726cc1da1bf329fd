//! `gputrace completions` and `gputrace man`, both made from the command line's own definition.

use crate::text::stdout;
use anyhow::{Context, Result};
use clap::CommandFactory;
use std::io::Write;
use std::path::PathBuf;

/// Print the script that completes gputrace's options in a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  source <(gputrace completions bash)
  gputrace completions fish > ~/.config/fish/completions/gputrace.fish")]
pub struct Completions {
    #[arg(value_enum, ignore_case = true)]
    shell: clap_complete::Shell,
}

/// Print the manual page
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gputrace man | man -l -
  gputrace man -o ~/.local/share/man/man1")]
pub struct Man {
    /// Write it, and a page for each command, into this folder
    #[arg(short, long, value_name = "FOLDER")]
    output: Option<PathBuf>,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        // The generator panics if a write fails, as it does on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut crate::Cli::command(), "gputrace", &mut script);
        print(&script)
    }
}

impl Man {
    pub fn run(self) -> Result<()> {
        let Some(folder) = self.output else {
            let mut page = Vec::new();
            clap_mangen::Man::new(crate::Cli::command()).render(&mut page)?;
            return print(&page);
        };
        std::fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(crate::Cli::command(), &folder))
            .with_context(|| format!("cannot write into {}", folder.display()))
    }
}

fn print(text: &[u8]) -> Result<()> {
    let mut out = stdout();
    out.write_all(text)?;
    Ok(out.flush()?)
}
