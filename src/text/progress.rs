//! A progress bar on stderr, for work that turns out to be long.

use gputrace_analyzer::Progress;
use indicatif::{ProgressBar, ProgressStyle};
use std::io::{self, IsTerminal};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

const PATIENCE: Duration = Duration::from_millis(400);
const INTERVAL: Duration = Duration::from_millis(100);

/// `work` must print nothing on the terminal. The bar is gone when this returns.
pub fn with_progress<T>(progress: &Progress, work: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return work();
    }
    std::thread::scope(|scope| {
        let (_working, ended) = channel::<()>();
        scope.spawn(move || {
            let goes_on = |wait| ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
            if !goes_on(PATIENCE) {
                return;
            }
            let style =
                ProgressStyle::with_template("reading [{wide_bar}] {percent:>3}% {elapsed}");
            let bar = ProgressBar::new(0)
                .with_style(style.expect("the template is valid").progress_chars("=> "));
            while goes_on(INTERVAL) {
                let (done, total) = progress.position();
                bar.set_length(total as u64);
                bar.set_position(done as u64);
            }
            bar.finish_and_clear();
        });
        work()
    })
}
