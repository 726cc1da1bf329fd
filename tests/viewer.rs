//! `view` and `run --live` in a real terminal, which tmux provides.

mod support;

use gputrace_script::{Script, json};
use std::fs;
use support::{Cmd, GPUTRACE, Scratch, gputrace, repo_path, signal, tool, wait_until};

/// Says what it saw of its terminal after the command, and stays.
const SHELL: &str = r#"before=$(stty -g); "$@"; status=$?
[ "$(stty -g)" = "$before" ] && echo "modes restored, status $status" || echo "modes spoilt"; sleep 600"#;

struct Tmux<'s>(&'s Scratch);

impl<'s> Tmux<'s> {
    fn running(scratch: &'s Scratch, command: &[&str]) -> Tmux<'s> {
        let tmux = Tmux(scratch);
        let shell = ["sh", "-c", &format!("trap : INT; {SHELL}"), "sh"];
        tmux.say(&[&["new-session", "-d", "-x80", "-y24"], &shell[..], command].concat());
        tmux
    }

    fn viewing(scratch: &'s Scratch, trace: &[u8]) -> Tmux<'s> {
        fs::write(scratch.path("app.gtrace"), trace).unwrap();
        Tmux::running(scratch, &[GPUTRACE, "view", "app.gtrace"])
    }

    fn command(&self) -> Cmd {
        let own_server = self.0.command(tool("tmux")).args(["-u", "-f", "/dev/null", "-S", "tmux"]);
        own_server.env("LC_ALL", "C.UTF-8")
    }

    fn say(&self, words: &[&str]) -> String {
        self.command().args(words).run().success().stdout
    }

    fn press(&self, keys: &[&str]) -> &Self {
        self.say(&[&["send-keys"], keys].concat());
        self
    }

    fn screen(&self) -> String {
        self.say(&["capture-pane", "-p", "-S-"])
    }

    #[track_caller]
    fn shows(&self, words: &str) -> &Self {
        wait_until(&format!("{words:?} was shown"), || self.screen().contains(words).then_some(()));
        self
    }

    fn pid(&self) -> i32 {
        let shell = self.say(&["display", "-p", "#{pane_pid}"]);
        let children = fs::read_to_string(format!("/proc/{0}/task/{0}/children", shell.trim()));
        children.unwrap().trim().parse().unwrap()
    }

    #[track_caller]
    fn is_restored(&self, status: i32) -> &Self {
        self.shows(&format!("modes restored, status {status}\n"));
        let flags = "#{alternate_on} #{mouse_any_flag} #{cursor_flag} #{wrap_flag}";
        assert_eq!(self.say(&["display", "-p", flags]), "0 0 1 1\n");
        self
    }
}

impl Drop for Tmux<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.command().args(["capture-pane", "-p"]).run().stdout);
        }
        self.command().arg("kill-server").run();
    }
}

fn processes(count: u32) -> Script {
    let mut script = Script::new();
    script.chunk_spans = 10;
    for pid in 1000..1000 + count {
        script.process(pid);
        for device in 0..30 {
            script.call("cudaSetDevice", json!({"device": device})).took(pid.into());
        }
    }
    script
}

#[test]
fn keys_mouse_and_resizing_work_on_a_trace_of_many_processes() {
    let scratch = Scratch::new();
    let tmux = Tmux::viewing(&scratch, &processes(300).bytes());
    tmux.shows("9,000 calls").shows("301 processes").shows("the trace is complete");
    tmux.press(&["Tab"]).shows("pid 1000 app").press(&["NPage", "NPage"]).shows("pid 1024 app");
    tmux.press(&["s"]).shows("pid 1299, thread 1299").press(&["t"]).shows("pid 1299 app");
    // A click on the third tab.
    tmux.press(&["-l", "\x1b[<0;28;1M\x1b[<0;28;1m"]).shows("how many took how long");
    tmux.say(&["resize-window", "-x20", "-y5"]);
    tmux.shows("Needs 40x10").say(&["resize-window", "-x150", "-y50"]);
    tmux.shows(&"─".repeat(100))
        .press(&["?"])
        .shows("Everywhere")
        .press(&["q", "q"])
        .is_restored(0);
}

#[test]
fn an_empty_trace_says_why_on_every_screen() {
    let scratch = Scratch::new();
    scratch.command("true").trace_to(scratch.path("app.gtrace")).traced().success();
    let tmux = Tmux::running(&scratch, &[GPUTRACE, "view", "app.gtrace"]);
    tmux.shows("No GPU calls were recorded: the program loaded no CUDA");
    tmux.press(&["2"]).shows("nothing to draw").press(&["3"]).shows("The trace has none");
    tmux.press(&["4"]).shows("There are no calls").press(&["5"]).shows("No rule found");
    tmux.press(&["i"]).shows("record with `gputrace run --device`");
    tmux.press(&["C-c"]).is_restored(0);
}

#[test]
fn a_cut_off_trace_shows_what_is_left_and_says_so() {
    let (scratch, whole) = (Scratch::new(), processes(40).bytes());
    let tmux = Tmux::viewing(&scratch, &whole[..whole.len() - 500]);
    tmux.shows("the trace is incomplete").shows("its end is missing");
    tmux.press(&["4", "G"]).shows("cudaSetDevice device=").press(&["q"]).is_restored(0);
}

#[test]
fn a_real_pytorch_trace_answers_the_first_questions_with_a_key_each() {
    let (scratch, trace) =
        (Scratch::new(), repo_path("tests/fixtures/frameworks/torch-graph.gtrace"));
    let tmux = Tmux::viewing(&scratch, &fs::read(trace).unwrap());
    tmux.shows("CUDA runtime 13").shows("Top kernels").press(&["s"]).shows("result  ");
    tmux.press(&["i"]).shows("Idle gap 1 of 5: 128 ms");
}

