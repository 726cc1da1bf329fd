//! How each effect moves the queues on, and what it tells the host.

use super::{Access, Call, LaneId, Mode, Stamp, State};
use crate::effects::{Detail, Effect, Object, ObjectKind, Scope, Side};
use gputrace_apis::Api;

/// Of one allocation. Dropping older ones can only hide a race.
const MAX_ACCESSES: usize = 8;

impl Call<'_, '_> {
    pub fn event_kind(&self) -> ObjectKind {
        if self.api() == Api::OpenCl { ObjectKind::ClEvent } else { ObjectKind::Event }
    }

    /// The events that its queue is to wait for.
    pub fn awaited(&self) -> &[u64] {
        match self.effect() {
            Effect::WaitEvent(event) => std::slice::from_ref(event),
            _ => &self.meaning.waits_for,
        }
    }
}

impl State<'_> {
    pub(super) fn await_events(&mut self, call: &Call) {
        let Some(lane) = self.lane.filter(|_| call.meaning.succeeded) else {
            return;
        };
        self.order.approach(lane);
        for event in call.awaited() {
            match self.objects.get(call.event_kind(), *event, call) {
                Some(event) if event.detail != Detail::ForeignEvent => {
                    event.point.iter().for_each(|(point, _)| self.order.wait(lane, point));
                }
                _ => self.order.gate(lane),
            }
        }
    }

    pub(super) fn advance(&mut self, call: &Call) {
        match (call.effect(), self.lane) {
            (Effect::Synchronize(scope) | Effect::Poll { scope, is_done: true }, _) => {
                self.observe(scope, call)
            }
            (Effect::Reset, _) => self.observe(&Scope::Device, call),
            // What a callback tells the host is out of sight, so it is taken to know at once.
            (Effect::Callback(event), _) => self.finish_events(&[*event], call),
            (Effect::BeginCapture, Some(lane)) => self.order.begin_capture(lane, call.mark),
            (Effect::Poll { .. } | Effect::EndCapture | Effect::NppSetStream, _) => {}
            (Effect::RecordEvent(event), None) => {
                if let Some(event) = self.objects.get_mut(ObjectKind::Event, *event, call) {
                    event.point = Some((self.order.point_of_all(), call.mark));
                }
            }
            (Effect::WaitEvent(_) | Effect::Enqueue, None) => self.enqueue_anywhere(call),
            (_, None) => {}
            (_, Some(lane)) => self.enqueue(lane, call),
        }
    }

    /// A context's wait, or a command buffer that runs on the queues that it was recorded for.
    fn enqueue_anywhere(&mut self, call: &Call) {
        self.finish_events(call.awaited(), call);
        if let Some(handle) = call.meaning.event {
            let event = Object { kind: ObjectKind::ClEvent, handle };
            self.objects.create(event, Detail::ForeignEvent, call, self.work);
        }
    }

    fn enqueue(&mut self, lane: LaneId, call: &Call) {
        if *call.effect() == Effect::Await {
            self.order.gate(lane);
        }
        let stamp = self.order.enqueue(lane, call.is_work());
        if call.is_work() {
            self.work += 1;
            self.first_work.get_or_insert(call.mark);
        }
        let event = match (call.effect(), call.meaning.event) {
            (Effect::RecordEvent(event), _) => {
                self.objects.get_mut(ObjectKind::Event, *event, call)
            }
            (_, Some(handle)) => {
                let event = Object { kind: ObjectKind::ClEvent, handle };
                Some(self.objects.create(event, Detail::None, call, self.work))
            }
            _ => None,
        };
        if let Some(event) = event {
            event.point = Some((self.order.point(lane), call.mark));
        }
        if self.is_captured() {
            return;
        }
        if self.waits_for_itself(call) {
            self.observe(&Scope::Queue, call);
        } else if !self.order.is_gated(lane) {
            self.note_accesses(stamp, call);
        }
    }

    /// CUDA may return early from a copy or a fill within the device, and from an asynchronous copy
    /// with pinned memory.
    fn waits_for_itself(&self, call: &Call) -> bool {
        match (call.effect(), &self.uses[..]) {
            (Effect::Signal, _) => true,
            _ if call.api() == Api::OpenCl => call.meaning.is_blocking,
            (Effect::Fill { .. }, [_]) if call.meaning.is_blocking => {
                self.live_uses().any(|(_, held)| held.allocation.kind.is_pinned())
            }
            (Effect::Copy(_), [from, to]) => {
                let is_pageable = |used: &super::Use| {
                    used.slot.is_none() && used.region.side != Some(Side::Device)
                };
                let on_device = |used: &super::Use| used.region.side == Some(Side::Device);
                is_pageable(to) || (call.meaning.is_blocking && !(on_device(from) && on_device(to)))
            }
            _ => false,
        }
    }

    fn note_accesses(&mut self, stamp: Stamp, call: &Call) {
        for used in self.uses.iter().filter(|used| used.mode != Mode::Refers) {
            let Some((owner, reach)) = used.reach(&self.heap) else {
                continue;
            };
            let Some(held) = self.heap.get_mut(owner) else {
                continue;
            };
            let mode = used.mode;
            let is_replaced = |old: &Access| {
                old.stamp.lane == stamp.lane && old.mode == mode && old.reach == reach
            };
            held.accesses.retain(|old| !is_replaced(old) && !self.order.is_done(old.stamp));
            if held.accesses.len() == MAX_ACCESSES {
                held.accesses.remove(0);
            }
            held.accesses.push(Access { stamp, mark: call.mark, mode, reach });
        }
    }

    fn observe(&mut self, scope: &Scope, call: &Call) {
        match (scope, self.lane) {
            (Scope::Device, _) => self.order.synchronize_all(),
            (Scope::Queue, Some(lane)) => self.order.synchronize(lane),
            (Scope::Queue, None) => {}
            (Scope::Events(events), _) => self.finish_events(events, call),
        }
        self.order.settle();
    }

    fn finish_events(&mut self, events: &[u64], call: &Call) {
        for event in events {
            match self.objects.get(call.event_kind(), *event, call) {
                Some(event) if event.detail != Detail::ForeignEvent => {
                    event.point.iter().for_each(|(point, _)| self.order.finish(point));
                }
                // It may stand for anything.
                _ => self.order.synchronize_all(),
            }
        }
    }
}
