//! Late errors, traced back to the work that can have caused them.

use super::prelude::*;

const MAX_SUSPECTS: usize = 4;

pub static DEVICE_FAULT: Rule = Rule {
    name: "device-fault",
    severity: Error,
    needs: History,
    summary: "Work on the device faulted, and a later call reported it",
    explanation: "Kernels run after their launch has returned, so any later call, even a query, can be the one that \
        returns their error. The finding points at the work that had not been seen to finish: first any that broke \
        another rule, then the latest. In CUDA every call fails from then on; those failures are counted, not listed.",
    fix: "Check the kernel's pointers and indexes. If there are several suspects, record again with CUDA_LAUNCH_BLOCKING=1; \
        compute-sanitizer then finds the line inside the kernel.",
    wrong: "scale<<<1, 32>>>(NULL);\ncudaMalloc(&other, 256);  // cudaErrorIllegalAddress",
    right: "scale<<<1, 32>>>(data);\ncudaMalloc(&other, 256);",
};

#[derive(Default)]
struct Suspect {
    latest: Option<(Stamp, Mark)>,
    title: String,
}

#[derive(Default)]
pub struct Faults {
    suspects: PerOrigin<Suspect>,
    /// The call that took the blame, and how many failed after the first report.
    flood: Option<(Mark, u64)>,
}

/// OpenCL has no status of its own for a fault.
fn is_late_error(call: &Shape) -> bool {
    let waits = call.meaning.is_blocking || matches!(call.effect(), Effect::Synchronize(_));
    call.reports_fault()
        || (waits && call.api() == Api::OpenCl && call.failed_with(&["outofresources"]))
}

impl Checker for Faults {
    fn wants(call: &Shape) -> bool {
        is_late_error(call)
            || matches!(call.effect(), Effect::Launch(_) | Effect::LaunchGraph(_) | Effect::Npp(_))
    }

    fn see(&mut self, call: &Call, state: &State, found: &mut Found) {
        if state.is_poisoned && call.api() != Api::OpenCl {
            self.flood.iter_mut().for_each(|(_, failures)| *failures += 1);
        } else if is_late_error(call) {
            self.blame(call, state, found);
        } else if let Some(lane) =
            state.lane.filter(|_| call.meaning.succeeded && !state.is_captured())
        {
            let suspect = self.suspects.at(call.mark);
            if suspect.latest.replace((state.order.next(lane), call.mark)).is_none() {
                suspect.title = title(call);
            }
        }
    }

    fn finish(&mut self, _: &State, _: &[Origin], found: &mut Found) {
        if let Some((blamed, failures @ 1..)) = self.flood {
            let group = found.groups.iter_mut().find(|group| {
                group.rule.name == DEVICE_FAULT.name && group.first.origin == blamed.origin
            });
            group.into_iter().for_each(|group| {
                group.note.message += &match failures {
                    1 => "; 1 more call failed because of it".into(),
                    _ => format!("; {failures} more calls failed because of it"),
                }
            });
        }
    }
}

fn title(call: &Call) -> String {
    match call.effect() {
        Effect::Launch(_) => call.kernel_title(),
        Effect::LaunchGraph(_) => "the graph".into(),
        _ => call.name().into(),
    }
}

impl Faults {
    fn blame(&mut self, call: &Call, state: &State, found: &mut Found) {
        let mut suspects: Vec<_> = (self.suspects.iter())
            .filter_map(|suspect| {
                Some((
                    suspect.latest.filter(|(stamp, _)| !state.order.is_done(*stamp))?.1,
                    &suspect.title,
                ))
            })
            .collect();
        suspects.sort_by_cached_key(|(mark, _)| {
            std::cmp::Reverse((found.has_error_at(*mark), mark.start_ns))
        });
        let reported = format!("{} returned {}", call.name(), call.status_name());
        let (blamed, mut described) = match &suspects[..] {
            [] if call.api() == Api::OpenCl => return,
            [] if call.is_work() => {
                (call.mark, note(format!("{} faulted on the device: {reported}", title(call))))
            }
            [] => (call.mark, note(format!("work on the device faulted: {reported}"))),
            [(mark, title)] => {
                (*mark, note(format!("{title} faulted on the device; later, {reported}")))
            }
            [(mark, title), ..] => {
                let count = suspects.len();
                (
                    *mark,
                    note(format!(
                        "{title} is the likeliest of {count} suspects for a fault on the device; later, {reported}"
                    )),
                )
            }
        };
        described = described.with((blamed != call.mark).then_some(call.mark), "reported here");
        for (mark, _) in suspects.iter().take(MAX_SUSPECTS).skip(1) {
            described = described.with(*mark, "also unfinished");
        }
        found.report(&DEVICE_FAULT, blamed, || described);
        found.explained = Some(call.mark);
        self.flood = Some((blamed, 0));
    }
}
