//! Slow calls that a loop repeats.

use super::checker::Tally;
use super::prelude::*;
use rustc_hash::FxHashMap;

const OFTEN: u64 = 32;
const OFTEN_BUILT: u64 = 8;

pub static ALLOCATION_IN_LOOP: Rule = Rule {
    name: "allocation-in-loop",
    severity: Advice,
    needs: History,
    summary: "Memory is allocated and freed again and again",
    explanation: "One place allocated again after freeing, at least 32 times. Allocators are slow, and freeing usually waits for \
        the device. Stream-ordered allocation has its own pool and is not reported. The cost is the time in both calls.",
    fix: "Allocate once, outside the loop, or keep a pool. In CUDA, `cudaMallocAsync` has one.",
    wrong: "for (;;) { cudaMalloc(&scratch, bytes); step(scratch); cudaFree(scratch); }",
    right: "cudaMalloc(&scratch, bytes);\nfor (;;) step(scratch);",
};

pub static QUERY_IN_LOOP: Rule = Rule {
    name: "query-in-loop",
    severity: Advice,
    needs: OneCall,
    summary: "A device's properties are read again and again",
    explanation: "`cudaGetDeviceProperties` can take a millisecond, and its answer does not change. It is reported from 32 calls at one place.",
    fix: "Keep the answer, or ask `cudaDeviceGetAttribute` for the one value.",
    wrong: "for (;;) { cudaGetDeviceProperties(&properties, 0); step(properties); }",
    right: "cudaGetDeviceProperties(&properties, 0);\nfor (;;) step(properties);",
};

pub static BUILD_IN_LOOP: Rule = Rule {
    name: "build-in-loop",
    severity: Advice,
    needs: History,
    summary: "A program is built, or a module loaded, again and again",
    explanation: "One place built again after discarding what it had built, at least 8 times. A trace holds no source, so sources \
        are told apart by their length where the program gives it. The cost is the time in the builds.",
    fix: "Build once and keep the program or the module.",
    wrong: "for (;;) { program = build(source); step(program); clReleaseProgram(program); }",
    right: "program = build(source);\nfor (;;) step(program);",
};

#[derive(Default)]
struct Churn {
    all: Tally,
    /// How often it made a new one after discarding the last.
    renewals: u64,
    discarded: Option<Mark>,
    has_discarded: bool,
    lengths: Vec<u64>,
}

#[derive(Default)]
pub struct Repetition {
    allocations: PerOrigin<Churn>,
    builds: PerOrigin<Churn>,
    queries: PerOrigin<Tally>,
    /// The live programs and modules, and where each was built.
    built: FxHashMap<u64, Mark>,
}

fn is_code(kind: ObjectKind) -> bool {
    matches!(kind, ObjectKind::Module | ObjectKind::ClProgram)
}

fn is_slow(kind: MemoryKind) -> bool {
    !matches!(kind, MemoryKind::StreamOrdered | MemoryKind::SubBuffer | MemoryKind::Imported)
}

impl Checker for Repetition {
    const ONLY_ADVISES: bool = true;

    fn wants(call: &Shape) -> bool {
        call.meaning.succeeded
            && match call.effect() {
                Effect::Allocate(allocation) => is_slow(allocation.kind),
                Effect::Free { kind, .. } => is_slow(*kind),
                Effect::Create(creation) => creation.kind == ObjectKind::Module,
                Effect::Release(object) => {
                    is_code(object.kind) || object.kind == ObjectKind::ClMemory
                }
                effect => {
                    matches!(effect, Effect::Build { .. } | Effect::Query(Query::DeviceProperties))
                }
            }
    }

    fn see(&mut self, call: &Call, state: &State, _: &mut Found) {
        match call.effect() {
            Effect::Allocate(_) => self.allocations.at(call.mark).make(call),
            Effect::Free { memory, .. } => self.free(call, *memory, state),
            Effect::Release(object) if !is_code(object.kind) => {
                self.free(call, Memory::Object(object.handle), state)
            }
            Effect::Release(object) => {
                let is_last = state
                    .objects
                    .get(object.kind, object.handle, call)
                    .is_some_and(|object| object.references == 1);
                if is_last && let Some(built) = self.built.remove(&object.handle) {
                    self.builds.at(built).discard(call);
                }
            }
            Effect::Create(creation) => {
                creation.handles.iter().for_each(|module| self.build(call, *module, &[]))
            }
            Effect::Build { program } => match state
                .objects
                .get(ObjectKind::ClProgram, *program, call)
                .map(|object| &object.detail)
            {
                Some(Detail::Program { lengths }) => self.build(call, *program, lengths),
                _ => self.build(call, *program, &[]),
            },
            _ => self.queries.at(call.mark).add(call.mark, call.duration_ns),
        }
    }

    fn finish(&mut self, _: &State, _: &[Origin], found: &mut Found) {
        for churn in self.allocations.iter().filter(|churn| churn.renewals + 1 >= OFTEN) {
            let message = "memory is allocated here again and again, and freed in between";
            churn.all.report(
                &ALLOCATION_IN_LOOP,
                note(message).with(churn.discarded, "freed here"),
                found,
            );
        }
        for churn in self.builds.iter().filter(|churn| churn.renewals + 1 >= OFTEN_BUILT) {
            let message = "device code is built here again and again, and discarded in between";
            churn.all.report(
                &BUILD_IN_LOOP,
                note(message).with(churn.discarded, "discarded here"),
                found,
            );
        }
        for queries in self.queries.iter().filter(|queries| queries.count >= OFTEN) {
            queries.report(
                &QUERY_IN_LOOP,
                note("the device's properties are read here again and again"),
                found,
            );
        }
    }
}

impl Repetition {
    fn free(&mut self, call: &Call, memory: Memory, state: &State) {
        if let Some((_, held)) =
            state.heap.find(memory, call).filter(|(_, held)| held.references == 1)
        {
            self.allocations.at(held.created).discard(call);
        }
    }

    fn build(&mut self, call: &Call, handle: u64, lengths: &[u64]) {
        let churn = self.builds.at(call.mark);
        churn.has_discarded |= self.built.insert(handle, call.mark).is_some();
        if churn.lengths != lengths {
            (churn.lengths, churn.has_discarded) = (lengths.into(), false);
        }
        churn.make(call);
    }
}

impl Churn {
    fn make(&mut self, call: &Call) {
        self.all.add(call.mark, call.duration_ns);
        self.renewals += u64::from(std::mem::take(&mut self.has_discarded));
    }

    fn discard(&mut self, call: &Call) {
        self.all.cost_ns = self.all.cost_ns.saturating_add(call.duration_ns);
        self.discarded.get_or_insert(call.mark);
        self.has_discarded = true;
    }
}
