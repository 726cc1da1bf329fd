//! All of a command's descendants end up in one trace, on one clock.

use crate::assert_says;
use crate::support::{Scratch, TICK, Trace, counts, repo_path, tool};
use std::collections::BTreeSet;

fn processes(trace: &Trace) -> usize {
    let pids: BTreeSet<_> = trace.calls().iter().map(|call| call.pid).collect();
    pids.len()
}

#[test]
fn every_kind_of_fork() {
    let scratch = Scratch::new();
    let forks = scratch.program("forks.c");
    for how in ["fork", "_Fork", "syscall", "inside-call"] {
        let trace = forks.clone().arg(how).traced().success().trace;
        assert_eq!((trace.labels(), processes(&trace)), (vec![1, 2, 3], 2), "{how}");
        assert_eq!(trace.report().count("clFinish"), u64::from(how == "inside-call"));
    }
}

#[test]
fn forks_while_threads_come_and_go() {
    let scratch = Scratch::new();
    let trace = scratch.program("forks_among_threads.c").traced().success().trace;
    assert_eq!((trace.counts(), processes(&trace)), (counts([(TICK, 550)]), 51));
}

#[test]
fn every_kind_of_exec_with_an_empty_environment() {
    let scratch = Scratch::new();
    let starts = scratch.program("starts.c");
    for how in ["execv", "fexecve", "execveat", "vfork", "posix_spawn", "system"] {
        let trace = starts.clone().arg(how).traced().success().trace;
        assert_eq!(trace.labels(), [1, 2], "{how}");
    }
}

#[test]
fn a_shell_script() {
    let scratch = Scratch::new();
    let script = "$0 1; $0 2 | cat; env -i $0 3; (unset LD_PRELOAD; $0 4) & wait; exec $0 5";
    let command = scratch.program("ticks.c").under(["sh", "-c", script]);
    assert_eq!(command.traced().success().trace.labels(), [1, 2, 3, 4, 5]);
}

#[test]
fn a_recording_inside_a_recording_keeps_its_own_calls() {
    let scratch = Scratch::new();
    let inner = scratch.program("ticks.c").arg("1");
    let outer = inner.under_gputrace(&[]).trace_to(scratch.path("outer.gtrace"));
    assert_eq!(outer.traced().success().trace.counts(), counts([]));
    assert_eq!(inner.trace().labels(), [1]);
}

#[test]
fn python_subprocess_and_multiprocessing() {
    let scratch = Scratch::new();
    let launcher = [tool("/usr/bin/python3"), repo_path("tests/programs/launcher.py")];
    let command = scratch.program("ticks.c").under(launcher);
    let trace = command.traced_with(&["--wait"]).success().trace;
    assert_eq!((trace.labels(), processes(&trace)), (vec![1, 2, 3, 4, 5, 6], 5));
}

#[test]
fn a_daemon_is_recorded_after_the_command_has_returned() {
    let scratch = Scratch::new();
    let run = scratch.program("daemon.c").traced();
    assert_says(&run.outcome.success().stderr, "still running");
    scratch.release("go");
    let trace = run.trace.finished();
    assert_eq!(trace.labels(), [1, 2, 3]);
    assert!(trace.report().complete);
}

#[test]
fn no_descriptor_is_held_and_having_none_to_spare_is_loud() {
    let scratch = Scratch::new();
    let command = scratch.program("descriptors.c");
    let run = command.traced();
    let outcome = run.outcome.success();
    assert_eq!(outcome.stdout, command.run().stdout);
    assert_says(&outcome.stderr, "5 calls were lost");
    assert_eq!(run.trace.labels(), [1, 3, 3, 3, 3, 3]);
}

#[test]
fn the_users_preload_is_kept() {
    let scratch = Scratch::new();
    let own = scratch.compile("own_preload.c", ["-shared", "-fPIC"]);
    let ticks = scratch.compile_as("ticks", "ticks.c", ["-lOpenCL"]);
    let command = scratch.command(ticks).arg("1");
    let set_by_child = command.under(["env".into(), format!("LD_PRELOAD={}", own.display())]);
    for command in [command.env("LD_PRELOAD", &own), set_by_child] {
        let run = command.traced().success();
        assert_says(&run.outcome.stdout, "preloaded into ticks");
        assert_eq!(run.trace.labels(), [1]);
    }
}

#[test]
fn a_child_that_cannot_be_traced_is_loud_and_unharmed() {
    let scratch = Scratch::new();
    let thirty_two_bit = scratch.command(scratch.compile("no_gpu.c", ["-m32"]));
    // With no room for a file there is none for a ring.
    let limited = scratch.program("ticks.c").arg("1").under(["prlimit", "--fsize=0"]);
    let (source, musl) = (repo_path("tests/programs/no_gpu.c"), scratch.path("musl"));
    scratch.command(tool("musl-gcc")).arg(source).arg("-o").arg(&musl).run().success();
    assert_says(&scratch.command(&musl).traced().outcome.exits(3).stderr, "uses musl");
    for (child, status) in [(thirty_two_bit, 3), (scratch.command(musl), 3), (limited, 0)] {
        let run = child.under(["env"]).traced();
        let outcome = run.outcome.exits(status);
        assert_says(&outcome.stderr, "not traced");
        assert!(!outcome.stderr.contains("ld.so"), "{outcome}");
        assert!(!run.trace.report().complete);
    }
}

#[test]
fn a_process_that_is_cut_off_from_the_recorder_is_loud() {
    let scratch = Scratch::new();
    let run = scratch.program("sandbox.c").arg("no-network").traced();
    assert_says(&run.outcome.success().stderr, "a sandbox");
    assert_eq!(run.trace.labels(), [1]);
}
