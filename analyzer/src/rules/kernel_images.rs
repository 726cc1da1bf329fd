//! Kernels that were not compiled for the device.

use super::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub static NO_KERNEL_IMAGE: Rule = Rule {
    name: "no-kernel-image",
    severity: Error,
    needs: OneCall,
    summary: "A kernel has no code for this device",
    explanation: "The program holds neither machine code for the device's compute capability nor PTX that is old enough \
        to be compiled for it, so the launch does nothing.",
    fix: "Add the device's architecture to the build: `-arch=native`, `-gencode` or CMAKE_CUDA_ARCHITECTURES.",
    wrong: "// nvcc -gencode arch=compute_80,code=sm_80, on compute capability 9.0",
    right: "// nvcc -arch=sm_90",
};

pub static OLD_PTX: Rule = Rule {
    name: "old-ptx",
    severity: Advice,
    needs: OneCall,
    summary: "A kernel was compiled from PTX for an older architecture",
    explanation: "Its `ptxVersion` is below its `binaryVersion`. Usually the driver compiled it while the program ran, \
        which is slow until it is cached, and either way it uses nothing that is newer than the PTX. \
        The cost is that of its first launch.",
    fix: "Add the device's architecture to the build: `-arch=native`, `-gencode` or CMAKE_CUDA_ARCHITECTURES.",
    wrong: "// nvcc -arch=compute_75, on compute capability 9.0",
    right: "// nvcc -arch=sm_90",
};

#[derive(Default)]
pub struct KernelImages {
    /// What the program was told, by function, for a trace that does not describe its kernels.
    asked: FxHashMap<u64, [u64; 2]>,
    reported: FxHashSet<u64>,
}

fn versions(call: &Shape) -> Option<[u64; 2]> {
    let attributes = &call.kernel?.attributes;
    Some([Limit::PTX_VERSION.read(attributes)?, Limit::BINARY_VERSION.read(attributes)?])
}

fn is_old([ptx, binary]: [u64; 2]) -> bool {
    (1..binary).contains(&ptx)
}

impl Checker for KernelImages {
    fn wants(call: &Shape) -> bool {
        match call.effect() {
            Effect::Launch(_) => {
                call.api() != Api::OpenCl
                    && (call.failure.is_some() || versions(call).is_none_or(is_old))
            }
            Effect::Query(Query::KernelVersions { binary, ptx, .. }) => is_old([*ptx, *binary]),
            _ => false,
        }
    }

    fn see(&mut self, call: &Call, state: &State, found: &mut Found) {
        match call.effect() {
            Effect::Query(Query::KernelVersions { function, binary, ptx }) => {
                _ = self.asked.insert(*function, [*ptx, *binary])
            }
            _ if call.failed_with(&["nokernelimagefordevice", "nobinaryforgpu"]) => {
                let capability = match Limit::COMPUTE_CAPABILITY
                    .map(|part| part.read(&state.device(call)?.attributes))
                {
                    [Some(major), Some(minor)] => format!("compute capability {major}.{minor}"),
                    _ => "this device".into(),
                };
                found.report(&NO_KERNEL_IMAGE, call.mark, || {
                    note(format!(
                        "{} has no code for {capability}, and did not run",
                        call.kernel_title()
                    ))
                });
            }
            Effect::Launch(launch) if call.meaning.succeeded => {
                let known = versions(call).or_else(|| self.asked.get(&launch.function).copied());
                if let Some(versions) = known.filter(|_| self.reported.insert(launch.function)) {
                    let [ptx, binary] =
                        versions.map(|version| format!("{}.{}", version / 10, version % 10));
                    let message = format!(
                        "{} was compiled for {binary} from PTX for {ptx}",
                        call.kernel_title()
                    );
                    found.report(&OLD_PTX, call.mark, || note(message)).costs(call.duration_ns);
                }
            }
            _ => {}
        }
    }
}
