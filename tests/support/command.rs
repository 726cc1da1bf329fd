//! Runs a program, traced or not, with a time limit.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{fs, thread};

use tempfile::NamedTempFile;

use super::{GPUTRACE, Trace};

/// `gputrace` with these arguments, not yet run.
pub fn gputrace(args: impl IntoIterator<Item: AsRef<OsStr>>) -> Cmd {
    Cmd::new(GPUTRACE).args(args)
}

/// Describes a run. It can be started many times.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Cmd {
    argv: Vec<OsString>,
    env: Vec<(OsString, OsString)>,
    folder: Option<PathBuf>,
    stdin: String,
    timeout: Duration,
    trace: Option<PathBuf>,
}

impl Cmd {
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        Self { timeout: Duration::from_secs(120), ..Self::default() }.arg(program)
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.argv.extend(args.into_iter().map(|arg| arg.as_ref().into()));
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.env.push((name.into(), value.as_ref().into()));
        self
    }

    pub fn envs(self, pairs: impl IntoIterator<Item = (&'static str, OsString)>) -> Self {
        pairs.into_iter().fold(self, |command, (name, value)| command.env(name, value))
    }

    pub fn current_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    pub fn stdin(self, text: &str) -> Self {
        Self { stdin: text.into(), ..self }
    }

    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    pub fn trace_to(self, path: impl Into<PathBuf>) -> Self {
        Self { trace: Some(path.into()), ..self }
    }

    /// The file that a traced run of this command writes.
    pub fn trace(&self) -> Trace {
        Trace::new(self.trace.as_ref().expect("use Scratch::command or Cmd::trace_to"))
    }

    /// The same command as the last arguments of a launcher, such as `["gdb", "--args"]`.
    pub fn under(&self, launcher: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        Self { argv: Vec::new(), ..self.clone() }.args(launcher).args(&self.argv)
    }

    /// The same command under `gputrace run OPTIONS`.
    pub fn under_gputrace(&self, options: &[&str]) -> Self {
        let run = gputrace(["run", "-o"]).arg(self.trace().path()).args(options).arg("--");
        self.under(run.argv)
    }

    #[track_caller]
    pub fn traced(&self) -> Traced {
        self.traced_with(&[])
    }

    #[track_caller]
    pub fn traced_with(&self, options: &[&str]) -> Traced {
        Traced { outcome: self.under_gputrace(options).run(), trace: self.trace() }
    }

    #[track_caller]
    pub fn run(&self) -> Outcome {
        self.spawn().wait()
    }

    /// Starts the command as the leader of a new process group.
    #[track_caller]
    pub fn spawn(&self) -> Running {
        // Files, not pipes: a child that outlives the command would hold a pipe open.
        let [mut stdin, stdout, stderr] = [(); 3].map(|()| NamedTempFile::new().unwrap());
        stdin.write_all(self.stdin.as_bytes()).unwrap();
        let mut command = Command::new(&self.argv[0]);
        command
            .args(&self.argv[1..])
            .envs(self.env.iter().cloned())
            .stdin(stdin.reopen().unwrap())
            .stdout(stdout.reopen().unwrap())
            .stderr(stderr.reopen().unwrap())
            .process_group(0);
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        let name = self.argv.join(OsStr::new(" ")).to_string_lossy().into_owned();
        let child = command.spawn().unwrap_or_else(|error| panic!("cannot start {name}: {error}"));
        Running { child, name, stdout, stderr, deadline: Instant::now() + self.timeout }
    }
}

/// A started command. Dropping it early kills its process group.
pub struct Running {
    child: Child,
    name: String,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
    deadline: Instant,
}

fn text(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned()
}

impl Running {
    pub fn pid(&self) -> i32 {
        self.child.id() as i32
    }

    /// Standard output so far.
    pub fn stdout(&self) -> String {
        text(&self.stdout)
    }

    /// Waits until standard output contains `marker`, and returns all of it so far.
    #[track_caller]
    pub fn wait_for_stdout(&mut self, marker: &str) -> String {
        loop {
            let ended = self.child.try_wait().unwrap();
            let stdout = text(&self.stdout);
            if stdout.contains(marker) {
                return stdout;
            }
            if let Some(status) = ended {
                panic!("never printed {marker:?}: {}", self.outcome(status));
            }
            self.pause();
        }
    }

    #[track_caller]
    pub fn wait(mut self) -> Outcome {
        loop {
            if let Some(status) = self.child.try_wait().unwrap() {
                return self.outcome(status);
            }
            self.pause();
        }
    }

    #[track_caller]
    fn pause(&self) {
        assert!(
            Instant::now() < self.deadline,
            "`{}` timed out\n--- stdout\n{}--- stderr\n{}",
            self.name,
            text(&self.stdout),
            text(&self.stderr)
        );
        thread::sleep(Duration::from_millis(2));
    }

    fn outcome(&self, status: ExitStatus) -> Outcome {
        let (stdout, stderr) = (text(&self.stdout), text(&self.stderr));
        Outcome { command: self.name.clone(), status, stdout, stderr }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            // SAFETY: takes no pointers. The leader is not reaped, so the group id is still ours.
            unsafe { libc::kill(-self.pid(), libc::SIGKILL) };
            let _ = self.child.wait();
        }
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub command: String,
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn success(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.status.code(), Some(code), "{self}");
        self
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { command, status, stdout, stderr } = self;
        write!(f, "`{command}` ended with {status}\n--- stdout\n{stdout}--- stderr\n{stderr}")
    }
}

/// A finished `gputrace run`.
#[derive(Debug)]
pub struct Traced {
    pub outcome: Outcome,
    pub trace: Trace,
}

impl Traced {
    /// Asserts that the program exited with 0 and that its trace is whole.
    #[track_caller]
    pub fn success(self) -> Self {
        let outcome = self.outcome.success();
        let report = self.trace.report();
        assert!(report.complete && report.lost == 0, "{report:#?}\n{outcome}");
        Self { outcome, ..self }
    }
}
