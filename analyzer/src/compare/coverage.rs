//! Whether the options of a recording could have hidden what a budget limits.

use super::policy::names;
use super::{Budget, Kind, Policy, Profile, Role, Total};
use gputrace_formats::Filter;

const WAITS: &[&str] = &["*Synchronize*", "clFinish", "clWaitForEvents"];
const COPIES: &[&str] =
    &["cu*Memcpy*", "clEnqueue*Memcpy*", "clEnqueueRead*", "clEnqueueWrite*", "clEnqueueCopy*"];
const OTHER_TRANSFERS: &[&str] =
    &["cu*Memset*", "clEnqueue*Memset*", "clEnqueue*Fill*", "clEnqueue*Map*", "clEnqueue*Migrate*"];
const LAUNCHES: &[&str] =
    &["cu*Launch*Kernel*", GRAPH_LAUNCHES, "clEnqueueNDRangeKernel", "clEnqueueTask"];
const GRAPH_LAUNCHES: &str = "cu*GraphLaunch*";
const ALLOCATIONS: &[&str] = &[
    "*Alloc*",
    "cu*HostRegister*",
    "cu*ArrayCreate*",
    "cuArray3DCreate*",
    "cuMemCreate",
    "cuMemAddressReserve",
    "cu*IpcOpenMemHandle*",
    "cu*ImportPointer",
    "cu*GetMappedPointer*",
    "cu*GetMappedBuffer",
    "clCreate*Buffer*",
    "clCreateImage*",
    "clCreateFrom*",
    "clCreatePipe",
    "clImportMemory*",
];

/// Whether calls to the function can count towards the budget.
fn feeds(function: &str, budget: &Budget) -> bool {
    let is_total = |total: Total| budget.pattern == total.name();
    let families: &[&[&str]] = match budget.kind {
        Kind::Function => return names(&budget.pattern, function),
        Kind::Kernel => &[LAUNCHES],
        Kind::Transfer => &[COPIES, OTHER_TRANSFERS],
        Kind::Total if is_total(Total::FailedCalls) => return true,
        Kind::Total if is_total(Total::Synchronizations) => &[WAITS, COPIES, OTHER_TRANSFERS],
        Kind::Total if is_total(Total::BytesCopied) => &[COPIES],
        Kind::Total => &[ALLOCATIONS],
        Kind::Range | Kind::Finding => &[],
    };
    families.iter().copied().flatten().any(|pattern| Filter::matches(pattern, function))
}

/// Why the runs may hold less of the budget's subject than the program did.
pub(super) fn hidden(budget: &Budget, profile: &Profile, policy: &Policy) -> Option<String> {
    let filter = &profile.setting.filter;
    let left_out = policy.functions.iter().filter(|(api, name)| !filter.selects(*api, name));
    let feeding = left_out.filter(|(_, name)| feeds(name, budget));
    let Some((api, function)) = feeding.min_by_key(|(_, name)| name.len()) else {
        let mut functions = profile.of_kind(Kind::Function);
        let is_in_graphs = budget.kind == Kind::Kernel
            && !filter.device
            && functions.any(|(name, _)| Filter::matches(GRAPH_LAUNCHES, name));
        return is_in_graphs.then(|| "the kernels of a graph show only with --device".into());
    };
    let option = match filter.exclude.iter().find(|it| Filter::matches(it, function)) {
        Some(pattern) => format!("--exclude {pattern}"),
        None if filter.apis.is_empty() || filter.apis.contains(api) => {
            format!("--include {}", filter.include.join(","))
        }
        None => {
            let apis: Vec<_> = filter.apis.iter().map(|api| api.name()).collect();
            format!("--api {}", apis.join(","))
        }
    };
    Some(format!(
        "`{option}` leaves out calls that it covers, such as {function}; record without it"
    ))
}

/// The options that narrowed a recording to a part of the run.
pub(super) fn window(filter: &Filter) -> Option<String> {
    let options = [
        (filter.delay_ns > 0, "--delay"),
        (filter.duration_ns.is_some(), "--duration"),
        (filter.profiler_range, "--profiler-range"),
        (filter.nvtx_range.is_some(), "--nvtx-range"),
    ];
    let given: Vec<_> = options.into_iter().filter_map(|(is, name)| is.then_some(name)).collect();
    (!given.is_empty()).then(|| given.join(" and "))
}

/// Whether every run got past setting up, and gave a device something to do.
pub(super) fn holds_work(profile: &Profile) -> bool {
    (0..profile.runs).all(|run| {
        profile.all().any(|(kind, _, series)| {
            (kind == Kind::Kernel || series.role == Role::Queues) && series.count[run] > 0
        })
    })
}
