"""A billion calls: none lost, and flat memory in the program and in the recorder"""

import json
import re
from pathlib import Path

import tracers
from bench import Bench
from children import Failure, run
from workers import Worker, running

NEEDS_GPU = False
BATCHES, BATCH_CALLS = 100, 10_000_000
# The first batches touch the ring's pages and size the recorder's buffers.
WARM_UP_SHARE = 0.1


def _resident_mebibytes(pid: int) -> float:
    found = re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    assert found
    return int(found[1]) / 1024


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
    ours.output.unlink()
    bench.figure("the trace", size / 2**20, "MiB", f"{recorded:,} calls, none lost")
    for name, values in sizes.items():
        warm = max(values[: 1 + int(batches * WARM_UP_SHARE)])
        bench.figure(f"{name}, once warm", warm, "MiB")
        bench.target("  growth after that", max(values) - warm, "MiB", at_most=1)
