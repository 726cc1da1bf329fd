"""Time added to an empty OpenCL kernel by a device timeline (PoCL)"""

from dataclasses import replace

import stats
import tracers
from bench import Bench
from workers import Worker, running, take_turns

NEEDS_GPU = False
ROUNDS, LAUNCHES = 40, 5000


def _compare(bench: Bench, device: str) -> None:
    program = [bench.build_opencl("opencl_calls.c")]
    ours = tracers.gputrace(bench, "--device")
    peers = tracers.available(bench, tracers.intercept_layer_with_device)
    everyone = (tracers.BARE, tracers.gputrace(bench), ours, *peers)
    on_device = (replace(tracer, env={"POCL_DEVICES": device}) for tracer in everyone)
    workers = {tracer.name: Worker(bench, tracer, program, "1", "launch") for tracer in on_device}
    with running(bench, workers):
        samples = take_turns(workers, dict.fromkeys(workers, LAUNCHES), bench.scaled(ROUNDS))
    bench.samples[f"opencl device, {device}"] = samples

    timed = sum(row["count"] for row in tracers.whole_report(bench, ours)["kernels"])
    bare = samples.pop("bare")
    bench.figure(f"on the {device} device, untraced", stats.median(bare), "ns")
    added = {name: stats.added(values, bare) for name, values in samples.items()}
    for name, estimate in added.items():
        bench.figure(name, estimate, "ns", f"{timed:,} kernels" if name == ours.name else "")
    for peer in (peer for peer in peers if peer.name in added):
        ratio = added[ours.name].value / added[peer.name].value
        bench.target("gputrace --device / Intercept Layer", ratio, "x", at_most=1 / 2)


def measure(bench: Bench) -> None:
    # The first runs a kernel inside the call. The second has threads, and is far noisier.
    for device in ("basic", "pthread"):
        _compare(bench, device)
