//! The passes over whole traces. They run behind everything else, and again as a trace grows.

mod figures;
mod findings;

pub use figures::{Figures, Gap, Kind, Subject};
pub use findings::{Findings, Found};

use crate::system::give_way;
use crate::task::Bell;
use crate::traces::Traces;
use gputrace_analyzer::browse::Levels;
use gputrace_analyzer::{Lane, Progress, rules};
use gputrace_formats::ProcessId;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

const LOOK_AGAIN: Duration = Duration::from_millis(300);
/// A growing trace is read again only after a rest this many times as long as the reading took,
/// which leaves the processors to the program that is being recorded.
const REST: u32 = 3;
const NICENESS: i32 = 10;

pub type Memory = BTreeMap<(usize, ProcessId), Levels>;

/// What has been worked out so far.
pub struct Known {
    pub figures: Figures,
    /// `None` until every chunk is in the timeline's index.
    pub lanes: Option<Vec<Lane>>,
    pub memory: Memory,
    pub findings: Option<Findings>,
    /// The pass under way.
    pub pass: Option<(&'static str, Arc<Progress>)>,
}

impl Known {
    pub fn peak_memory(&self) -> Option<(&(usize, ProcessId), &Levels)> {
        self.memory.iter().max_by_key(|(_, levels)| levels.peak_bytes)
    }
}

pub enum News {
    Pass(Option<(&'static str, Arc<Progress>)>),
    /// Indexed already.
    Traces(Arc<Traces>, Vec<Lane>),
    /// Newer than the figures, but from the summaries alone.
    Glance(Box<Figures>),
    Figures(Box<Figures>),
    Memory(Memory),
    Findings(Findings),
}

/// Dropping it ends the study.
pub struct Study {
    pub news: Receiver<News>,
    progress: Arc<Progress>,
    _wanted: Sender<()>,
}

impl Drop for Study {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}

impl Study {
    pub fn start(traces: &Arc<Traces>, options: rules::Options, bell: Bell) -> (Study, Known) {
        let ((sender, news), (_wanted, unwanted)) = (mpsc::channel(), mpsc::channel());
        let progress = Arc::clone(&options.progress);
        let known = Known {
            figures: Figures::at_a_glance(traces.set()),
            lanes: None,
            memory: Memory::new(),
            findings: None,
            pass: Some(("reading", Arc::clone(&progress))),
        };
        let (student, traces) = (Student { options, sender, bell }, Arc::clone(traces));
        std::thread::spawn(move || {
            give_way(NICENESS);
            let follow = move || student.follow(traces, unwanted);
            match rayon::ThreadPoolBuilder::new().build() {
                Ok(pool) => pool.install(follow),
                Err(_) => follow(),
            }
        });
        (Study { news, progress, _wanted }, known)
    }
}

struct Student {
    options: rules::Options,
    sender: Sender<News>,
    bell: Bell,
}

impl Student {
    fn tell(&self, news: News) {
        let _ = self.sender.send(news);
        self.bell.ring();
    }

    fn begin(&self, title: &'static str) {
        self.tell(News::Pass(Some((title, Arc::clone(&self.options.progress)))));
    }

    /// The log and the timeline need only the index, so the slower passes do not hold them up
    /// at every turn.
    fn follow(&self, mut traces: Arc<Traces>, unwanted: Receiver<()>) {
        let mut measure_from = Instant::now();
        loop {
            let index_from = rested_after(|| self.index(&traces));
            let is_measured = !traces.is_growing() || Instant::now() >= measure_from;
            if is_measured {
                measure_from = rested_after(|| self.measure(&traces));
            }
            self.tell(News::Pass(None));
            traces = loop {
                if !traces.is_growing()
                    || unwanted.recv_timeout(LOOK_AGAIN) != Err(RecvTimeoutError::Timeout)
                {
                    return;
                }
                let is_due = Instant::now() >= index_from && traces.has_grown();
                if (is_due || traces.has_ended())
                    && let Some(grown) = traces.reopened()
                {
                    break Arc::new(grown);
                }
                // A program that has gone quiet would otherwise leave the last passes undone.
                if !is_measured && Instant::now() >= measure_from {
                    break traces;
                }
            };
        }
    }

    fn index(&self, traces: &Arc<Traces>) {
        self.begin("indexing");
        traces.browse(&self.options.progress, |browser, index| {
            index.build(&browser.progress);
            self.tell(News::Traces(Arc::clone(traces), index.lanes().into_iter().collect()));
            self.tell(News::Glance(Box::new(Figures::at_a_glance(browser.set))));
        });
    }

    fn measure(&self, traces: &Traces) {
        self.begin("measuring");
        traces.browse(&self.options.progress, |browser, _| {
            let everything = browser.query(Default::default());
            self.tell(News::Figures(Box::new(Figures::of(&everything))));
            self.tell(News::Memory(everything.levels()));
        });
        self.begin("checking");
        let set = traces.set();
        self.tell(News::Findings(Findings::of(set, &set.check(&self.options))));
    }
}

/// Does the work, and says when it may be done again.
fn rested_after(work: impl FnOnce()) -> Instant {
    let began = Instant::now();
    work();
    Instant::now() + began.elapsed() * REST
}
