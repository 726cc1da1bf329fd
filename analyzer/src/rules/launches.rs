//! Why a launch was refused.

use super::prelude::*;

const AXES: [char; 3] = ['x', 'y', 'z'];

pub static LAUNCH_LIMIT: Rule = Rule {
    name: "launch-limit",
    severity: Error,
    needs: OneCall,
    summary: "A block, grid or shared memory size is past the device's or the kernel's limit",
    explanation: "The kernel does not run. `<<<>>>` returns nothing, so the program goes on unless it asks `cudaGetLastError`. \
        A kernel that uses many registers allows fewer threads than the device does.",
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
pub struct Launches;

impl Checker for Launches {
    /// Drivers check all of this, so a launch that succeeded is in order.
    fn wants(call: &Shape) -> bool {
        matches!(call.effect(), Effect::Launch(_))
            && !call.meaning.succeeded
            && !call.reports_fault()
    }

    fn see(&mut self, call: &Call, state: &State, found: &mut Found) {
        let Effect::Launch(launch) = call.effect() else {
            return;
        };
        let kernel = state.objects.get(ObjectKind::ClKernel, launch.function, call);
        let arguments = kernel.map_or(&[][..], |kernel| &kernel.arguments);
        let local_bytes = arguments
            .iter()
            .flatten()
            .map(|set| if let Argument::LocalBytes(bytes) = set.value { bytes } else { 0 });
        let shared_bytes = local_bytes.fold(launch.shared_bytes, u64::saturating_add);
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
        } else if let Some(problem) = excess(call, launch, shared_bytes, state) {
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
    }
}

fn excess(call: &Call, launch: &Launch, shared_bytes: u64, state: &State) -> Option<String> {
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
    let shared_bytes = shared_bytes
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
