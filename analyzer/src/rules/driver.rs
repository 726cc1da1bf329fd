//! A driver that is missing, or too old for the runtime.

use super::prelude::*;

pub const STATUSES: [&str; 5] = [
    "insufficientdriver",
    "stublibrary",
    "callrequiresnewerdriver",
    "unsupportedptxversion",
    "systemdrivermismatch",
];

pub static NO_DRIVER: Rule = Rule {
    name: "no-driver",
    severity: Error,
    needs: History,
    summary: "CUDA was used on a machine without NVIDIA's driver",
    explanation: "The runtime returns `cudaErrorInsufficientDriver` both when the driver is old and when there is none. \
        Here there is none: `libcuda.so.1` was not loaded, is the toolkit's stub, or gave its version as 0. \
        A program that only asks whether there is a GPU is not reported.",
    fix: "Install the driver, or give the container the GPU (`--gpus all`). To run without one, ask `cudaGetDeviceCount` first.",
    wrong: "cudaMalloc(&data, bytes);",
    right: "if (cudaGetDeviceCount(&count) != cudaSuccess) return run_on_cpu();\ncudaMalloc(&data, bytes);",
};

pub static OLD_DRIVER: Rule = Rule {
    name: "old-driver",
    severity: Error,
    needs: History,
    summary: "The driver is too old for the runtime",
    explanation: "A driver runs every runtime of its own major version, so a newer minor version is reported only \
        when the program needs something that the driver lacks: a newer call, or PTX from a newer compiler.",
    fix: "Upgrade the driver, install NVIDIA's forward-compatibility package, or build with an older toolkit.",
    wrong: "// CUDA 13.0 on a driver for 12.4\ncudaMalloc(&data, bytes);",
    right: "// CUDA 12.9 on a driver for 12.4\ncudaMalloc(&data, bytes);",
};

#[derive(Default)]
pub struct Driver {
    version: Option<(u64, Mark)>,
    first_probe: Option<Refusal>,
    first_use: Option<Refusal>,
    failures: u64,
}

struct Refusal {
    mark: Mark,
    text: String,
    is_stub: bool,
    is_mismatch: bool,
}

impl Checker for Driver {
    fn wants(call: &Shape) -> bool {
        call.failed_with(&STATUSES)
            || matches!(call.effect(), Effect::Query(Query::DriverVersion(_)))
    }

    fn see(&mut self, call: &Call, _: &State, _: &mut Found) {
        if let Effect::Query(Query::DriverVersion(version)) = call.effect() {
            self.version = Some((*version, call.mark));
            return;
        }
        self.failures += 1;
        // `cudaFree(0)` is the usual way to start CUDA and see whether that works.
        let first = if call.is_probe() || *call.effect() == Effect::None {
            &mut self.first_probe
        } else {
            &mut self.first_use
        };
        first.get_or_insert_with(|| Refusal {
            mark: call.mark,
            text: format!("{} returned {}", call.name(), call.status_name()),
            is_stub: call.failed_with(&["stublibrary"]),
            is_mismatch: call.failed_with(&["systemdrivermismatch"]),
        });
    }

    fn finish(&mut self, state: &State, _: &[Origin], found: &mut Found) {
        let Some(refusal) = self.first_use.as_ref().or(self.first_probe.as_ref()) else {
            return;
        };
        let environment = &state.environment;
        let newest = |api| {
            environment
                .releases(api)
                .max()
                .map(|release| format!("{}.{}", release.major, release.minor))
        };
        let is_loaded = environment.libraries.iter().any(|library| library.api == Api::Cuda);
        let is_missing =
            refusal.is_stub || self.version.map_or(!is_loaded, |(version, _)| version == 0);
        let text = &refusal.text;
        let (rule, message) = if is_missing && self.first_use.is_none() {
            return;
        } else if is_missing {
            (&NO_DRIVER, format!("there is no NVIDIA driver, so {text}"))
        } else if refusal.is_mismatch {
            (
                &OLD_DRIVER,
                format!("the driver's library and its kernel module differ in version, so {text}"),
            )
        } else {
            let asked = self
                .version
                .map(|(version, _)| format!("{}.{}", version / 1000, version % 1000 / 10));
            let driver = asked
                .or(newest(Api::Cuda))
                .map_or("an older CUDA".into(), |version| format!("CUDA {version}"));
            let runtime = newest(Api::Cudart)
                .map(|version| format!(" and the runtime is {version}"))
                .unwrap_or_default();
            (&OLD_DRIVER, format!("the driver is for {driver}{runtime}, so {text}"))
        };
        let asked = self.version.map(|(_, mark)| mark);
        found
            .report(rule, refusal.mark, || {
                note(message).with(asked, "the driver's version was read here")
            })
            .count = self.failures;
    }
}
