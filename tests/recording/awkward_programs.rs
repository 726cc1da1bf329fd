//! Programs that call from unusual places, or with unusual arguments, are unharmed and counted.

use crate::assert_says;
use crate::support::{Scratch, TICK, counts, tool};
use std::collections::BTreeSet;

#[test]
fn thousands_of_short_threads_share_a_few_rings() {
    let scratch = Scratch::new();
    let run = scratch.program("threads.c").args(["750", "4", "2"]).traced().success();
    let calls = run.trace.calls();
    assert_eq!(calls.len(), 6000);
    let threads: BTreeSet<_> = calls.iter().map(|call| call.tid).collect();
    assert_eq!(threads.len(), 3000);
    let (rings, control_pages) = (4, 1);
    assert_eq!(run.outcome.stdout.matches("memfd:gputrace").count(), rings + control_pages);
}

#[test]
fn small_stacks() {
    let scratch = Scratch::new();
    let program = scratch.compile("small_stack.c", ["-lOpenCL", "-Wl,-z,now"]);
    let driver = scratch.compile("entries_library.c", ["-shared", "-Wl,-soname,libcuda.so.1"]);
    let command = scratch.command(program).arg(driver);
    command.run().success();
    let report = command.traced().success().trace.report();
    assert_eq!((report.count(TICK), report.count("cuStreamQuery")), (1, 1));
}

#[test]
fn constructors_and_destructors() {
    let scratch = Scratch::new();
    let library = scratch.compile("early_library.c", ["-shared", "-fPIC", "-lOpenCL"]);
    let flags = ["-Wl,--no-as-needed", library.to_str().unwrap(), "-lOpenCL"];
    let run = scratch.command(scratch.compile("lifetime.cpp", flags)).traced();
    assert_eq!(run.success().trace.labels(), [1, 2, 3, 4, 5, 6, 7, 8, 9]);
}

#[test]
fn signal_handlers_that_interrupt_hooks() {
    let scratch = Scratch::new();
    let storm = scratch.program("signal_storm.c");
    for stack in ["same", "alternate"] {
        let run = storm.clone().arg(stack).traced().success();
        let made = run.outcome.stdout.parse().unwrap();
        assert_eq!(run.trace.counts(), counts([(TICK, made), ("clFlush", 2000)]), "{stack}");
        assert!(!run.outcome.stderr.contains("never returned"), "{}", run.outcome);
    }
}

#[test]
fn signal_handlers_that_jump_out_of_hooks() {
    let scratch = Scratch::new();
    let run = scratch.program("signal_jumps.c").traced().success();
    let (finished, report) = (run.outcome.stdout.parse::<u64>().unwrap(), run.trace.report());
    // Each of the 500 jumps may have cut one call short.
    assert!((finished..=finished + 500).contains(&report.count(TICK)), "{finished}: {report:?}");
    assert_eq!(report.count("clFlush"), 100);
}

#[test]
fn calls_nested_too_deeply_are_counted_as_lost() {
    let scratch = Scratch::new();
    let run = scratch.program("nests.c").traced();
    run.outcome.success();
    let (report, most) = (run.trace.report(), gputrace_ring::record::MAX_DEPTH as u64);
    assert_eq!((report.count("clFinish"), report.lost), (most, 100 - most));
    assert_eq!(run.trace.only_call(TICK).depth, 0);
}

#[test]
fn opencl_callbacks() {
    let scratch = Scratch::new();
    let trace = scratch.program("callbacks.c").traced().success().trace;
    assert_eq!(trace.labels(), [1, 2]);
    let calls = trace.calls_to(TICK);
    assert_eq!((calls[0].depth, calls[0].tid), (1, calls[0].pid));
    assert_ne!(calls[1].tid, calls[1].pid);
}

#[test]
fn exceptions_cancellation_and_longjmp() {
    let scratch = Scratch::new();
    let unwinds = scratch.program("unwinds.cpp");
    for how in ["throw", "cancel", "longjmp"] {
        let trace = unwinds.clone().arg(how).traced().success().trace;
        assert_eq!(trace.labels(), [1, 2, 3], "{how}");
        let dump = trace.read("dump", &[]);
        assert_eq!(dump.matches("(unwound)").count(), 1, "{how}: {dump}");
        assert_eq!(trace.calls().last().unwrap().depth, 0, "{how}");
    }
}

#[test]
fn wild_pointers_and_absurd_lengths() {
    let scratch = Scratch::new();
    let trace = scratch.program("wild_pointers.c").traced().success().trace;
    let expected = counts([
        (TICK, 13),
        ("clGetDeviceInfo", 6),
        ("clEnqueueMarkerWithWaitList", 6),
        ("clCreateKernel", 6),
        ("clCreateCommandQueueWithProperties", 6),
        ("clEnqueueMapImage", 6),
    ]);
    assert_eq!(trace.counts(), expected);
    assert_eq!(trace.calls_to("clCreateKernel")[1].args["kernel_name"], "0x1");
}

#[test]
fn errno_is_the_programs() {
    let scratch = Scratch::new();
    let run = scratch.program("keeps_errno.c").traced().success();
    assert_eq!(run.trace.counts(), counts([(TICK, 300_001), ("clFinish", 1)]));
}

#[test]
fn address_sanitizer() {
    let scratch = Scratch::new();
    for runtime in ["-shared-libgcc", "-static-libasan"] {
        let program = scratch.compile("forks.c", ["-fsanitize=address", runtime, "-lOpenCL"]);
        // Some kernels randomise more bits of an address than the sanitizer allows for.
        let command = scratch.command(program).arg("fork").under(["setarch", "-R"]);
        assert_eq!(command.traced().success().trace.labels(), [1, 2, 3]);
    }
}

#[test]
fn under_gdb() {
    let scratch = Scratch::new();
    let gdb = tool("gdb");
    let steps = ["break end", "run", "backtrace", "continue"].map(|step| ["-ex", step]);
    let launcher = [&[gdb.to_str().unwrap(), "-nx", "-batch"], steps.as_flattened(), &["--args"]];
    let command = scratch.program("ends.c").arg("exit").under(launcher.concat());
    let run = command.traced().success();
    assert_eq!(run.trace.counts(), counts([(TICK, 1000), ("clFinish", 1)]));
    // The backtrace leads through the hook.
    assert_says(run.outcome.stdout.split_once("gputrace_thunk").unwrap().1, "main (");
}

#[test]
fn a_program_that_scribbles_on_its_rings() {
    let scratch = Scratch::new();
    let scribbles = scratch.program("scribbles.c");
    for seed in 1..=5 {
        let run = scribbles.clone().arg(seed.to_string()).traced();
        assert_says(&run.outcome.success().stderr, "overwrote its rings");
        let report = run.trace.report();
        assert!(!report.complete);
        assert_eq!(report.count("clFlush"), 1);
    }
}
