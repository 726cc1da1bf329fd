//! Kills the program, the launcher or the recorder at seeded random moments.
//!
//!     STRESS_ROUNDS=1000 STRESS_SEED=1 cargo test --test stress -- --nocapture

mod support;

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::time::Duration;
use std::{env, fs, thread};

use support::{Report, Scratch, TICK, signal, wait_until};

/// What each thread of `busy.c` calls.
const FUNCTIONS: [&str; 3] = [TICK, "clFlush", "clRetainEvent"];
const LATEST_KILL_US: u64 = 40_000;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Victim {
    Program,
    Launcher,
    Recorder,
}

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().expect("a number"))
}

fn returned_calls(report: &Report, name: &str) -> u64 {
    let rows = report.json["calls"].as_array().unwrap();
    let row = rows.iter().find(|row| row["name"] == name);
    row.map_or(0, |row| report.count(name) - row["unfinished"].as_u64().unwrap())
}

/// Returns the number of calls in the trace.
fn round(program: &Path, victim: Victim, moment: Duration) -> u64 {
    let scratch = Scratch::new();
    fs::write(scratch.path("progress"), [0; 24]).unwrap();
    let command = scratch.command(program);
    let mut running = command.under_gputrace(&["--quiet"]).spawn();
    let (pid, recorder) = (running.hear("ready"), command.trace().recorder_pid());
    thread::sleep(moment);
    let target = match victim {
        Victim::Program => pid,
        Victim::Launcher => running.pid(),
        Victim::Recorder => recorder,
    };
    signal(target, libc::SIGKILL);
    scratch.release("stop");
    if victim != Victim::Program {
        wait_until("the program is done", || running.stdout().contains(" done\n").then_some(()));
    }
    let outcome = running.wait();
    match victim {
        Victim::Recorder => assert!(outcome.status.success(), "{outcome}"),
        _ => assert_eq!(outcome.status.signal(), Some(libc::SIGKILL), "{outcome}"),
    }

    let report = command.trace().finished().report();
    assert_eq!(report.complete, victim != Victim::Recorder, "{}", report.json);
    let progress = fs::read(scratch.path("progress")).unwrap();
    for (name, finished) in FUNCTIONS.into_iter().zip(progress.as_chunks().0) {
        let finished = u64::from_le_bytes(*finished);
        let expected = match victim {
            // A thread may die between a call's return and counting it.
            Victim::Program => finished..=finished + 1,
            Victim::Launcher => finished..=finished,
            Victim::Recorder => 0..=finished,
        };
        let recorded = returned_calls(&report, name);
        assert!(expected.contains(&recorded), "{name}: {recorded} is not in {expected:?}");
    }
    report.total_calls
}

#[test]
fn kills_at_random_moments() {
    let (rounds, seed) = (setting("STRESS_ROUNDS", 12), setting("STRESS_SEED", 1));
    let scratch = Scratch::new();
    let program = scratch.compile("busy.c", ["-lOpenCL"]);
    let mut random = fastrand::Rng::with_seed(seed);
    let victims = [Victim::Program, Victim::Recorder, Victim::Program, Victim::Launcher];
    let mut calls = 0;
    for (number, victim) in (1..=rounds).zip(victims.into_iter().cycle()) {
        let moment = Duration::from_micros(random.u64(..LATEST_KILL_US));
        println!("round {number}: {victim:?} after {moment:?}");
        calls += round(&program, victim, moment);
    }
    println!("{rounds} kills with seed {seed}: every trace opened, with {calls} calls in all");
}
