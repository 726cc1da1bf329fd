//! Work in the background: a thread for each question, of which only the latest matters.

use crate::context::Context;
use crate::system::give_way;
use gputrace_analyzer::browse::Browser;
use gputrace_analyzer::{Progress, ZoomIndex};
use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

const NICENESS: i32 = 3;

pub struct Job {
    /// What the user is told is going on, such as "searching". Empty for what is always quick.
    pub title: &'static str,
    pub progress: Arc<Progress>,
    pub began: Instant,
    is_done: AtomicBool,
}

impl Job {
    pub fn new(title: &'static str) -> Arc<Job> {
        let (progress, is_done) = Default::default();
        Arc::new(Job { title, progress, began: Instant::now(), is_done })
    }
}

/// Tells the drawing thread that there is something new to draw.
#[derive(Clone)]
pub struct Bell {
    sender: Sender<()>,
    wake: Arc<dyn Fn() + Send + Sync>,
}

impl Bell {
    pub fn ring(&self) {
        let _ = self.sender.send(());
        (self.wake)();
    }
}

pub struct Workers {
    pub bell: Bell,
    rings: Receiver<()>,
    jobs: RefCell<Vec<Weak<Job>>>,
}

impl Workers {
    pub fn new(wake: impl Fn() + Send + Sync + 'static) -> Workers {
        let (sender, rings) = mpsc::channel();
        Workers { bell: Bell { sender, wake: Arc::new(wake) }, rings, jobs: RefCell::default() }
    }

    /// The oldest first.
    pub fn running(&self) -> Vec<Arc<Job>> {
        let mut jobs = self.jobs.borrow_mut();
        jobs.retain(|job| job.upgrade().is_some_and(|job| !job.is_done.load(Ordering::Acquire)));
        jobs.iter().filter_map(Weak::upgrade).collect()
    }

    /// Whether the bell has rung since the last call, or does within `patience`.
    pub fn heard(&self, patience: Duration) -> bool {
        let has_rung = self.rings.recv_timeout(patience).is_ok();
        self.rings.try_iter().for_each(drop);
        has_rung
    }
}

/// One piece of work under way. Dropping it cancels the work.
pub struct Errand<A> {
    job: Arc<Job>,
    answer: Receiver<A>,
}

impl<A: Send + 'static> Errand<A> {
    pub fn start(
        cx: &Context,
        title: &'static str,
        work: impl for<'c, 'a> FnOnce(&Browser<'c, 'a>, &ZoomIndex<'a>) -> A + Send + 'static,
    ) -> Errand<A> {
        let (job, (sender, answer)) = (Job::new(title), mpsc::channel());
        cx.workers.jobs.borrow_mut().push(Arc::downgrade(&job));
        let (own, traces, bell) = (job.clone(), cx.traces.clone(), cx.workers.bell.clone());
        std::thread::spawn(move || {
            give_way(NICENESS);
            let _ = sender.send(traces.browse(&own.progress, work));
            bell.ring();
            own.is_done.store(true, Ordering::Release);
        });
        Errand { job, answer }
    }

    pub fn answer(&self) -> Result<A, TryRecvError> {
        let answer = self.answer.try_recv()?;
        self.job.is_done.store(true, Ordering::Release);
        Ok(answer)
    }
}

impl<A> Drop for Errand<A> {
    fn drop(&mut self) {
        self.job.progress.cancel();
    }
}

/// A question that a screen asks at every frame, and its latest answer.
pub struct Task<Q, A> {
    running: Option<(Q, u64, Errand<A>)>,
    answered: Option<(Q, u64, A)>,
}

impl<Q, A> Default for Task<Q, A> {
    fn default() -> Self {
        Task { running: None, answered: None }
    }
}

impl<Q: Clone + PartialEq + Send + 'static, A: Send + 'static> Task<Q, A> {
    /// Works on `question` unless it has been answered for the traces as they are now.
    pub fn ask(
        &mut self,
        cx: &Context,
        title: &'static str,
        question: Q,
        work: impl for<'c, 'a> FnOnce(&Browser<'c, 'a>, &ZoomIndex<'a>, &Q) -> A + Send + 'static,
    ) {
        if let Some((asked, generation, errand)) = self.running.take() {
            match errand.answer() {
                Ok(_) if errand.job.progress.is_cancelled() => {}
                Ok(answer) => self.answered = Some((asked, generation, answer)),
                // One thread at a time, however fast the keys come.
                Err(_) => {
                    if asked != question {
                        errand.job.progress.cancel();
                    }
                    self.running = Some((asked, generation, errand));
                    return;
                }
            }
        }
        let now = cx.traces.generation;
        if !matches!(&self.answered, Some((asked, then, _)) if *asked == question && *then == now) {
            let own = question.clone();
            let errand = Errand::start(cx, title, move |browser, index| work(browser, index, &own));
            self.running = Some((question, now, errand));
        }
    }

    /// It may be for an earlier question.
    pub fn latest(&self) -> Option<(&Q, &A)> {
        self.answered.as_ref().map(|(question, _, answer)| (question, answer))
    }

    pub fn answer_to(&self, question: &Q) -> Option<&A> {
        self.latest().filter(|(asked, _)| *asked == question).map(|(_, answer)| answer)
    }
}
