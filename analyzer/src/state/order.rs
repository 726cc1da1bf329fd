//! What is certain to run before what: vector clocks over streams and queues.
//!
//! Where it cannot tell, it assumes order, so that a rule misses a race sooner than invents one:
//! what one thread has waited for counts for all, and an out-of-order queue is taken as in order.

use super::Mark;
use crate::effects::Queue;
use rustc_hash::FxHashMap;

/// A clock that would name more lanes is widened to all of them.
const MAX_CLOCK_LANES: usize = 64;
const LEGACY: LaneId = LaneId(0);
/// Holds the events that are recorded for a whole context.
const CONTEXT: LaneId = LaneId(1);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LaneId(u32);

/// A command. Ticks count the commands of all lanes together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    pub lane: LaneId,
    tick: u64,
}

/// The last tick that is covered: of every lane, of the blocking ones, and of single ones.
#[derive(Clone, Default)]
struct Clock {
    all: u64,
    blocking: u64,
    lanes: Vec<Stamp>,
}

impl Clock {
    fn add(&mut self, stamp: Stamp) {
        match self.lanes.iter_mut().find(|known| known.lane == stamp.lane) {
            Some(known) => known.tick = known.tick.max(stamp.tick),
            None => self.lanes.push(stamp),
        }
        if self.lanes.len() > MAX_CLOCK_LANES {
            self.all = self.lanes.drain(..).fold(self.all, |all, stamp| all.max(stamp.tick));
        }
    }

    fn join(&mut self, other: &Clock) {
        self.all = self.all.max(other.all);
        self.blocking = self.blocking.max(other.blocking);
        other.lanes.iter().for_each(|stamp| self.add(*stamp));
    }
}

/// A command and all that comes before it.
#[derive(Clone)]
pub struct Point {
    pub stamp: Stamp,
    before: Clock,
    capture: Option<Mark>,
    is_gated: bool,
}

#[derive(Default)]
struct Lane {
    /// Takes turns with the legacy stream.
    is_blocking: bool,
    last: u64,
    last_work: u64,
    done: u64,
    before: Clock,
    capture: Option<Mark>,
    /// The tick after which it waits for something that the trace does not show.
    gate: u64,
    is_listed_busy: bool,
}

pub struct Order {
    lanes: Vec<Lane>,
    ids: FxHashMap<(Queue, u32), LaneId>,
    /// The entry of `ids` that was last asked for.
    recent: ((Queue, u32), LaneId),
    tick: u64,
    /// What the host knows to have finished; single lanes keep their own.
    done: Clock,
    /// What blocking streams have waited for, and so the legacy stream will.
    before_blocking: Clock,
    last_blocking_work: Stamp,
    busy: Vec<LaneId>,
    capturing: Vec<LaneId>,
}

impl Default for Order {
    fn default() -> Self {
        Order {
            lanes: vec![Lane { is_blocking: true, ..Lane::default() }, Lane::default()],
            ids: FxHashMap::default(),
            recent: ((Queue::Legacy, 0), LEGACY),
            tick: 0,
            done: Clock::default(),
            before_blocking: Clock::default(),
            last_blocking_work: Stamp::default(),
            busy: Vec::new(),
            capturing: Vec::new(),
        }
    }
}

impl Order {
    fn at(&self, lane: LaneId) -> &Lane {
        &self.lanes[lane.0 as usize]
    }

    fn at_mut(&mut self, lane: LaneId) -> &mut Lane {
        &mut self.lanes[lane.0 as usize]
    }

    #[inline(always)]
    pub fn lane(&mut self, queue: Queue, tid: u32) -> LaneId {
        let key = (queue, if queue == Queue::PerThread { tid } else { 0 });
        if key != self.recent.0 {
            self.recent = (key, self.find_lane(key));
        }
        self.recent.1
    }

    fn find_lane(&mut self, key @ (queue, _): (Queue, u32)) -> LaneId {
        if queue == Queue::Legacy {
            return LEGACY;
        }
        *self.ids.entry(key).or_insert_with(|| {
            self.lanes
                .push(Lane { is_blocking: !matches!(queue, Queue::OpenCl(_)), ..Lane::default() });
            LaneId(self.lanes.len() as u32 - 1)
        })
    }

    pub fn open_stream(&mut self, handle: u64, is_blocking: bool) {
        let lane = self.lane(Queue::Stream(handle), 0);
        // What an earlier stream of this handle left must not be judged by the new one's kind.
        self.synchronize(lane);
        self.at_mut(lane).is_blocking = is_blocking;
    }

    /// Gives a lane the waits that the legacy stream implies.
    pub fn approach(&mut self, lane: LaneId) {
        if lane == LEGACY {
            let (more, tick) = (std::mem::take(&mut self.before_blocking), self.tick);
            let before = &mut self.at_mut(LEGACY).before;
            before.join(&more);
            before.blocking = tick;
        } else if self.at(lane).is_blocking && self.at(LEGACY).last > self.at(lane).last {
            let (legacy, others) = self.lanes.split_at_mut(1);
            let before = &mut others[lane.0 as usize - 1].before;
            before.join(&legacy[0].before);
            before.add(Stamp { lane: LEGACY, tick: legacy[0].last });
        }
    }

