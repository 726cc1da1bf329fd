"""`report`, `dump` and `export` on ten million calls, beside uftrace"""

import statistics
from pathlib import Path

import readers
import tracers
from bench import Bench
from children import Argv, Failure, run

NEEDS_GPU = False
CALLS = 10_000_000
SHAPES = {"one function in a loop": 0, "16 threads, a dozen functions, random arguments": 16}
ROUNDS = 3
# For each of uftrace's commands, ours that do its job and how many times as fast they must be.
RIVALS = {
    "report": (10, ["report"]),
    "replay": (2, ["dump"]),
    "dump --chrome": (4, ["export -o - --format perfetto", "export -o - --format chrome"]),
}


def _record(bench: Bench, threads: int) -> tuple[Path, Path]:
    """uftrace records no arguments, which makes its reading as fast as it can be."""
    program, calls = bench.build_opencl("opencl_varied.c"), bench.scaled(CALLS)
    command: Argv = [program, str(threads), str(calls)]
    ours, theirs = tracers.gputrace(bench), bench.path(".uftrace")
    assert ours.output
    run([*ours.launcher, *command], readers.POCL).success()
    if (recorded := tracers.whole_report(bench, ours)["total_calls"]) < calls:
        raise Failure(f"{calls} calls were made and {recorded} recorded")
    uftrace = tracers.uftrace(bench).launcher[0]
    only_opencl = ["--force", "--no-event", "-F", "^cl[A-Z]"]
    run([uftrace, "record", *only_opencl, "-d", theirs, *command], readers.POCL).success()
    return ours.output, theirs


def measure(bench: Bench) -> None:
    for shape, threads in SHAPES.items():
        ours, theirs = _record(bench, threads)
        bench.note(shape)
        for rival, (factor, commands) in RIVALS.items():
            peer = readers.cost(["uftrace", *rival.split(), "-d", theirs]).seconds
            bench.figure(f"uftrace {rival}", peer, "s")
            for command in commands:
                argv: Argv = [bench.gputrace, *command.split(), ours]
                seconds = statistics.median(readers.cost(argv).seconds for _ in range(ROUNDS))
                label = f"  {command.replace(' -o -', '')}: {peer / seconds:.1f}x as fast"
                bench.target(label, seconds, "s", at_most=peer / factor)
