//! The README's commands work as they are written.

use crate::support::{Scratch, repo_path};
use std::{env, fs, path::Path};

#[test]
fn the_commands_under_use() {
    let readme = fs::read_to_string(repo_path("README.md")).unwrap();
    let (_, rest) = readme.split_once("## Use\n\n```sh\n").unwrap();
    let (commands, _) = rest.split_once("```").unwrap();
    let folder = Path::new(env!("CARGO_BIN_EXE_gputrace")).parent().unwrap();
    let path = format!("{}:{}", folder.display(), env::var("PATH").unwrap());
    let scratch = Scratch::new();
    for line in commands.lines() {
        let outcome = scratch.command("sh").args(["-c", line]).env("PATH", &path).run();
        if line.starts_with("gputrace view") {
            // There is no terminal here.
            assert!(outcome.exits(2).stderr.contains("gputrace report"));
        } else {
            outcome.success();
        }
    }
    assert!(scratch.path("app.pftrace").exists() && scratch.path("baseline.json").exists());
}
