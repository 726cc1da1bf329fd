//! What `run`, `doctor` and `lib` say and do when things are not as they should be.

use crate::assert_says;
use crate::support::{GPUTRACE, Scratch, Trace, gputrace};
use std::fs;
use std::os::unix::process::ExitStatusExt;

#[test]
fn no_gpu_calls_and_why() {
    let scratch = Scratch::new();
    let stderr = scratch.command("true").traced().success().outcome.stderr;
    assert_says(&stderr, "no GPU calls were recorded");
    assert_says(&stderr, "loaded no CUDA, NPP or OpenCL library");
    let ticks = scratch.program("ticks.c");
    assert_says(&ticks.traced().outcome.stderr, "loaded OpenCL but called nothing");
    let filtered = ticks.arg("1").traced_with(&["--include", "clFinish"]);
    assert_says(&filtered.outcome.stderr, "none passed the filter");
}

#[test]
fn a_failed_start_exits_as_a_shell_would_and_leaves_files_alone() {
    let scratch = Scratch::new();
    fs::write(scratch.path("data"), "not a program").unwrap();
    for (program, status) in [("no-such-command", 127), ("./data", 126), ("/", 126)] {
        let command = scratch.command(program);
        assert_says(&command.traced().outcome.exits(status).stderr, program);
        assert!(!command.trace().path().exists());
        fs::write(command.trace().path(), "yesterday's").unwrap();
        command.traced().outcome.exits(status);
        assert_eq!(fs::read(command.trace().path()).unwrap(), b"yesterday's");
    }
    assert_says(&gputrace(["run"]).run().exits(2).stderr, "<CMD>");
}

#[test]
fn a_bad_output_stops_the_run_before_it_starts() {
    let scratch = Scratch::new();
    fs::write(scratch.path("script.py"), "print()").unwrap();
    let unwritable = [("missing/t.gtrace", "with -o"), (".", "with -o"), ("%x", "%h")];
    for (output, remedy) in
        unwritable.into_iter().chain([("script.py", "not a trace"), ("-", "a file")])
    {
        let run = scratch.command("echo").trace_to(output).traced();
        let outcome = run.outcome.exits(125);
        assert_says(&outcome.stderr, remedy);
        assert_eq!(outcome.stdout, "");
    }
}

#[test]
fn the_default_name_never_overwrites() {
    let scratch = Scratch::new();
    scratch.compile_as("app", "ticks.c", ["-lOpenCL"]);
    for label in ["1", "2", "3"] {
        scratch.command(GPUTRACE).args(["run", "./app", label]).run().success();
    }
    let labels = ["app.gtrace", "app.2.gtrace", "app.3.gtrace"]
        .map(|name| Trace::new(scratch.path(name)).labels());
    assert_eq!(labels, [[1], [2], [3]]);
}

#[test]
fn a_named_output_is_replaced_whole() {
    let scratch = Scratch::new();
    let command = scratch.program("ticks.c").arg("1");
    fs::write(command.trace().path(), vec![b'x'; 100_000]).unwrap();
    assert_eq!(command.traced().success().trace.labels(), [1]);
}

#[test]
fn static_and_32_bit_programs_run_and_are_explained() {
    let scratch = Scratch::new();
    for (flag, reason) in
        [("-static", "statically"), ("-static-pie", "statically"), ("-m32", "32-bit")]
    {
        let run = scratch.command(scratch.compile("no_gpu.c", [flag])).traced();
        let outcome = run.outcome.exits(3);
        assert_eq!(outcome.stdout, "hello\n");
        assert_says(&outcome.stderr, reason);
        assert!(!outcome.stderr.contains("ld.so"), "{outcome}");
    }
}

#[test]
fn exit_statuses_and_signals_pass_through() {
    let scratch = Scratch::new();
    let status =
        |script: String| scratch.command("sh").args(["-c", &script]).traced().outcome.status;
    for code in [0, 1, 125, 255] {
        assert_eq!(status(format!("exit {code}")).code(), Some(code));
    }
    for number in [libc::SIGTERM, libc::SIGPIPE, libc::SIGRTMIN() + 3] {
        assert_eq!(status(format!("kill -{number} $$")).signal(), Some(number));
    }
}

#[test]
fn the_commands_own_options_and_output_are_left_alone() {
    let scratch = Scratch::new();
    let words = ["run", "--quiet", "printf", "[%s]", "-o", "--help", "--", "a b", ""];
    let outcome = scratch.command(GPUTRACE).args(words).run().success();
    assert_eq!((&*outcome.stdout, &*outcome.stderr), ("[-o][--help][--][a b][]", ""));
}

#[test]
fn doctor_finds_pocl() {
    let scratch = Scratch::new();
    let stdout = scratch.command(GPUTRACE).arg("doctor").run().success().stdout;
    assert_says(&stdout, "works");
    assert_says(&stdout, "Portable Computing Language");
    assert_says(&stdout, gputrace(["lib"]).run().success().stdout.trim());
}

#[test]
fn a_system_that_forbids_patching() {
    let scratch = Scratch::new();
    let sandbox = scratch.compile("sandbox.c", ["-lOpenCL"]);
    let sandbox = [sandbox.to_str().unwrap(), "no-patching"];
    let ticks = scratch.program("ticks.c").arg("1");
    let run = ticks.under_gputrace(&[]).under(sandbox).run().success();
    assert_says(&run.stderr, "forbids patching");
    assert_eq!(ticks.trace().report().total_calls, 0);
    let doctor = scratch.command(GPUTRACE).arg("doctor").under(sandbox).run();
    assert_says(&doctor.exits(1).stdout, "forbids patching");
}
