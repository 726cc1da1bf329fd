//! What happens between mapping an OpenCL object and unmapping it.

use super::prelude::*;

const ALLOC_HOST_PTR: u64 = 1 << 4;

pub static NEVER_UNMAPPED: Rule = Rule {
    name: "never-unmapped",
    severity: Warning,
    needs: History,
    summary: "A buffer or image was never unmapped",
    explanation: "It was released, or the program ended, while it was mapped. What the host wrote need never reach the device, \
        and the mapping's memory leaks. A `CL_MEM_ALLOC_HOST_PTR` buffer that stays mapped until the exit is the usual way \
        to get pinned memory, and is not reported.",
    fix: "Call `clEnqueueUnmapMemObject` once for each map.",
    wrong: "void *host = clEnqueueMapBuffer(queue, buffer, ...);\nclReleaseMemObject(buffer);",
    right: "clEnqueueUnmapMemObject(queue, buffer, host, 0, NULL, NULL);\nclReleaseMemObject(buffer);",
};

pub static BAD_UNMAP: Rule = Rule {
    name: "bad-unmap",
    severity: Error,
    needs: History,
    summary: "An object was unmapped twice, or by a pointer that its map did not return",
    explanation: "Often the pointer was advanced while the data was read. For coarse-grained shared virtual memory, where OpenCL \
        names no error, it is a warning.",
    fix: "Keep the pointer that the map returned, and unmap it once.",
    wrong: "clEnqueueUnmapMemObject(queue, buffer, host + 16, 0, NULL, NULL);",
    right: "clEnqueueUnmapMemObject(queue, buffer, host, 0, NULL, NULL);",
};

pub static OVERLAPPING_MAPS: Rule = Rule {
    name: "overlapping-maps",
    severity: Error,
    needs: History,
    summary: "Overlapping regions are mapped for writing at once",
    explanation: "OpenCL forbids it: it is undefined which map's bytes the object ends up with.",
    fix: "Unmap the first region before mapping the second, or map once and share the pointer.",
    wrong: "clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 256, ...);\nclEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 128, 256, ...);",
    right: "clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 256, 256, ...);",
};

pub static USE_WHILE_MAPPED: Rule = Rule {
    name: "use-while-mapped",
    severity: Error,
    needs: History,
    summary: "A kernel or a copy uses an object while it is mapped",
    explanation: "While an object is mapped for writing no command may use it, its sub-buffers or its parent; while it is mapped \
        for reading none may write to them. It works where the host and the device share memory, and gives stale data elsewhere. \
        A kernel counts as writing only to a `CL_MEM_WRITE_ONLY` object. Coarse-grained shared virtual memory has the same rule.",
    fix: "Unmap the object before queuing the command.",
    wrong: "float *host = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, ...);\nclEnqueueNDRangeKernel(queue, kernel, ...);",
    right: "clEnqueueUnmapMemObject(queue, buffer, host, 0, NULL, NULL);\nclEnqueueNDRangeKernel(queue, kernel, ...);",
};

#[derive(Default)]
pub struct MapLifetime;

impl Checker for MapLifetime {
    fn wants(call: &Shape) -> bool {
        let ends_maps = matches!(
            call.effect(),
            Effect::Unmap { .. } | Effect::Release(Object { kind: ObjectKind::ClMemory, .. })
        );
        call.api() == Api::OpenCl && (ends_maps || call.is_work())
    }

    #[inline(always)]
    fn may_find(&self, call: &Call, state: &State) -> bool {
        state.heap.has_had_maps || matches!(call.effect(), Effect::Unmap { .. })
    }

    fn see(&mut self, call: &Call, state: &State, found: &mut Found) {
        let live = |memory| {
            state
                .heap
                .find(memory, call)
                .map(|(_, held)| held)
                .filter(|held| held.freed.is_none() && held.allocation.needs_mapping())
        };
        match *call.effect() {
            Effect::Unmap { memory, pointer } => {
                live(memory).into_iter().for_each(|held| unmap(call, held, pointer, found))
            }
            Effect::Release(object) => {
                if let Some(held) =
                    live(Memory::Object(object.handle)).filter(|held| held.references == 1)
                {
                    never_unmapped(held, Some(call.mark), found);
                }
            }
            // It may be meant to run after an unmap that is yet to be queued.
            _ if state.lane.is_some_and(|lane| state.order.is_gated(lane)) => {}
            _ => state.live_uses().for_each(|(used, held)| touch(call, used, held, state, found)),
        }
    }

