"""Time added to a cheap OpenCL call that is excluded by name, or made while recording is paused"""

import stats
import tracers
from bench import Bench
from children import Failure
from workers import Worker, running, take_turns

NEEDS_GPU = False
ROUNDS, CALLS = 40, 2_000_000
# An excluded function is not patched. Its target is what two untraced programs may differ by.
CASES = {"excluded": (["--exclude", "clGetDeviceInfo"], 0.5), "paused": (["--profiler-range"], 5)}


def measure(bench: Bench) -> None:
    program = [bench.build_opencl("opencl_calls.c")]
    ours = {name: tracers.gputrace(bench, *options) for name, (options, _) in CASES.items()}
    workers = {
        name: Worker(bench, tracer, program, "1", "query")
        for name, tracer in {"bare": tracers.BARE, **ours}.items()
    }
    with running(bench, workers):
        samples = take_turns(workers, dict.fromkeys(workers, bench.scaled(CALLS)), ROUNDS)
    bench.samples["unrecorded call"] = samples

    bench.figure("the call, untraced", stats.median(samples["bare"]), "ns")
    for name, (_, at_most) in CASES.items():
        report = tracers.whole_report(bench, ours[name])
        if not report["patched_bytes"]:
            raise Failure(f"{name}: the OpenCL loader was not hooked")
        if any(row["name"] == "clGetDeviceInfo" for row in report["calls"]):
            raise Failure(f"{name}: the calls were recorded")
        bench.target(name, stats.added(samples[name], samples["bare"]), "ns", at_most=at_most)
