//! Libraries and calls of a release that does not fit the rest.

use super::prelude::*;
use gputrace_formats::Fact;

pub static NPP_VERSION: Rule = Rule {
    name: "npp-version",
    severity: Warning,
    needs: OneCall,
    summary: "NPP and the CUDA runtime are of different major versions",
    explanation: "NPP is released with the toolkit. Its signatures change between major versions, \
        so a library from another one than the headers can misread its arguments.",
    fix: "Load NPP from the toolkit that the program was built with; check LD_LIBRARY_PATH.",
    wrong: "// libcudart.so.13 and libnpps.so.11",
    right: "// libcudart.so.13 and libnpps.so.13",
};

pub static OPENCL_VERSION: Rule = Rule {
    name: "opencl-version",
    severity: Error,
    needs: OneCall,
    summary: "An OpenCL function is newer than the platform",
    explanation: "The loader exports every function, so the program links, but an older platform has nothing behind it: \
        the call fails or crashes. With several platforms, it is reported if the function is newer than all of them.",
    fix: "Read CL_PLATFORM_VERSION and use the older function, or lower CL_TARGET_OPENCL_VERSION so that the compiler objects.",
    wrong: "// on OpenCL 1.2\nclCreateCommandQueueWithProperties(context, device, NULL, NULL);",
    right: "clCreateCommandQueue(context, device, 0, NULL);",
};

/// The functions that each version added, without their `cl`.
const ADDED: [((u32, u32), &[&str]); 6] = [
    (
        (1, 1),
        &[
            "CreateSubBuffer",
            "CreateUserEvent",
            "SetUserEventStatus",
            "SetEventCallback",
            "SetMemObjectDestructorCallback",
            "EnqueueReadBufferRect",
            "EnqueueWriteBufferRect",
            "EnqueueCopyBufferRect",
        ],
    ),
    (
        (1, 2),
        &[
            "CreateSubDevices",
            "RetainDevice",
            "ReleaseDevice",
            "CreateImage",
            "CreateProgramWithBuiltInKernels",
            "CompileProgram",
            "LinkProgram",
            "UnloadPlatformCompiler",
            "GetKernelArgInfo",
            "EnqueueFillBuffer",
            "EnqueueFillImage",
            "EnqueueMigrateMemObjects",
            "EnqueueMarkerWithWaitList",
            "EnqueueBarrierWithWaitList",
            "CreateFromGLTexture",
        ],
    ),
    (
        (2, 0),
        &[
            "CreateCommandQueueWithProperties",
            "CreatePipe",
            "GetPipeInfo",
            "SVMAlloc",
            "SVMFree",
            "CreateSamplerWithProperties",
            "SetKernelArgSVMPointer",
            "SetKernelExecInfo",
            "EnqueueSVMFree",
            "EnqueueSVMMemcpy",
            "EnqueueSVMMemFill",
            "EnqueueSVMMap",
            "EnqueueSVMUnmap",
        ],
    ),
    (
        (2, 1),
        &[
            "SetDefaultDeviceCommandQueue",
            "GetDeviceAndHostTimer",
            "GetHostTimer",
            "CreateProgramWithIL",
            "CloneKernel",
            "GetKernelSubGroupInfo",
            "EnqueueSVMMigrateMem",
        ],
    ),
    ((2, 2), &["SetProgramReleaseCallback", "SetProgramSpecializationConstant"]),
    (
        (3, 0),
        &[
            "CreateBufferWithProperties",
            "CreateImageWithProperties",
            "SetContextDestructorCallback",
        ],
    ),
];

fn added_in(call: &Shape) -> Option<(u32, u32)> {
    let name = call.function.name.strip_prefix("cl")?;
    ADDED.iter().find(|(_, names)| names.contains(&name)).map(|(version, _)| *version)
}

/// Of "OpenCL 1.2 Vendor 7".
fn platform_version(fact: &Fact) -> Option<((u32, u32), &str)> {
    let Fact::Platform { name, version } = fact else {
        return None;
    };
    let (major, minor) = version.split(' ').nth(1)?.split_once('.')?;
    Some(((major.parse().ok()?, minor.parse().ok()?), name))
}

#[derive(Default)]
pub struct Releases {
    /// Those that have been judged and are fine.
    cleared: PerOrigin<bool>,
    has_seen_npp: bool,
}

impl Checker for Releases {
    fn wants(call: &Shape) -> bool {
        matches!(call.effect(), Effect::Npp(_)) || added_in(call).is_some()
    }

    fn see(&mut self, call: &Call, state: &State, found: &mut Found) {
        let environment = &state.environment;
        if call.api() == Api::Npp {
            if std::mem::replace(&mut self.has_seen_npp, true) {
                return;
            }
            let majors = |api| environment.releases(api).map(|release| release.major);
            let stray =
                majors(Api::Npp).find(|npp| majors(Api::Cudart).all(|runtime| runtime != *npp));
            if let (Some(npp), Some(runtime)) = (stray, majors(Api::Cudart).max()) {
                found.report(&NPP_VERSION, call.mark, || {
                    note(format!("NPP {npp} is used with the runtime of CUDA {runtime}"))
                });
                // The call may well have faults of its own.
                found.explained = None;
            }
        } else if !*self.cleared.at(call.mark) {
            let newest = environment.facts.iter().filter_map(|fact| platform_version(fact)).max();
            match (added_in(call), newest) {
                (Some(needed), Some((offered, name))) if needed > offered => {
                    let [needed, offered] =
                        [needed, offered].map(|(major, minor)| format!("OpenCL {major}.{minor}"));
                    found.report(&OPENCL_VERSION, call.mark, || {
                        note(format!("{} needs {needed}, but {name} has {offered}", call.name()))
                    });
                }
                _ => *self.cleared.at(call.mark) = true,
            }
        }
    }
}