    pub fn enqueue(&mut self, lane: LaneId, is_work: bool) -> Stamp {
        self.tick += 1;
        let stamp = Stamp { lane, tick: self.tick };
        let own = &mut self.lanes[lane.0 as usize];
        own.last = stamp.tick;
        if is_work && own.capture.is_none() {
            own.last_work = stamp.tick;
            if !std::mem::replace(&mut own.is_listed_busy, true) {
                self.busy.push(lane);
            }
            if own.is_blocking && lane != LEGACY {
                self.last_blocking_work = stamp;
            }
        }
        stamp
    }

    /// The lane's last command.
    #[inline(always)]
    pub fn point(&self, lane: LaneId) -> Point {
        let own = self.at(lane);
        Point {
            stamp: Stamp { lane, tick: own.last },
            before: own.before.clone(),
            capture: own.capture,
            is_gated: self.is_gated(lane),
        }
    }

    /// All that any lane has been given so far.
    pub fn point_of_all(&self) -> Point {
        Point {
            stamp: Stamp { lane: CONTEXT, tick: self.tick },
            before: Clock { all: self.tick, ..Clock::default() },
            capture: None,
            is_gated: false,
        }
    }

    pub fn wait(&mut self, lane: LaneId, point: &Point) {
        if let Some(began) =
            point.capture.filter(|began| self.capture(point.stamp.lane) == Some(*began))
        {
            self.begin_capture(lane, began);
        }
        if self.is_done(point.stamp) {
            return;
        }
        if point.is_gated {
            self.gate(lane);
        }
        let own = &mut self.lanes[lane.0 as usize];
        let shared = own.is_blocking.then_some(&mut self.before_blocking);
        for clock in shared.into_iter().chain([&mut own.before]) {
            clock.join(&point.before);
            clock.add(point.stamp);
        }
    }

    pub fn gate(&mut self, lane: LaneId) {
        self.at_mut(lane).gate = self.tick + 1;
    }

    /// Whether nothing can be said of when the lane's commands run.
    pub fn is_gated(&self, lane: LaneId) -> bool {
        !self.is_done(Stamp { lane, tick: self.at(lane).gate })
    }

    pub fn finish(&mut self, point: &Point) {
        self.absorb(&point.before, point.stamp);
    }

    pub fn synchronize(&mut self, lane: LaneId) {
        let own = self.at_mut(lane);
        let (before, tick) = (std::mem::take(&mut own.before), own.last);
        self.absorb(&before, Stamp { lane, tick });
    }

    pub fn synchronize_all(&mut self) {
        self.done.all = self.tick;
    }

    fn absorb(&mut self, before: &Clock, last: Stamp) {
        self.done.all = self.done.all.max(before.all);
        self.done.blocking = self.done.blocking.max(before.blocking);
        for stamp in before.lanes.iter().chain([&last]) {
            let done = &mut self.at_mut(stamp.lane).done;
            *done = stamp.tick.max(*done);
        }
    }

    fn covers_broadly(&self, clock: &Clock, stamp: Stamp) -> bool {
        stamp.tick <= clock.all || (stamp.tick <= clock.blocking && self.at(stamp.lane).is_blocking)
    }

    /// Whether the host has waited for it, or seen it finish.
    pub fn is_done(&self, stamp: Stamp) -> bool {
        stamp.tick <= self.at(stamp.lane).done || self.covers_broadly(&self.done, stamp)
    }

    /// Whether it finishes before the next command of `lane` starts.
    pub fn precedes(&self, stamp: Stamp, lane: LaneId) -> bool {
        let before = &self.at(lane).before;
        stamp.lane == lane
            || self.is_done(stamp)
            || self.covers_broadly(before, stamp)
            || before.lanes.iter().any(|known| known.lane == stamp.lane && known.tick >= stamp.tick)
    }

    /// What the next command of `lane` will be.
    pub fn next(&self, lane: LaneId) -> Stamp {
        Stamp { lane, tick: self.tick + 1 }
    }

    pub fn has_blocking_work(&self) -> bool {
        !self.is_done(self.last_blocking_work)
    }

    pub fn is_idle(&self) -> bool {
        self.busy.is_empty()
    }

    /// To be called after the host has waited.
    pub fn settle(&mut self) {
        while let Some(&lane) = self.busy.last()
            && self.is_done(Stamp { lane, tick: self.at(lane).last_work })
        {
            self.at_mut(lane).is_listed_busy = false;
            self.busy.pop();
        }
    }

    /// The call that began the capture that the lane is in.
    pub fn capture(&self, lane: LaneId) -> Option<Mark> {
        self.at(lane).capture
    }

    pub fn latest_capture(&self) -> Option<Mark> {
        self.capture(*self.capturing.last()?)
    }

    pub fn begin_capture(&mut self, lane: LaneId, began: Mark) {
        if self.at_mut(lane).capture.replace(began).is_none() {
            self.capturing.push(lane);
        }
    }

    pub fn end_capture(&mut self, lane: LaneId) {
        let (ended, lanes) = (self.capture(lane), &mut self.lanes);
        self.capturing.retain(|lane| {
            lanes[lane.0 as usize].capture.take_if(|began| Some(*began) == ended).is_none()
        });
    }
}
