//! Machines and accounts that are less generous than a developer's.

use crate::assert_says;
use crate::support::{Cmd, GPUTRACE, Scratch, TICK, counts, gputrace, tool};
use gputrace_ring::Session;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

/// `gputrace run` as a user who is not root, and whose home cannot be written.
fn as_ordinary_user(scratch: &Scratch, command: &Cmd) -> Cmd {
    let (copy, home) = (scratch.path("gputrace"), scratch.path("home"));
    // By another process: a file that this one has open for writing may not be executable yet.
    Cmd::new("cp").arg(GPUTRACE).arg(&copy).run().success();
    fs::create_dir(&home).unwrap();
    set_mode(&home, 0o555);
    set_mode(scratch.root(), 0o1777);
    let trace = command.trace();
    let run = command
        .under([&copy, Path::new("run"), Path::new("-o"), trace.path()])
        .env("HOME", home)
        .env("XDG_CACHE_HOME", "")
        .env("XDG_RUNTIME_DIR", "")
        .env("TMPDIR", scratch.root());
    match scratch.root().metadata().unwrap().uid() {
        0 => run.under(["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]),
        _ => run,
    }
}

#[test]
fn an_ordinary_user_with_a_read_only_home() {
    let scratch = Scratch::new();
    let command = scratch.program("forks.c").arg("fork");
    as_ordinary_user(&scratch, &command).run().success();
    assert_eq!(command.trace().labels(), [1, 2, 3]);
}

#[test]
fn a_setuid_program_runs_and_is_explained() {
    let scratch = Scratch::new();
    let command = scratch.command(tool("mount")).arg("--version");
    let outcome = as_ordinary_user(&scratch, &command).run().success();
    assert_says(&outcome.stdout, "util-linux");
    assert_says(&outcome.stderr, "is setuid");
}

#[test]
fn a_setuid_child_makes_the_trace_incomplete() {
    let scratch = Scratch::new();
    let command = scratch.command("env").arg(tool("mount")).arg("--version");
    let outcome = as_ordinary_user(&scratch, &command).run().success();
    assert_says(&outcome.stderr, "not traced");
}

#[test]
fn a_noexec_home() {
    let scratch = Scratch::new();
    let command = scratch.program("ticks.c").arg("1");
    let run = command.under_gputrace(&[]).env("XDG_CACHE_HOME", "");
    // Where users may not mount, a container's /dev/shm or systemd's /run/lock is noexec already.
    let mounts = fs::read_to_string("/proc/mounts").unwrap();
    let existing = mounts.lines().find_map(|line| {
        let folder = line.split(' ').nth(1).filter(|_| line.contains("noexec"))?;
        ["/dev/shm", "/run/lock"].contains(&folder).then(|| tempfile::tempdir_in(folder).ok())?
    });
    let run = match &existing {
        Some(home) => run.env("HOME", home.path()),
        None => {
            let mount = "mkdir \"$HOME\" && mount -t tmpfs -o noexec none \"$HOME\" && exec \"$@\"";
            run.env("HOME", scratch.path("home"))
                .under(["unshare", "-Urm", "sh", "-c", mount, "sh"])
        }
    };
    run.run().success();
    assert_eq!(command.trace().labels(), [1]);
}

#[test]
fn a_cache_that_others_can_write_or_that_ld_preload_cannot_name_is_passed_over() {
    let scratch = Scratch::new();
    fs::create_dir_all(scratch.path("open/gputrace")).unwrap();
    set_mode(&scratch.path("open/gputrace"), 0o777);
    for cache in ["open", "with space"] {
        let lib = gputrace(["lib"]).env("XDG_CACHE_HOME", scratch.path(cache));
        let path = lib.env("XDG_RUNTIME_DIR", scratch.path("run")).run().success().stdout;
        assert!(Path::new(&path).starts_with(scratch.path("run")), "{path}");
    }
}

#[test]
fn rings_have_no_name_and_take_no_room_in_dev_shm() {
    let scratch = Scratch::new();
    // Their rings come to more than a container's 64 MB.
    let run = scratch.program("threads.c").args(["1", "80", "15000"]).traced().success();
    assert_eq!(run.trace.counts(), counts([(TICK, 80 * 15_000)]));
    let shared: Vec<_> =
        run.outcome.stdout.lines().filter(|line| line.contains(" rw-s ")).collect();
    assert_eq!(shared.len(), 81);
    assert!(shared.iter().all(|line| line.ends_with("/memfd:gputrace (deleted)")), "{shared:#?}");
}

#[test]
fn knowing_the_recorders_address_is_not_enough_to_write_to_a_trace() {
    let scratch = Scratch::new();
    let script = "echo $LD_PRELOAD $GPUTRACE_SESSION; exec $0 1 go";
    let command = scratch.program("paced.c").under(["sh", "-c", script]);
    let mut running = command.under_gputrace(&[]).spawn();
    let output = running.wait_for_stdout(" go\n");
    let words: Vec<_> = output.split_whitespace().collect();
    let invited = Session::decode(words[1].as_bytes()).unwrap();
    let stranger = Session { token: [0; 16], ..invited.clone() };
    let ticks = scratch.program("ticks.c").env("LD_PRELOAD", words[0]);
    for (label, session) in [("1", stranger), ("2", invited)] {
        ticks.clone().arg(label).env(Session::VARIABLE, session.encode()).run().success();
    }
    scratch.release("go");
    running.wait().success();
    assert_eq!(command.trace().labels(), [0, 2]);
}

#[test]
fn both_clocks_measure_a_call() {
    let scratch = Scratch::new();
    let command = scratch.program("paced.c").args(["2", "slow"]);
    let runs = ["counter", "monotonic"].map(|clock| {
        let command = command.clone().trace_to(scratch.path(clock));
        (
            command.trace(),
            std::time::Instant::now(),
            command.under_gputrace(&["--clock", clock]).spawn(),
        )
    });
    for (trace, began, running) in runs {
        running.wait().success();
        let measured = trace.only_call("clFinish").duration_ns.unwrap() as f64 / 1e9;
        assert!((1.99..began.elapsed().as_secs_f64() * 1.005).contains(&measured), "{measured}");
        assert_eq!(trace.labels(), [0, 1]);
    }
}
