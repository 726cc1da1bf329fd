//! Why a launch was refused, or should have been.

use super::prelude::*;

const AXES: [char; 3] = ['x', 'y', 'z'];
/// Every device of OpenCL's full profile has this much local memory.
const LEAST_LOCAL_BYTES: u64 = 32 << 10;

pub static LAUNCH_LIMIT: Rule = Rule {
    name: "launch-limit",
    severity: Error,
    needs: OneCall,
    summary: "A block, grid or shared memory size is past the device's or the kernel's limit",
    explanation: "The kernel does not run. `<<<>>>` returns nothing, so the program goes on unless it asks `cudaGetLastError`. \
        A kernel that uses many registers allows fewer threads than the device does. A launch that is at once repeated with \
        a smaller block or less shared memory, until one is accepted, is not reported.",
    fix: "Launch within the limit. For more than 48 KiB of dynamic shared memory, first raise \
        `cudaFuncAttributeMaxDynamicSharedMemorySize`.",
    wrong: "scale<<<1, 2048>>>(data);",
    right: "scale<<<8, 256>>>(data);",
};

pub static UNEVEN_WORK_GROUPS: Rule = Rule {
    name: "uneven-work-groups",
    severity: Error,
    needs: OneCall,
    summary: "The global size is not a multiple of the local size",
    explanation: "Only programs built for OpenCL C 2.0 or later, on devices that support it, may have a smaller last group. \
        It is reported when the driver refuses the launch.",
    fix: "Round the global size up, and return early from the extra work-items.",
    wrong: "size_t global = 1000, local = 64;",
    right: "size_t global = 1024, local = 64;",
};

pub static ARGUMENT_NOT_SET: Rule = Rule {
    name: "argument-not-set",
    severity: Error,
    needs: History,
    summary: "An OpenCL kernel was queued before all its arguments were set",
    explanation: "The kernel does not run. A `clSetKernelArg` that failed leaves its argument unset too.",
    fix: "Set every argument, and check each status.",
    wrong: "clSetKernelArg(kernel, 0, sizeof buffer, &buffer);",
    right: "clSetKernelArg(kernel, 0, sizeof buffer, &buffer);\nclSetKernelArg(kernel, 1, sizeof factor, &factor);",
};

#[derive(Default)]
pub struct Launches {
    /// What was reported of the failed launches that each retry the one before.
    attempts: Vec<(&'static Rule, Mark)>,
}

impl Checker for Launches {
    fn wants(call: &Shape) -> bool {
        matches!(call.effect(), Effect::Launch(_)) && !call.reports_fault()
    }

    fn see(&mut self, call: &Call, state: &State, found: &mut Found) {
        if !self.attempts.is_empty() {
            if state.retried_launch(call).is_none() {
                self.attempts.clear();
            } else if call.meaning.succeeded {
                self.attempts.drain(..).for_each(|(rule, mark)| found.retract(rule, mark, 1));
            }
        }
        match call.effect() {
            Effect::Launch(launch) if !call.meaning.succeeded => {
                self.explain(call, launch, state, found)
            }
            _ if state.shared_bytes > LEAST_LOCAL_BYTES && call.api() == Api::OpenCl => {
                accepted_local_memory(call, state, found)
            }
            _ => {}
        }
    }
}

/// Drivers check the other limits, but some notice this one only when the kernel runs.
fn accepted_local_memory(call: &Call, state: &State, found: &mut Found) {
    let asked = state.shared_bytes;
    if let Some(limit) = Limit::SHARED_BYTES.of(state.device(call)).filter(|limit| asked > *limit) {
        found.report(&LAUNCH_LIMIT, call.mark, || {
            note(format!(
                "the `local` arguments of {} take {asked} bytes, but the device allows at most {limit}{}",
                call.kernel_title(),
                call.outcome_text()
            ))
        });
    }
}

impl Launches {
    fn explain(&mut self, call: &Call, launch: &Launch, state: &State, found: &mut Found) {
        let kernel = state.objects.get(ObjectKind::ClKernel, launch.function, call);
        let arguments = kernel.map_or(&[][..], |kernel| &kernel.arguments);
        let is_uneven =
            |block: &[u64; 3]| (0..3).any(|axis| !launch.grid[axis].is_multiple_of(block[axis]));
        let (rule, problem) = if call.failed_with(&["invalidkernelargs"]) {
            let params = call.kernel.map_or(&[][..], |kernel| &kernel.params);
            let index = arguments.iter().position(Option::is_none).unwrap_or(arguments.len());
            let name = params
                .get(index)
                .filter(|param| !param.name.is_empty())
                .map(|param| format!(" (`{}`)", param.name));
            (&ARGUMENT_NOT_SET, format!("argument {index}{} is not set", name.unwrap_or_default()))
        } else if let Some(problem) = excess(call, launch, state) {
            (&LAUNCH_LIMIT, problem)
        } else if let Some(block) = launch
            .block
            .filter(|block| call.failed_with(&["invalidworkgroupsize"]) && is_uneven(block))
        {
            (
                &UNEVEN_WORK_GROUPS,
                format!(
                    "the global size {:?} is not a multiple of the local size {block:?}",
                    launch.grid
                ),
            )
        } else {
            return;
        };
        found.report(rule, call.mark, || {
            note(format!("{} did not run: {problem}", call.kernel_title()))
        });
        self.attempts.push((rule, call.mark));
    }
}

fn excess(call: &Call, launch: &Launch, state: &State) -> Option<String> {
    let device = state.device(call);
    let of_kernel = |limit: Limit| limit.read(&call.kernel?.attributes).filter(|value| *value > 0);
    let over = |what: &str, asked: u64, limit: Option<u64>, whose: &str| {
        let limit = limit.filter(|limit| asked > *limit)?;
        Some(format!("{what} is {asked}, but {whose} at most {limit}"))
    };
    let along = |what: &str, size: [u64; 3], limits: [Limit; 3]| {
        (0..3).find_map(|axis| match format!("the {what}'s size along {}", AXES[axis]) {
            what if size[axis] == 0 => Some(format!("{what} is 0")),
            what => over(&what, size[axis], limits[axis].of(device), "the device allows"),
        })
    };
    let is_opencl = call.api() == Api::OpenCl;
    let (group, members, memory) = if is_opencl {
        ("work-group", "work-items", "local")
    } else {
        ("block", "threads", "shared")
    };
    let block = launch.block.unwrap_or([1; 3]);
    let threads = format!("the number of {members} in a {group}");
    let bytes = format!("its {memory} memory in bytes");
    let shared_bytes = state
        .shared_bytes
        .saturating_add(of_kernel(Limit::STATIC_SHARED_BYTES).filter(|_| !is_opencl).unwrap_or(0));
    let by_default = Limit::SHARED_BYTES.of(device);
    over(&threads, volume(block), Limit::THREADS.of(device), "the device allows")
        .or_else(|| over(&threads, volume(block), of_kernel(Limit::THREADS), "this kernel allows"))
        .or_else(|| along(group, block, Limit::BLOCK))
        .or_else(|| along("grid", launch.grid, Limit::GRID).filter(|_| !is_opencl))
        .or_else(|| {
            over(
                &bytes,
                shared_bytes,
                Limit::SHARED_BYTES_OPT_IN.of(device).or(by_default),
                "the device allows",
            )
        })
        .or_else(|| {
            over(
                &bytes,
                shared_bytes,
                by_default.filter(|_| call.failed_with(&["invalidvalue"])),
                "without opting in it gets",
            )
        })
}
