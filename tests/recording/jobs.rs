//! Jobs of many ranks: a trace each, read together.

use crate::assert_says;
use crate::support::{Cmd, Scratch, gputrace, tool};
use serde_json::{Value, json};
use std::fs;
use std::path::PathBuf;

fn traces_in(scratch: &Scratch) -> Vec<PathBuf> {
    let files = fs::read_dir(scratch.root()).unwrap().map(|entry| entry.unwrap().path());
    let mut traces: Vec<_> =
        files.filter(|path| path.extension() == Some("gtrace".as_ref())).collect();
    traces.sort();
    traces
}

fn mpirun(command: &Cmd) -> Cmd {
    let options = ["--allow-run-as-root", "--oversubscribe", "-n", "4"];
    let launcher = [tool("mpirun")].into_iter().chain(options.map(PathBuf::from));
    command.under(launcher).env("OMPI_MCA_btl", "self,vader").env("OMPI_MCA_pml", "ob1")
}

fn ranks(scratch: &Scratch) -> Cmd {
    let flags = |part: &str| Cmd::new(tool("mpicc")).arg(part).run().success().stdout;
    let flags = flags("--showme:compile") + &flags("--showme:link") + " -lOpenCL";
    scratch.command(scratch.compile("ranks.c", flags.split_whitespace()))
}

#[test]
fn a_trace_for_each_rank() {
    let scratch = Scratch::new();
    let command = ranks(&scratch).trace_to(scratch.path("%r.%h.%p.gtrace"));
    mpirun(&command.under_gputrace(&[])).run().success();
    let traces = traces_in(&scratch);
    let host = fs::read_to_string("/proc/sys/kernel/hostname").unwrap();
    for (rank, path) in traces.iter().enumerate() {
        assert_says(path.to_str().unwrap(), &format!("/{rank}.{}.", host.trim()));
    }

    let read = |options: [&str; 3]| gputrace(options).args(&traces).run().success().stdout;
    let report: Value = serde_json::from_str(&read(["report", "--format", "json"])).unwrap();
    assert_eq!((&report["complete"], &report["clocks"]["hosts"]), (&json!(true), &json!(1)));
    let turns: Vec<_> = read(["dump", "--format", "jsonl"])
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .filter(|call| call["name"] == crate::support::TICK)
        .map(|call| json!([call["rank"], call["args"]["arg_index"]]))
        .collect();
    assert_eq!(json!(turns), json!([[0, 0], [1, 1], [2, 2], [3, 3]]));
}

#[test]
fn one_trace_for_all_ranks() {
    let scratch = Scratch::new();
    let run = mpirun(&ranks(&scratch)).traced_with(&["--wait"]).success();
    assert_eq!(run.trace.labels(), [0, 1, 2, 3]);
}

#[test]
fn slurm_and_torchrun_name_the_rank() {
    let scratch = Scratch::new();
    let run =
        scratch.command(crate::support::GPUTRACE).args(["run", "true"]).env("SLURM_PROCID", "5");
    run.run().success();
    run.env("RANK", "7").run().success();
    let expected = ["true.rank5.gtrace", "true.rank7.gtrace"].map(|name| scratch.path(name));
    assert_eq!(traces_in(&scratch), expected);
}

#[test]
fn two_recordings_never_share_a_file() {
    let scratch = Scratch::new();
    let command = scratch.program("paced.c").args(["3", "go"]);
    let mut first = command.under_gputrace(&[]).spawn();
    first.hear("go");
    assert_says(&command.traced().outcome.exits(125).stderr, "%r for the rank");
    scratch.release("go");
    first.wait().success();
    assert_eq!(command.trace().labels(), [0, 1, 2]);
}
