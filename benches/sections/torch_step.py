"""Slowdown of a launch-bound PyTorch training step"""

import importlib.util
import os
import statistics
import sys
from dataclasses import replace

import stats
import tracers
from bench import PROGRAMS, Bench, Missing
from workers import Worker, running, take_turns

NEEDS_GPU = True
# Two runs of one Python program differ by a percent or two for as long as they live, through
# their memory layout. More rounds cannot average that out; more processes can.
PROCESSES, ROUNDS, STEPS = 4, 40, 3
CONTROL = replace(tracers.BARE, name="untraced again")


def measure(bench: Bench) -> None:
    if not importlib.util.find_spec("torch"):
        raise Missing(f"{sys.executable} has no PyTorch")
    # A tracer's output file is its own, so each process needs a fresh one.
    ours = [tracers.gputrace(bench) for _ in range(PROCESSES)]
    ours += [tracers.gputrace(bench, "--device") for _ in range(PROCESSES - 1)]
    peers = tracers.available(bench, tracers.nsys)
    peers += [tracers.nsys(bench) for _ in peers]
    everyone = [tracers.BARE, CONTROL] * PROCESSES + ours + peers

    program, core = [sys.executable, str(PROGRAMS / "torch_step.py")], max(os.sched_getaffinity(0))
    workers = {
        f"{t.name} {i}": Worker(bench, t, program, str(core)) for i, t in enumerate(everyone)
    }
    with running(bench, workers):
        samples = take_turns(workers, dict.fromkeys(workers, STEPS), bench.scaled(ROUNDS))
    bench.samples["torch step"] = samples

    groups: dict[str, list[list[float]]] = {}
    for name, values in samples.items():
        groups.setdefault(workers[name].tracer.name, []).append(values)
    rounds = {
        name: [statistics.median(one_round) for one_round in zip(*processes, strict=True)]
        for name, processes in groups.items()
    }
    bare = rounds.pop("bare")
    bench.figure("the step, untraced", statistics.median(bare) / 1e6, "ms")
    slowdowns = {name: stats.percent_slower(values, bare) for name, values in rounds.items()}
    for name, slower in slowdowns.items():
        if name == "gputrace":
            bench.target(name, slower, "%", at_most=4)
        else:
            bench.figure(name, slower, "%", "the noise" if name == CONTROL.name else "")
    if tracers.NSYS in slowdowns:
        ratio = slowdowns["gputrace --device"].value / slowdowns[tracers.NSYS].value
        bench.target("gputrace --device / Nsight Systems", ratio, "x", at_most=1 / 2)
    reports = [tracers.whole_report(bench, tracer) for tracer in ours]
    counts = {row["name"]: row["count"] for row in reports[0]["calls"]}
    per_step = reports[0]["total_calls"] / counts["cudaDeviceSynchronize"]
    bench.note(f"{per_step:,.0f} calls a step, none lost")
