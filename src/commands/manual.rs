//! `gputrace completions` and `gputrace man`, both made from the command line's own definition.

use crate::text::stdout;
use anyhow::Result;
use clap::{Command, CommandFactory};
use std::io::Write;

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
  gputrace man > ~/.local/share/man/man1/gputrace.1")]
pub struct Man;

/// Without the commands that gputrace runs for itself, which the generators would offer too.
fn public_command() -> Command {
    let all = crate::Cli::command();
    let public = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    Command::new("gputrace")
        .version(env!("CARGO_PKG_VERSION"))
        .about(all.get_about().cloned().unwrap_or_default())
        .subcommands(public)
}

impl Completions {
    pub fn run(self) -> Result<()> {
        // The generator panics if a write fails, as it does on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut public_command(), "gputrace", &mut script);
        print(&script)
    }
}

impl Man {
    /// One page, with a section for each command.
    pub fn run(self) -> Result<()> {
        let (mut all, mut page) = (public_command().disable_help_subcommand(true), Vec::new());
        all.build();
        let top = clap_mangen::Man::new(all.clone());
        top.render_title(&mut page)?;
        top.render_name_section(&mut page)?;
        top.render_synopsis_section(&mut page)?;
        for command in all.get_subcommands() {
            let (own, mut parts) = (clap_mangen::Man::new(command.clone()), Vec::new());
            own.render_description_section(&mut parts)?;
            own.render_synopsis_section(&mut parts)?;
            own.render_options_section(&mut parts)?;
            // Filling would run the examples together.
            parts.extend(b".nf\n");
            own.render_extra_section(&mut parts)?;
            writeln!(page, ".SH GPUTRACE {}", command.get_name().to_uppercase())?;
            for line in String::from_utf8_lossy(&parts).lines() {
                writeln!(page, "{}", if line.starts_with(".SH") { ".PP" } else { line })?;
            }
            page.extend(b".fi\n");
        }
        print(&page)
    }
}

fn print(text: &[u8]) -> Result<()> {
    let mut out = stdout();
    out.write_all(text)?;
    Ok(out.flush()?)
}
