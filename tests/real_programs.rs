//! Other people's programs behave the same traced, and their calls are counted as gdb or uftrace
//! counts them, and `check` finds no fault in them. The commands are in `real/programs.json`,
//! which the benchmarks read too.

mod support;

use std::fs;
use std::time::Duration;

use serde_json::{Value, json};
use support::{Cmd, Counts, Scratch, Trace, findings, repo_path, tool};

/// The independent tool whose counts the trace must equal.
enum Witness {
    /// Sees every route to a function, slowly.
    Gdb,
    /// Fast, but sees only calls through the executable's PLT. gdb counts the other functions.
    Uftrace,
}

impl Witness {
    fn count(self, scratch: &Scratch, command: &Cmd) -> Counts {
        let output = scratch.path("witness");
        let output = output.to_str().unwrap();
        match self {
            Self::Gdb => {
                let (gdb, script) = (tool("gdb"), repo_path("tests/real/gdb_count.py"));
                let (gdb, script) = (gdb.to_str().unwrap(), script.to_str().unwrap());
                let launcher = [gdb, "-nx", "-batch", "-x", script, "--args"];
                let run = command.under(launcher).env("COUNTS", output).run();
                let counts = fs::read(output).unwrap_or_else(|_| panic!("no counts from {run}"));
                serde_json::from_slice(&counts).unwrap()
            }
            Self::Uftrace => {
                let uftrace = tool("uftrace");
                let uftrace = uftrace.to_str().unwrap();
                let launcher = [uftrace, "record", "--force", "--no-event", "-d", output];
                command.under(launcher).run().success();
                let report = Cmd::new(uftrace).args(["report", "-f", "call", "-d", output]);
                let report = report.run().success().stdout;
                let mut counts: Counts = report.lines().filter_map(opencl_row).collect();
                let seen = counts.keys().cloned().collect::<Vec<_>>().join(" ");
                fs::remove_dir_all(output).unwrap();
                counts.extend(Self::Gdb.count(scratch, &command.clone().env("SKIP", seen)));
                counts
            }
        }
    }
}

/// Reads a line such as `20002  clFinish`.
fn opencl_row(line: &str) -> Option<(String, u64)> {
    let (count, name) = line.trim().split_once("  ")?;
    let is_opencl = name.strip_prefix("cl")?.starts_with(char::is_uppercase);
    is_opencl.then(|| (name.to_owned(), count.parse().unwrap()))
}

fn command(scratch: &Scratch, name: &str) -> Cmd {
    let programs: Value = serde_json::from_str(include_str!("real/programs.json")).unwrap();
    let argv: Vec<String> = serde_json::from_value(programs[name]["command"].clone()).unwrap();
    let command = scratch
        .command(tool(&argv[0]))
        .args(&argv[1..])
        .current_dir(repo_path("tests/real"))
        // Otherwise the device's size follows the machine's memory, which can change between runs.
        .env("POCL_MEMORY_LIMIT", "1")
        .timeout(Duration::from_secs(300));
    let env = programs[name]["env"].as_object().into_iter().flatten();
    env.fold(command, |command, (name, value)| command.env(name, value.as_str().unwrap()))
}

/// Drops the digits from lines that report a measurement.
fn mask_timings(output: &str) -> Vec<String> {
    let mask = |line: &str| match ["latency", "frequency"].iter().any(|word| line.contains(word)) {
        true => line.replace(|c: char| c.is_ascii_digit(), ""),
        false => line.to_owned(),
    };
    output.lines().map(mask).collect()
}

/// `typical` is a function the program must call, so that two empty counts cannot agree.
fn compare(scratch: &Scratch, command: Cmd, witness: Witness, typical: &str) -> Trace {
    // First, because it also fills PoCL's kernel cache, and compiling prints warnings.
    let expected = witness.count(scratch, &command);
    assert!(expected.contains_key(typical), "{typical} was never called: {expected:#?}");

    let plain = command.run().success();
    let traced = command.traced().success();
    assert_eq!(mask_timings(&traced.outcome.stdout), mask_timings(&plain.stdout));
    assert!(traced.outcome.stderr.starts_with(&plain.stderr), "{}\n{plain}", traced.outcome);
    assert_eq!(traced.trace.counts(), expected, "gputrace is on the left");
    let checked = findings::check(traced.trace.path(), &[]);
    assert!(checked.errors_and_warnings().is_empty(), "false alarms: {checked:#?}");
    traced.trace
}

#[test]
fn clinfo() {
    let scratch = Scratch::new();
    let trace = compare(&scratch, command(&scratch, "clinfo"), Witness::Gdb, "clGetDeviceInfo");
    let names = trace.calls_to("clGetPlatformInfo");
    assert!(names.iter().any(|call| call.args["param_value"] == "Portable Computing Language"));
}

#[test]
fn clpeak() {
    let scratch = Scratch::new();
    compare(&scratch, command(&scratch, "clpeak"), Witness::Uftrace, "clEnqueueNDRangeKernel");
}

#[test]
fn clblast() {
    let scratch = Scratch::new();
    compare(&scratch, command(&scratch, "clblast"), Witness::Gdb, "clEnqueueNDRangeKernel");
}

#[test]
fn pyopencl() {
    let scratch = Scratch::new();
    let trace = compare(&scratch, command(&scratch, "pyopencl"), Witness::Gdb, "clSetKernelArg");
    let empty_buffer = trace.calls_to("clCreateBuffer").pop().unwrap();
    assert_eq!(empty_buffer.args["size"], 0);
    assert_eq!(empty_buffer.args["errcode_ret"], "CL_INVALID_BUFFER_SIZE");
}

#[test]
fn opencv() {
    let scratch = Scratch::new();
    // OpenCV releases objects in event callbacks. On PoCL's threads those would race with the exit.
    let command = command(&scratch, "opencv").env("POCL_DEVICES", "basic");
    compare(&scratch, command, Witness::Gdb, "clEnqueueNDRangeKernel");
}

#[test]
fn ffmpeg() {
    let scratch = Scratch::new();
    let trace = compare(&scratch, command(&scratch, "ffmpeg"), Witness::Gdb, "clEnqueueMapImage");
    let luma = &trace.calls_to("clEnqueueMapImage")[0];
    assert_eq!(luma.args["map_flags"], "CL_MAP_READ");
    assert_eq!(luma.args["origin"], json!([0, 0, 0]));
    assert_eq!(luma.args["region"], json!([64, 64, 1]));
    assert_eq!(trace.calls_to("clEnqueueUnmapMemObject")[0].args["mapped_ptr"], luma.result);
}
