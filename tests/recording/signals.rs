//! Signals, standard input and job control work as they do untraced.

use crate::support::{Scratch, repo_path, signal, tool};
use libc::{SIGHUP, SIGINT, SIGTERM, SIGUSR2};

#[test]
fn a_signal_reaches_the_program_once() {
    let scratch = Scratch::new();
    let program = scratch.program("counts_signals.c");
    for number in [SIGINT, SIGTERM, SIGHUP] {
        for to_group in [false, true] {
            let command = program.clone().arg(number.to_string());
            let mut running = command.under_gputrace(&[]).spawn();
            running.hear("ready");
            signal(if to_group { -running.pid() } else { running.pid() }, number);
            running.hear("caught");
            // It takes the same way as a second copy would, and arrives after it.
            signal(running.pid(), SIGUSR2);
            running.wait().success();
            assert_eq!(command.trace().labels(), [1], "{number}, to the group: {to_group}");
        }
    }
}

#[test]
fn ignored_and_blocked_signals_are_inherited() {
    let scratch = Scratch::new();
    let status = scratch.command("grep").args(["^Sig[IB]", "/proc/self/status"]);
    for setting in ["--default-signal", "--ignore-signal=HUP,PIPE,CHLD", "--block-signal=TERM,CHLD"]
    {
        let [plain, traced] = [status.clone(), status.under_gputrace(&[])]
            .map(|command| command.under(["env", setting]).run().success().stdout);
        assert_eq!(traced, plain, "{setting}");
    }
}

#[test]
fn standard_input() {
    let scratch = Scratch::new();
    let run = scratch.program("echoes.c").stdin("4 5 6").traced();
    assert_eq!(run.success().trace.labels(), [4, 5, 6]);
}

#[test]
fn suspend_resume_and_interrupt_at_a_terminal() {
    let scratch = Scratch::new();
    let command = scratch.program("echoes.c");
    let typist = [tool("/usr/bin/python3"), repo_path("tests/programs/terminal.py")];
    command.under_gputrace(&[]).under(typist).run().success();
    assert_eq!(command.trace().labels(), [1, 2]);
}
