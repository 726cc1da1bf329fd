"""How often the gate is wrong, on PoCL, with and without a busy neighbour"""

import json
import os
import shlex
import sys
from typing import Any

from bench import ROOT, Bench
from children import Argv, Child, Failure, run

NEEDS_GPU = False
SECONDS_EACH, PILOT_SECONDS, COMPARISONS = 60, 12, 2000
STEPS = 50
# The work that is made longer, and PoCL's device: `basic` runs it inside the call.
PROGRAMS = {"kernel": "pthread", "fill": "basic"}
METHODS = {
    "paired": "paired",
    "five_against_five": "5 runs, baseline of 5",
    "five_against_one": "1 run, baseline of 5",
    "one_against_one": "1 run, baseline of 1",
    "plain_threshold": "plain 5% threshold",
}
# It keeps a core busy and streams through memory, in bursts of uneven length.
NEIGHBOUR = """
import random, time
block = bytearray(32 << 20)
while True:
    until = time.monotonic() + random.uniform(0.05, 1)
    while time.monotonic() < until:
        bytes(block)
    time.sleep(random.uniform(0, 0.2))
"""


def _calibrate(bench: Bench, work: str, percent: int, seconds: int, comparisons: int) -> Any:
    program = bench.build_opencl(str(ROOT / "tests/programs/gate_steps.c"))
    same, slower = (shlex.join([str(program), work, str(STEPS), str(n)]) for n in (100, percent))
    options = ["--json", f"--time-limit={seconds}s", f"--comparisons={comparisons}"]
    argv: Argv = [bench.gputrace, "calibrate", *options, "--slower", slower, same]
    env = {"OCL_ICD_VENDORS": "pocl.icd", "POCL_DEVICES": PROGRAMS[work]}
    calibration = json.loads(run(argv, env, bench.scratch, seconds + 120).success().stdout)
    if not calibration["slowdown"]:
        raise Failure(f"{percent}% of the {work}'s work is not measurably slower")
    return calibration


def _percent_of_work(bench: Bench, work: str) -> int:
    """A call has a fixed cost too, so it takes more than 10% more work to make it 10% slower."""
    more = 25
    change: float = _calibrate(bench, work, 100 + more, PILOT_SECONDS, 1)["slowdown"]["change"]
    return 100 + round(more * 0.1 / change)


def _show(bench: Bench, results: list[Any], is_quiet: bool) -> None:
    for result in results:
        method, is_changed = METHODS[result["method"]], result["is_changed"]
        failed, undecided = (
            100 * result[k] / result["comparisons"] for k in ("failed", "undecided")
        )
        if is_changed and method == "paired" and is_quiet:
            bench.target(f"{method}: 10% slowdowns missed", 100 - failed, "%", at_most=5)
        elif is_changed:
            bench.figure(f"{method}: 10% slowdowns missed", 100 - failed, "%")
        elif result["method"] == "plain_threshold":
            bench.figure(f"{method}: false failures", failed, "%")
        else:
            bench.target(f"{method}: false failures", failed, "%", at_most=0.5)
            if is_quiet:
                bench.target(f"{method}: undecided", undecided, "%", at_most=5)
            else:
                bench.figure(f"{method}: undecided", undecided, "%")
        if method == "paired":
            bench.figure(
                f"{method}: runs needed", result["runs_used"] / result["comparisons"], "runs"
            )


def measure(bench: Bench) -> None:
    # Longer series give comparisons that share fewer runs.
    seconds = int(os.environ.get("GATE_CALIBRATION_SECONDS", 10 if bench.quick else SECONDS_EACH))
    percents = {work: _percent_of_work(bench, work) for work in PROGRAMS}
    for is_quiet in (True, False):
        neighbour = None if is_quiet else Child([sys.executable, "-c", NEIGHBOUR])
        try:
            for work, percent in percents.items():
                calibration = _calibrate(bench, work, percent, seconds, COMPARISONS)
                company = "alone" if is_quiet else "with a busy neighbour"
                rounds, slowdown = calibration["rounds"], calibration["slowdown"]
                bench.note(f"{work}, {company}: {COMPARISONS} comparisons on {rounds} rounds")
                bench.figure(f"{slowdown['name']} is slower by", 100 * slowdown["change"], "%")
                _show(bench, calibration["results"], is_quiet)
        finally:
            if neighbour:
                neighbour.kill()
                neighbour.wait(5)