    fn finish(&mut self, state: &State, _: &[Origin], found: &mut Found) {
        if found.has_whole_run {
            let left = state.heap.live().filter(|held| held.allocation.flags & ALLOC_HOST_PTR == 0);
            left.filter(|held| matches!(held.allocation.memory, Memory::Object(_)))
                .for_each(|held| never_unmapped(held, None, found));
        }
    }
}

fn never_unmapped(held: &Held, released: Option<Mark>, found: &mut Found) {
    // A failed unmap has its own finding.
    for map in held.maps.iter().filter(|_| !held.is_mishandled) {
        let when = if released.is_some() { "it is released" } else { "the program ends" };
        found.report(&NEVER_UNMAPPED, map.mark, || {
            note(format!("{} is still mapped when {when}", held.title()))
                .with(released, "released here")
                .with(held.created, "created here")
        });
    }
}

fn unmap(call: &Call, held: &Held, pointer: u64, found: &mut Found) {
    if held.lost_maps || held.maps.iter().any(|map| map.mapping.pointer == pointer) {
        return;
    }
    let severity = if held.allocation.kind == MemoryKind::Shared { Warning } else { Error };
    found.report_as(&BAD_UNMAP, severity, call.mark, || {
        match (held.last_unmap, held.maps.last()) {
            (Some((last, mark)), _) if last == pointer => {
                note(format!("{pointer:#x} of {} was already unmapped", held.title()))
                    .with(mark, "unmapped here")
            }
            (_, Some(map)) => note(format!(
                "{} is mapped at {:#x}, not at {pointer:#x}",
                held.title(),
                map.mapping.pointer
            ))
            .with(map.mark, "mapped here"),
            _ => note(format!("{} is not mapped", held.title())).with(held.created, "created here"),
        }
    });
}

/// The object itself, its parent, and its mapped sub-buffers and images.
fn family<'s>(held: &'s Held, state: &'s State) -> impl Iterator<Item = &'s Held> {
    let relatives = held.parent.iter().chain(&held.mapped_children);
    [held].into_iter().chain(relatives.filter_map(|slot| state.heap.get(*slot)))
}

fn touch(call: &Call, used: &Use, held: &Held, state: &State, found: &mut Found) {
    // Mapped memory may serve as the host's side of a read or a write.
    if !held.allocation.needs_mapping() || used.region.side == Some(Side::Host) {
        return;
    }
    if used.role == Role::Mapped {
        return map_again(call, used, held, state, found);
    }
    for owner in family(held, state) {
        for map in owner.maps.iter().filter(|map| map.mapping.writes || used.mode == Mode::Writes) {
            found.report(&USE_WHILE_MAPPED, call.mark, || {
                let purpose = if map.mapping.writes { "writing" } else { "reading" };
                note(format!(
                    "{} is used while {} is mapped for {purpose}",
                    used.title(call),
                    owner.title()
                ))
                .with(map.mark, "mapped here")
            });
        }
    }
}

fn map_again(call: &Call, used: &Use, held: &Held, state: &State, found: &mut Found) {
    // OpenCL does not forbid overlapping maps of shared virtual memory.
    if used.mode != Mode::Writes || held.allocation.kind == MemoryKind::Shared {
        return;
    }
    let start = |held: &Held| held.allocation.parent.map_or(0, |(_, offset)| offset);
    let parent = held.parent.and_then(|slot| state.heap.get(slot));
    let siblings = parent.into_iter().flat_map(|parent| family(parent, state));
    let siblings = siblings.filter(|sibling| sibling.allocation.kind == MemoryKind::SubBuffer);
    for owner in family(held, state).chain(siblings) {
        for map in owner.maps.iter().filter(|map| map.mapping.writes) {
            if overlap([(used.region, start(held)), (map.mapping.region, start(owner))]) {
                found.report(&OVERLAPPING_MAPS, call.mark, || {
                    note(format!("this part of {} is already mapped for writing", held.title()))
                        .with(map.mark, "mapped here")
                });
            }
        }
    }
}

/// Each region comes with its object's offset in the parent.
fn overlap([(a, a_start), (b, b_start)]: [(Region, u64); 2]) -> bool {
    let meet = |a: u64, a_length: u64, b: u64, b_length: u64| {
        a < b.saturating_add(b_length) && b < a.saturating_add(a_length)
    };
    match (a.pixels, b.pixels) {
        (Some(a), Some(b)) => {
            (0..3).all(|axis| meet(a[0][axis], a[1][axis], b[0][axis], b[1][axis]))
        }
        (None, None) => meet(
            a_start.saturating_add(a.offset),
            a.extent,
            b_start.saturating_add(b.offset),
            b.extent,
        ),
        _ => false,
    }
}
