"""`check` on a loop of launches and reads, with few live buffers and with many"""

import readers
import tracers
from bench import Bench

NEEDS_GPU = False
CALLS = 20_000_000
MANY_BUFFERS = 100_000
ROUNDS = 3


def _cost(bench: Bench, buffers: int, calls: int) -> readers.Cost:
    tracer = tracers.gputrace(bench)
    assert tracer.output
    program = bench.build_opencl("opencl_objects.c")
    readers.cost([*tracer.launcher, program, str(buffers), str(calls)])
    costs = [readers.cost([bench.gputrace, "check", tracer.output]) for _ in range(ROUNDS)]
    tracer.output.unlink()
    return min(costs, key=lambda cost: cost.seconds)


def measure(bench: Bench) -> None:
    calls = bench.scaled(CALLS)
    for buffers in (16, MANY_BUFFERS):
        short, long = _cost(bench, buffers, calls // 10), _cost(bench, buffers, calls)
        label, each_ns = f"{buffers:,} live buffers, per call", long.seconds / calls * 1e9
        bench.target(label, each_ns, "ns", at_most=100)
        bench.target(
            "  time, for 10 times the calls", long.seconds / short.seconds, "x", at_most=12
        )
        growth = long.megabytes / short.megabytes
        bench.target("  memory, for 10 times the calls", growth, "x", at_most=1.5)
        bench.figure("  memory", long.megabytes, "MB")
