"""A billion calls: none lost, flat memory while they are recorded, and what reading them costs"""

import json
import re
import statistics
from pathlib import Path

import readers
import tracers
from bench import Bench
from children import Argv, Failure, run
from workers import Worker, running

NEEDS_GPU = False
BATCHES, BATCH_CALLS = 100, 10_000_000
# The first batches touch the ring's pages and size the recorder's buffers.
WARM_UP_SHARE = 0.1


def _resident_mebibytes(pid: int) -> float:
    found = re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    assert found
    return int(found[1]) / 1024


def _read(bench: Bench, trace: Path, duration_ns: int) -> None:
    def cost(command: str, *paths: Path) -> readers.Cost:
        argv: Argv = [bench.gputrace, *command.split(), *paths, trace]
        return readers.cost(argv)

    bench.target("report", min(cost("report").seconds for _ in range(3)), "s", at_most=5)
    window = f"--from {duration_ns // 2}ns --to {duration_ns // 2 + 1_000_000}ns"
    for command in ("report", "dump", "export -o - --format perfetto"):
        seconds = statistics.median(cost(f"{command} {window}").seconds for _ in range(9))
        bench.target(f"{command.split()[0]} of one millisecond", seconds * 1000, "ms", at_most=50)
    baseline = bench.path(".json")
    commands = {
        "report --format json": [],
        "report --format html": [],
        "dump": [],
        "export -o - --format perfetto": [],
        "export -o - --format chrome": [],
        "check": [],
        "baseline -o": [baseline],
        "gate --baseline": [baseline],
        "diff": [trace],
    }
    for command, paths in commands.items():
        whole = cost(command, *paths)
        bench.target(f"{command}, in {whole.seconds:.0f} s", whole.megabytes, "MB", at_most=500)
    # All of it would take as long as every other section together.
    tenth = cost(f"export --format parquet --to {duration_ns // 10}ns -o", bench.path(""))
    bench.target(
        f"Parquet of a tenth, in {tenth.seconds:.0f} s", tenth.megabytes, "MB", at_most=500
    )


def measure(bench: Bench) -> None:
    ours = tracers.gputrace(bench)
    assert ours.output
    worker = Worker(bench, ours, [bench.build_opencl("opencl_calls.c")], "1", "query")
    batches = bench.scaled(BATCHES)
    with running(bench, {ours.name: worker}):
        so_far = run([bench.gputrace, "report", ours.output, "--format", "json"]).success()
        recorder = json.loads(so_far.stdout)["traces"][0]["run"]["recorder_pid"]
        pids = {"the program": worker.pid, "the recorder": recorder}
        sizes = bench.samples["long run"] = {name: [] for name in pids}
        for _ in range(batches):
            worker.time(bench.scaled(BATCH_CALLS))
            for name, pid in pids.items():
                sizes[name].append(_resident_mebibytes(pid))

    report = tracers.whole_report(bench, ours)
    recorded = sum(row["count"] for row in report["calls"] if row["name"] == "clGetDeviceInfo")
    if recorded != worker.calls:
        raise Failure(f"{worker.calls} calls were made and {recorded} recorded")
    size = ours.output.stat().st_size
    bench.figure("the trace", size / 2**20, "MiB", f"{recorded:,} calls, none lost")
    for name, values in sizes.items():
        warm = max(values[: 1 + int(batches * WARM_UP_SHARE)])
        bench.figure(f"{name}, once warm", warm, "MiB")
        bench.target("  growth after that", max(values) - warm, "MiB", at_most=1)
    _read(bench, ours.output, report["duration_ns"])
    ours.output.unlink()
