//! Pipes, terminals, completions and the manual page.

use crate::*;
use std::process::Command;

#[test]
fn a_closed_pipe_ends_a_command_quietly_and_a_full_disk_does_not() {
    let traces = Traces::job();
    let reports =
        ["text", "json", "csv", "markdown", "html"].map(|it| format!("report --format {it}"));
    let exports = ["perfetto", "chrome"].map(|it| format!("export -o - --format {it}"));
    let readers =
        reports.into_iter().chain(exports).chain(["dump".into(), "dump --format jsonl".into()]);
    for line in
        readers.map(|line| line + " 0.gtrace").chain(["man".into(), "completions zsh".into()])
    {
        let mut command = Command::new(GPUTRACE);
        command.args(line.split(' ')).current_dir(traces.0.root());
        let (_, unread) = std::io::pipe().unwrap();
        let ended = command.stdout(unread).output().unwrap();
        assert!(ended.status.success() && ended.stderr.is_empty(), "{line}: {ended:?}");
        let ended = command.stdout(std::fs::File::create("/dev/full").unwrap()).output().unwrap();
        let said = String::from_utf8_lossy(&ended.stderr);
        assert!(ended.status.code() == Some(2) && said.contains("No space"), "{line}: {ended:?}");
    }
}

fn at_terminal(command: Cmd) -> String {
    let spawn =
        [python().into_os_string(), "-c".into(), "import pty, sys; pty.spawn(sys.argv[1:])".into()];
    command.under(spawn).run().success().stdout
}

#[test]
fn only_a_terminal_gets_colour_and_it_gets_no_binary_data() {
    let traces = Traces::job();
    let report = traces.command("report 0.gtrace").env("TERM", "xterm").env("NO_COLOR", "");
    assert!(at_terminal(report.clone()).contains("\x1b[1mCalls"));
    assert!(!report.run().stdout.contains('\x1b'));
    for (name, value) in [("NO_COLOR", "1"), ("TERM", "dumb")] {
        let screen = at_terminal(report.clone().env(name, value));
        assert!(screen.contains("Calls") && !screen.contains('\x1b'), "{screen}");
    }
    let screen = at_terminal(traces.command("export 0.gtrace --format perfetto -o -"));
    assert!(screen.contains("standard output is a terminal"), "{screen}");
}

#[test]
fn bash_completes_commands_and_values() {
    let traces = Traces::of([]);
    let script = traces.run("completions bash").stdout;
    let complete = |words: &str| {
        let ask = "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _gputrace gputrace \"${COMP_WORDS[@]: -1}\" \"${COMP_WORDS[@]: -2:1}\"";
        let script =
            format!("{script}\nCOMP_WORDS=(gputrace {words}); {ask}; echo ${{COMPREPLY[*]}}");
        traces.0.command(tool("bash")).stdin(&script).run().success().stdout
    };
    assert_eq!(complete("rep"), "report\n");
    assert_eq!(complete("export --format p"), "perfetto parquet\n");
    assert_eq!(complete("__"), "\n");
}

#[test]
fn the_manual_page_has_every_command_with_its_options_and_examples() {
    let traces = Traces::of([]);
    let (page, help) = (traces.run("man").stdout, traces.run("--help").stdout);
    let listed = help.split_once("Commands:\n").unwrap().1.split_once("  help ").unwrap().0;
    let commands = listed.lines().filter(|line| !line.starts_with("   "));
    for command in commands.filter_map(|line| line.split_whitespace().next()) {
        assert!(page.contains(&format!(".SH GPUTRACE {}\n", command.to_uppercase())), "{command}");
    }
    assert!(
        page.contains(r"\-\-min\-duration") && page.contains("gputrace dump app.gtrace | less")
    );
}