#[test]
fn signals_restore_the_terminal() {
    for number in [libc::SIGTERM, libc::SIGINT, libc::SIGHUP] {
        let scratch = Scratch::new();
        let tmux = Tmux::viewing(&scratch, &processes(1).bytes());
        signal(tmux.shows("Start here").pid(), number);
        tmux.is_restored(128 + number);
    }
}

#[test]
fn suspending_gives_the_terminal_back_until_it_is_continued() {
    let scratch = Scratch::new();
    let tmux = Tmux::viewing(&scratch, &processes(1).bytes());
    let pid = tmux.shows("Start here").pid();
    signal(pid, libc::SIGTSTP);
    let state = || fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    wait_until("it stopped", || state().contains(") T ").then_some(()));
    wait_until("the screen was left", || (!tmux.screen().contains("Start here")).then_some(()));
    signal(pid, libc::SIGCONT);
    tmux.shows("Start here").press(&["q"]).is_restored(0);
}

#[test]
#[ignore = "run inside a terminal by the next test"]
fn panics_on_another_thread_with_the_terminal_taken() {
    let mut terminal = gputrace_tui::Terminal::open().unwrap();
    terminal.enter().unwrap();
    let _ = std::thread::spawn(|| panic!("planted")).join();
    // Without destructors, so that only the panic can have restored anything.
    std::process::exit(7);
}

#[test]
fn a_panic_restores_the_terminal_and_can_be_read() {
    let (scratch, tests) = (Scratch::new(), std::env::current_exe().unwrap());
    let command = [tests.to_str().unwrap(), "--ignored", "--nocapture", "panics_on_another"];
    Tmux::running(&scratch, &command).is_restored(7).shows("planted");
}

#[test]
fn without_a_terminal_it_says_what_to_use() {
    let scratch = Scratch::new();
    fs::write(scratch.path("app.gtrace"), processes(1).bytes()).unwrap();
    let view = gputrace(["view"]).arg(scratch.path("app.gtrace")).run().exits(2);
    assert!(view.stdout.is_empty() && view.stderr.contains("`gputrace report`"), "{view}");
    let live = scratch.command("touch").arg("ran").under_gputrace(&["--live"]).run().exits(125);
    assert!(live.stderr.contains("needs a terminal") && !scratch.path("ran").exists(), "{live}");
    assert!(gputrace(["view", "absent"]).run().exits(2).stderr.contains("cannot read absent"));
}

#[test]
fn view_follows_a_trace_until_it_is_complete() {
    let scratch = Scratch::new();
    let program = scratch.program("paced.c").args(["100", "first", "50", "second"]);
    let mut recording = program.under_gputrace(&[]).spawn();
    recording.wait_for_stdout("first");
    let trace = program.trace().path().to_owned();
    wait_until("it was begun", || (fs::metadata(&trace).ok()?.len() > 1000).then_some(()));
    let tmux = Tmux::running(&scratch, &[GPUTRACE, "view", trace.to_str().unwrap()]);
    tmux.shows("100 calls").shows("still recording").press(&["4"]).shows("arg_index  99");
    scratch.release("first");
    tmux.shows("arg_index  149");
    scratch.release("second");
    tmux.press(&["1"]).shows("150 calls").shows("the trace is complete");
    recording.wait().success();
}

fn live<'s>(scratch: &'s Scratch, script: &str) -> Tmux<'s> {
    let paced = scratch.compile("paced.c", ["-lOpenCL"]);
    let command = [GPUTRACE, "run", "--live", "sh", "-c", script, paced.to_str().unwrap()];
    Tmux::running(scratch, &command)
}

#[test]
fn live_keeps_the_programs_output_off_the_screen_and_prints_it_afterwards() {
    let scratch = Scratch::new();
    let script = "seq 300; echo oops >&2; read line; $0 20 waiting 5; exit 3";
    let tmux = live(&scratch, script);
    assert!(!tmux.shows("20 calls").screen().lines().any(|line| line == "oops"));
    tmux.press(&["6"]).shows(" 300\n oops\n").shows(" waiting\n");
    scratch.release("waiting");
    tmux.press(&["1"]).shows("25 calls").shows("exit status 3").press(&["q"]).is_restored(3);
    let all: String = (1..=300).map(|number| format!("{number}\n")).collect();
    tmux.shows(&format!("{all}oops\n")).shows(" waiting\ngputrace: 25 calls");
}

#[test]
fn leaving_live_lets_the_program_go_on_in_plain_view() {
    let scratch = Scratch::new();
    let tmux = live(&scratch, "$0 1 before 1 after");
    tmux.shows("Overview").press(&["q"]).shows("before\n");
    scratch.release("before");
    tmux.shows("after\n").press(&["C-c"]).is_restored(130).shows("gputrace: 2 calls");
}

#[test]
fn ctrl_c_or_a_signal_ends_a_live_program_and_its_viewer() {
    for number in [libc::SIGINT, libc::SIGTERM] {
        let scratch = Scratch::new();
        let tmux = live(&scratch, "exec $0 4 waiting");
        match tmux.shows("4 calls") {
            tmux if number == libc::SIGINT => _ = tmux.press(&["C-c"]),
            tmux => signal(tmux.pid(), number),
        }
        tmux.is_restored(128 + number).shows("waiting\ngputrace: 4 calls");
    }
}
