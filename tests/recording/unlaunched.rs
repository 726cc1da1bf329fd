//! Recording with `LD_PRELOAD` and an output variable, and no launcher.

use crate::assert_says;
use crate::support::{Cmd, Scratch, TICK, Trace, counts, gputrace};
use std::os::unix::process::ExitStatusExt;

/// With a cache of its own, where the link to the command cannot be another checkout's.
fn preloaded(scratch: &Scratch, command: Cmd, output: &str) -> Cmd {
    let lib = gputrace(["lib"]).env("XDG_CACHE_HOME", scratch.path("cache"));
    let library = lib.run().success().stdout;
    command.env("LD_PRELOAD", library.trim_end()).env("GPUTRACE_OUTPUT", output)
}

#[test]
fn a_tree_shares_one_trace_and_a_restart_keeps_the_last() {
    let scratch = Scratch::new();
    let script = scratch.program("ticks.c").under(["sh", "-c", "$0 1; env -i $0 2; exec $0 3"]);
    let command = preloaded(&scratch, script, "service.gtrace");
    for name in ["service.gtrace", "service.2.gtrace"] {
        assert_eq!(command.run().success().stderr, "");
        let trace = Trace::new(scratch.path(name)).finished();
        assert_eq!(trace.labels(), [1, 2, 3]);
        assert!(trace.report().complete);
    }
}

#[test]
fn a_killed_program_with_options_and_its_pid_in_the_name() {
    let scratch = Scratch::new();
    let command = preloaded(&scratch, scratch.program("ends.c").arg("kill"), "%p.gtrace");
    let running = command.env("GPUTRACE_OPTIONS", "--exclude 'clFin*'").spawn();
    let trace = Trace::new(scratch.path(format!("{}.gtrace", running.pid())));
    assert_eq!(running.wait().status.signal(), Some(libc::SIGKILL));
    assert_eq!(trace.finished().counts(), counts([(TICK, 1000)]));
}

#[test]
fn the_program_runs_whatever_is_wrong_with_the_settings() {
    let scratch = Scratch::new();
    let ticks = scratch.program("ticks.c").arg("1");
    let unwritable = preloaded(&scratch, ticks.clone(), "missing/trace.gtrace");
    assert_says(&unwritable.run().success().stderr, "cannot write the trace");
    let misspelt = preloaded(&scratch, ticks.clone(), "t.gtrace").env("GPUTRACE_OPTIONS", "--no");
    assert_says(&misspelt.run().success().stderr, "not traced");
    assert_eq!(preloaded(&scratch, ticks, "").run().success().stderr, "");
}

#[test]
fn address_sanitizer() {
    let scratch = Scratch::new();
    let program = scratch.compile("ticks.c", ["-fsanitize=address", "-lOpenCL"]);
    let command = scratch.command(program).arg("1").under(["setarch", "-R"]);
    preloaded(&scratch, command, "asan.gtrace").run().success();
    assert_eq!(Trace::new(scratch.path("asan.gtrace")).finished().labels(), [1]);
}
