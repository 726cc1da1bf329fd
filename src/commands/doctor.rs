//! `gputrace doctor`: finds out what can be traced here by tracing a small probe.

use crate::recording;
use crate::text::{self, Align, Table, counted, notes};
use anyhow::{Context, Result};
use gputrace_analyzer::TraceSet;
use gputrace_apis::Api;
use gputrace_formats::{Clock, Fact, Obstacle};
use gputrace_recorder::{Launch, Options};
use std::io::Write;
use std::process::ExitCode;

pub fn run() -> Result<ExitCode> {
    let (library, folder) =
        (recording::library()?, tempfile::tempdir().context("cannot make a temporary folder")?);
    let options =
        Options { output: Some(folder.path().join("probe.gtrace").into()), ..Options::default() };
    let own_path = std::env::current_exe()?;
    let probe = Launch {
        program: own_path.as_os_str(),
        arguments: &["__probe".into()],
        library: &library,
        options: &options,
        wait_for_all: false,
    };
    let set = TraceSet::open(&[probe.run()?.path])?;
    let overview = set.overview();
    let can_hook = overview.processes > 0
        && !overview.untraced.iter().any(|part| {
            matches!(part.obstacle, Obstacle::PatchingForbidden | Obstacle::LoaderUnwatched)
        });

    let mut table =
        Table::new(&[("gputrace", Align::Left), (env!("CARGO_PKG_VERSION"), Align::Left)]);
    let mut row = |what: &str, state: String| table.row([what.to_owned(), state]);
    row("library", library.display().to_string());
    row("hooking", if can_hook { "works" } else { "DOES NOT WORK" }.to_owned());
    row(
        "clock",
        match gputrace_recorder::best_clock() {
            Clock::Counter => "the processor's counter",
            Clock::Monotonic => {
                "CLOCK_MONOTONIC, which is slower: the processor's counter is unreliable here"
            }
        }
        .to_owned(),
    );
    let facts = set.members[0].trace.processes.values().flat_map(|process| &process.facts);
    let libraries: Vec<_> = facts
        .filter_map(|fact| if let Fact::Library(library) = fact { Some(library) } else { None })
        .collect();
    for api in Api::ALL {
        let mut found = libraries.iter().filter(|library| library.api == api).peekable();
        if found.peek().is_none() {
            row(api.title(), absence(api).to_owned());
        }
        found.for_each(|library| {
            row(
                api.title(),
                format!("{}: {} hooked", library.path, counted(library.hooked.into(), "function")),
            )
        });
        let mut versions = overview.versions.iter().filter(|version| version.api == api).peekable();
        if api == Api::OpenCl && overview.apis_loaded.contains(&api) && versions.peek().is_none() {
            row("", "no platform: install your GPU's OpenCL driver, or PoCL".to_owned());
        }
        versions.for_each(|version| row("", format!("{} {}", version.name, version.version)));
    }
    notes::all(&set, &overview).into_iter().for_each(|note| row("note", note));
    let mut out = text::stdout();
    table.write(&mut out)?;
    out.flush()?;
    Ok(if can_hook { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn absence(api: Api) -> &'static str {
    match api {
        Api::Cuda => "not found: no NVIDIA driver is installed",
        Api::Cudart | Api::Npp => {
            "not on the library path; a program that brings its own is still traced"
        }
        Api::OpenCl => {
            "no loader on the library path; a program that brings its own is still traced"
        }
    }
}
