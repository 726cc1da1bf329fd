"""Time added to an empty OpenCL kernel by a device timeline (PoCL)"""

import stats
import tracers
from bench import Bench
from workers import Worker, running, take_turns

NEEDS_GPU = False
ROUNDS, LAUNCHES = 40, 5000


def measure(bench: Bench) -> None:
    program = [bench.build_opencl("opencl_calls.c")]
    ours = tracers.gputrace(bench, "--device")
    peers = tracers.available(bench, tracers.intercept_layer_with_device)
    everyone = (tracers.BARE, tracers.gputrace(bench), ours, *peers)
    workers = {tracer.name: Worker(bench, tracer, program, "1", "launch") for tracer in everyone}
    with running(bench, workers):
        samples = take_turns(workers, dict.fromkeys(workers, LAUNCHES), bench.scaled(ROUNDS))
    bench.samples["opencl device"] = samples

    timed = sum(row["count"] for row in tracers.whole_report(bench, ours)["kernels"])
    bare = samples.pop("bare")
    bench.figure("queueing and running it, untraced", stats.median(bare), "ns")
    added = {name: stats.added(values, bare) for name, values in samples.items()}
    for name, estimate in added.items():
        bench.figure(name, estimate, "ns", f"{timed:,} kernels" if name == ours.name else "")
    for peer in (peer for peer in peers if peer.name in added):
        ratio = added[ours.name].value / added[peer.name].value
        bench.target("gputrace --device / Intercept Layer", ratio, "x", at_most=1 / 2)
