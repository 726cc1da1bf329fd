//! The test's side of `programs/calls.h`: labelled calls, and taking turns with a program.

use std::time::{Duration, Instant};
use std::{fs, thread};

use super::{Cmd, Counts, Running, Scratch, Trace};

/// The function that a program's `tick(label)` calls.
pub const TICK: &str = "clSetKernelArg";

pub fn counts<const N: usize>(pairs: [(&str, u64); N]) -> Counts {
    pairs.map(|(name, count)| (name.to_owned(), count)).into()
}

#[track_caller]
pub fn wait_until<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(5));
    }
}

/// A negative `pid` is a process group.
#[track_caller]
pub fn signal(pid: i32, number: i32) {
    assert!(pid.abs() > 1);
    // SAFETY: takes no pointers.
    assert_eq!(unsafe { libc::kill(pid, number) }, 0, "{pid} has gone");
}

impl Scratch {
    /// Builds a program that uses OpenCL, and returns its command.
    #[track_caller]
    pub fn program(&self, source: &str) -> Cmd {
        self.command(self.compile(source, ["-lOpenCL"]))
    }

    /// Ends a program's `await_file(name)`.
    pub fn release(&self, name: &str) {
        fs::write(self.path(name), "").unwrap();
    }
}

impl Running {
    /// Waits for a program's `say(word)`, and returns the pid of the process that said it.
    #[track_caller]
    pub fn hear(&mut self, word: &str) -> i32 {
        let output = self.wait_for_stdout(&format!(" {word}\n"));
        let pid = |line: &str| line.strip_suffix(word)?.trim().parse().ok();
        output.lines().find_map(pid).unwrap()
    }
}

impl Trace {
    /// The labels of the ticks, in order of time.
    #[track_caller]
    pub fn labels(&self) -> Vec<u64> {
        let calls = self.calls_to(TICK).into_iter();
        calls.map(|call| call.args["arg_index"].as_u64().unwrap()).collect()
    }

    /// Waits until the recorder has introduced itself in the file.
    #[track_caller]
    pub fn recorder_pid(&self) -> i32 {
        wait_until("the trace has begun", || {
            let trace = gputrace_formats::Trace::open(fs::File::open(self.path()).ok()?).ok()?;
            Some(trace.run?.recorder_pid as i32)
        })
    }

    /// Waits until no recorder holds the file.
    #[track_caller]
    pub fn finished(self) -> Self {
        let file = fs::File::open(self.path()).unwrap();
        wait_until("the recorder has ended", || file.try_lock_shared().ok());
        self
    }
}
