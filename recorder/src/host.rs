//! What a trace says of the machine and the job. Traces get shared, so it is little.

use std::env;

/// In order of precedence: a launcher inside a Slurm step knows better than the step.
const RANK_VARIABLES: [&str; 5] =
    ["RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"];

const KEPT_VARIABLES: [&str; 11] = [
    "CUDA_VISIBLE_DEVICES",
    "CUDA_DEVICE_ORDER",
    "CUDA_LAUNCH_BLOCKING",
    "CUDA_MODULE_LOADING",
    "NVIDIA_VISIBLE_DEVICES",
    "LOCAL_RANK",
    "WORLD_SIZE",
    "OMPI_COMM_WORLD_SIZE",
    "PMI_SIZE",
    "SLURM_NTASKS",
    "SLURM_JOB_ID",
];

pub fn name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

/// From the processor itself: `/proc/cpuinfo` takes milliseconds on a large machine.
pub fn processor() -> String {
    let leaves = [0x8000_0002, 0x8000_0003, 0x8000_0004].map(core::arch::x86_64::__cpuid);
    let words = leaves.iter().flat_map(|it| [it.eax, it.ebx, it.ecx, it.edx]);
    let bytes: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
    String::from_utf8_lossy(&bytes).trim_matches(['\0', ' ']).to_owned()
}

pub fn boot_id() -> String {
    std::fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default().trim().to_owned()
}

pub fn rank() -> Option<u32> {
    RANK_VARIABLES.iter().find_map(|name| env::var(name).ok()?.trim().parse().ok())
}

pub fn kept_environment() -> Vec<(String, String)> {
    RANK_VARIABLES
        .iter()
        .chain(&KEPT_VARIABLES)
        .filter_map(|name| Some((name.to_string(), env::var(name).ok()?)))
        .collect()
}
