"""Time for the gate to decide on traces of ten million calls"""

import statistics
import time

from bench import ROOT, Bench
from children import Argv, Failure, run

NEEDS_GPU = False
CALLS_PER_STEP = 4
ENV = {"OCL_ICD_VENDORS": "pocl.icd", "POCL_DEVICES": "basic"}


def _seconds(bench: Bench, arguments: Argv) -> float:
    times = []
    for _ in range(3):
        start = time.monotonic()
        outcome = run([bench.gputrace, *arguments], cwd=bench.scratch)
        times.append(time.monotonic() - start)
        if outcome.status not in (0, 1):
            raise Failure(str(outcome))
    return statistics.median(times)


def measure(bench: Bench) -> None:
    program = bench.build_opencl(str(ROOT / "tests/programs/gate_steps.c"))
    steps = str(bench.scaled(10_000_000) // CALLS_PER_STEP)
    old, new, baseline = bench.path(".gtrace"), bench.path(".gtrace"), bench.path(".json")
    for trace in (old, new):
        command: Argv = [program, "fill", steps, "1", "small"]
        run([bench.gputrace, "run", "-q", "-o", trace, *command], ENV).success()
    run([bench.gputrace, "baseline", "-o", baseline, old], cwd=bench.scratch).success()
    gate = _seconds(bench, ["gate", "--baseline", baseline, new])
    bench.target("gate: a trace against its baseline", gate, "s", at_most=1)
    bench.target("diff: two traces", _seconds(bench, ["diff", old, new]), "s", at_most=1)
