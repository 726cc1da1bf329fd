"""Wall time added to a program that loads its libraries and exits"""

import time
from collections.abc import Callable
from functools import partial

import stats
import tracers
from bench import Bench
from children import Argv, run
from tracers import Tracer

NEEDS_GPU = False
ROUNDS = 31


def _milliseconds(bench: Bench, make_tracer: Callable[[Bench], Tracer], command: Argv) -> float:
    # A new output each time: replacing the last one is not part of starting.
    tracer = make_tracer(bench)
    start = time.perf_counter()
    run([*tracer.launcher, *command], tracer.env, bench.scratch).success()
    return (time.perf_counter() - start) * 1e3


def _compare(
    bench: Bench, title: str, command: Argv, at_most: float, *peers: Callable[[Bench], Tracer]
) -> None:
    makers: list[Callable[[Bench], Tracer]] = [lambda _: tracers.BARE, tracers.gputrace]
    makers += [peer for peer in peers if tracers.available(bench, peer)]
    trials = {make(bench).name: partial(_milliseconds, bench, make, command) for make in makers}
    samples = bench.samples[f"start-up, {title}"] = stats.interleave(trials, bench.scaled(ROUNDS))
    bench.figure(f"{title}, untraced", stats.median(samples["bare"]), "ms")
    for name in list(samples)[1:]:
        added = stats.added(samples[name], samples["bare"])
        if name == "gputrace":
            bench.target(f"  {name}", added, "ms", at_most)
        else:
            bench.figure(f"  {name}", added, "ms")


def measure(bench: Bench) -> None:
    program = bench.build_opencl("load.c")
    _compare(bench, "OpenCL", [program], 10, tracers.uftrace, tracers.intercept_layer)
    for release, libraries in bench.npp_releases().items():
        _compare(bench, f"all of {release}", [program, *libraries], 50)
