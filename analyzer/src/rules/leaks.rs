//! What is left at the exit, by where it was created.

use super::prelude::*;
use std::collections::BTreeMap;

/// Between so many different pieces of work, creations are a loop's.
const GROWTH_STEPS: usize = 16;

pub static LEAK: Rule = Rule {
    name: "leak",
    severity: Warning,
    needs: WholeRun,
    summary: "Memory or objects were created and never freed",
    explanation: "It is a warning when the program's own code keeps adding to them between launches, up to the last quarter of its work. \
        The same in a library, which may be filling a pool, is advice. So are memory, events and textures that the program's own \
        code merely leaves for the exit to free, such as a ring whose oldest entry makes room for each new one.",
    fix: "Free each one when it is no longer needed. In OpenCL, every event that a command returns must be released.",
    wrong: "for (;;) clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, NULL, 0, NULL, &event);",
    right: "clWaitForEvents(1, &event);\nclReleaseEvent(event);",
};

#[derive(Default)]
pub struct Leaks;

#[derive(Default)]
struct Left {
    marks: Vec<(u64, Mark)>,
    bytes: u64,
    /// Programs commonly keep one of these for as long as they run.
    is_fixture: bool,
    last_freed: Option<Life>,
}

impl Checker for Leaks {
    fn wants(_: &Shape) -> bool {
        false
    }

    fn see(&mut self, _: &Call, _: &State, _: &mut Found) {}

    fn finish(&mut self, state: &State, origins: &[Origin], found: &mut Found) {
        // After a fault nothing can be freed.
        if state.is_poisoned {
            return;
        }
        let mut by_origin = BTreeMap::<(u32, &str), Left>::new();
        let mut add = |title,
                       created: Mark,
                       work,
                       bytes: u64,
                       is_fixture,
                       freed: &PerOrigin<Option<Life>>| {
            let left = by_origin.entry((created.origin, title)).or_default();
            left.marks.push((work, created));
            left.bytes = left.bytes.saturating_add(bytes);
            left.is_fixture = is_fixture;
            left.last_freed = freed.get(created).copied().flatten();
        };
        for held in state
            .heap
            .live()
            .filter(|held| held.allocation.kind != MemoryKind::Imported && !held.is_mishandled)
        {
            add(
                held.allocation.kind.noun(),
                held.created,
                held.work,
                held.allocation.bytes,
                false,
                &state.heap.last_freed,
            );
        }
        for (Object { kind, .. }, object) in state.objects.live() {
            let is_fixture = !matches!(
                kind,
                ObjectKind::Event | ObjectKind::ClEvent | ObjectKind::Texture | ObjectKind::Surface
            );
            add(
                kind.title(),
                object.created,
                object.work,
                0,
                is_fixture,
                &state.objects.last_freed,
            );
        }
        for ((origin, title), left) in by_origin {
            report(title, left, is_own_code(&origins[origin as usize], state), state.work, found);
        }
    }
}

fn is_own_code(origin: &Origin, state: &State) -> bool {
    origin.location.is_some_and(|location| {
        location.is_users() || location.module == state.environment.process.executable
    })
}

fn report(title: &str, mut left: Left, is_own: bool, all_work: u64, found: &mut Found) {
    left.marks.sort_unstable_by_key(|(work, mark)| (*work, mark.start_ns));
    let (count, (_, first), (last_work, _)) =
        (left.marks.len(), left.marks[0], left.marks[left.marks.len() - 1]);
    let steps = left.marks.chunk_by(|a, b| a.0 == b.0).count();
    // A ring goes on freeing to the end, and keeps nothing older than what it frees.
    let (_, recent) = left.marks[count - 1 - count / 4];
    let is_ring = left
        .last_freed
        .is_some_and(|life| life.created_ns <= first.start_ns && life.freed_ns >= recent.start_ns);
    let is_growing = steps >= GROWTH_STEPS && last_work >= all_work - all_work / 4 && !is_ring;
    let severity = match (is_growing, is_own) {
        (true, true) => Warning,
        (true, false) => Advice,
        (false, true) if !left.is_fixture || count >= GROWTH_STEPS => Advice,
        _ => return,
    };
    let size = if left.bytes > 0 { format!(" ({} bytes)", left.bytes) } else { String::new() };
    let what = if count == 1 {
        format!("1 {title}{size} is")
    } else {
        format!("{count} {title}s{size} are")
    };
    let growth = if is_growing { ", and their number grows with the work" } else { "" };
    let describe = || note(format!("{what} never freed{growth}"));
    found.report_as(&LEAK, severity, first, describe).count = count as u64;
}
