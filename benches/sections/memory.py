"""Resident memory added to the traced program"""

import re
from collections.abc import Sequence
from pathlib import Path

import tracers
from bench import Bench
from workers import Worker, running

NEEDS_GPU = False
MANY_THREADS = 17
# Enough to touch every page of a thread's ring.
CALLS = 200_000
MEBIBYTE = 2**20
HOOKED_CODE = re.compile(r"\S+ ..x. .*/lib(OpenCL|npp)")


def _resident_mebibytes(pid: int) -> float:
    """All but the hooked libraries' code, where the patched pages are."""
    mappings = re.split(r"^(?=[0-9a-f]+-)", Path(f"/proc/{pid}/smaps").read_text(), flags=re.M)
    counted = "".join(mapping for mapping in mappings if not HOOKED_CODE.match(mapping))
    return sum(map(int, re.findall(r"^Rss: +(\d+)", counted, re.M))) / 1024


def _added(bench: Bench, threads: int, libraries: Sequence[Path] = ()) -> tuple[float, float]:
    """Mebibytes apart from patched pages, and mebibytes of them."""
    program, ours = [bench.build_opencl("opencl_calls.c")], tracers.gputrace(bench)
    workers = {
        tracer.name: Worker(bench, tracer, program, str(threads), "query", *libraries)
        for tracer in (tracers.BARE, ours)
    }
    with running(bench, workers):
        for worker in workers.values():
            worker.time(CALLS)
        bare, traced = (_resident_mebibytes(worker.pid) for worker in workers.values())
    return traced - bare, tracers.whole_report(bench, ours)["patched_bytes"] / MEBIBYTE


def measure(bench: Bench) -> None:
    per_thread = (_added(bench, MANY_THREADS)[0] - _added(bench, 1)[0]) / (MANY_THREADS - 1)
    bench.target("per live calling thread", per_thread, "MiB", at_most=1)
    for title, libraries in {"OpenCL": (), **bench.npp_releases()}.items():
        added, patched = _added(bench, 1, libraries)
        bench.target(f"the program, with {title}", added - per_thread, "MiB", at_most=16)
        bench.figure("  patched pages", patched, "MiB")
