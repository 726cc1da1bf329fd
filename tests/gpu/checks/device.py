"""Kernels, call sites and the device timeline, against CUPTI's records and OpenCL's own events."""

import json
import sys
import threading
from collections import Counter
from pathlib import Path

import toolkit
from case import PROGRAMS, Case
from checks.frameworks import ENV
from checks.opencl import only_driver
from children import Argv, Env
from recording import Json, Recording

# Processes that share the GPU lengthen each other's kernels.
GPU = threading.Lock()
SPIN = "void work::spin<1>(char*, int)"


def _track(case: Case, track: str) -> list[Json]:
    trace = case.folder / f"{case.name}.gtrace"
    argv: Argv = [case.settings.gputrace, "dump", trace, "--track", track, "--format", "jsonl"]
    return [json.loads(line) for line in case.attempt(argv).success().stdout.splitlines()]


def _expect_tied_to_calls(case: Case, run: Recording, work: list[Json]) -> None:
    starts = {(call.json["tid"], call.json["start_ns"]) for call in run.calls}
    orphans = [one for one in work if (one["tid"], one["call_start_ns"]) not in starts]
    case.expect(work and not orphans, f"{len(orphans)} of {len(work)} have no call: {orphans[:2]}")
    delays = sorted(one["start_ns"] - (one["call_start_ns"] or 0) for one in work)
    case.log.append(f"shortest delays from call to device: {delays[:10]}")
    case.expect(delays and delays[0] >= 0, "device work starts before its call")


def _compare_with_cupti(case: Case, argv: Argv, env: Env) -> tuple[Recording, list[Json]]:
    injection = case.build("cupti_kernels.cpp", *toolkit.cupti_library_flags())
    with GPU:
        plain = case.attempt(argv, {**env, "CUDA_INJECTION64_PATH": str(injection)}).success()
        run = case.trace(argv, "--device", env=env)
    theirs = [line.split("\t")[1:] for line in plain.stdout.splitlines() if "\t" in line]
    work = _track(case, "device")
    ours = [one for one in work if one["kind"] == "kernel"]
    case.expect_counts(
        "kernels", Counter(one["name"] for one in ours), Counter(name for name, _ in theirs)
    )
    ratio = sum(one["duration_ns"] for one in ours) / sum(int(ns) for _, ns in theirs)
    case.log.append(f"{len(ours)} kernels; device time against CUPTI's: {ratio:.4f}")
    case.expect(abs(ratio - 1) <= 0.02, f"device time is {ratio:.4f} of CUPTI's")
    _expect_tied_to_calls(case, run, work)
    return run, work


def _expect_launches_named(case: Case, run: Recording, work: list[Json]) -> None:
    launched = Counter(call.json["kernel"] for call in run.calls if call.json.get("kernel"))
    ran = Counter(one["name"] for one in work if one["kind"] == "kernel")
    case.expect_counts("launches", launched, ran)


def _timed(case: Case, mode: str, *flags: str) -> tuple[Recording, list[Json]]:
    program = case.build("timed.cu", "-g", "-lnpps", "-lnppc", *flags)
    return _compare_with_cupti(case, [program, mode], {})


def _line_of(source: Path, comment: str) -> int:
    lines = source.read_text().splitlines()
    return 1 + next(index for index, line in enumerate(lines) if line.endswith(comment))


def _expect_streams(case: Case, *flags: str) -> None:
    run, work = _timed(case, "streams", *flags)
    _expect_launches_named(case, run, work)
    site = {"line": _line_of(PROGRAMS / "timed.cu", "// launches")}
    arguments = [run.facts["memory"], 300_000]
    case.expect_calls(run, 60, "cudaLaunchKernel", kernel=SPIN, kernel_args=arguments, site=site)
    case.expect_equal("streams", len({one["stream"] for one in work}), 3)
    others = Counter((one["kind"], one["bytes"]) for one in work if one["kind"] != "kernel")
    case.expect_equal("others", others, {("fill", 4096): 60, ("device_to_host", 1024): 60})
    case.expect_equal("ranges", [one["name"] for one in _track(case, "ranges")], ["work"])


def device_streams(case: Case) -> None:
    _expect_streams(case)


def device_streams_optimised(case: Case) -> None:
    _expect_streams(case, "-O2", "-cudart=shared")


def device_graph(case: Case) -> None:
    run, work = _timed(case, "graph")
    launches = {call.json["start_ns"]: 4 for call in run.find("cudaGraphLaunch")}
    case.expect_equal("work per launch", Counter(one["call_start_ns"] for one in work), launches)


def device_npp(case: Case) -> None:
    _expect_launches_named(case, *_timed(case, "npp"))


def device_torch(case: Case) -> None:
    run, work = _compare_with_cupti(case, [sys.executable, PROGRAMS / "torch_timed.py"], ENV)
    _expect_launches_named(case, run, work)
    names = Counter(one["name"] for one in _track(case, "ranges"))
    case.expect_equal("steps", names["step"], 30)


def device_opencl(case: Case) -> None:
    program = case.build("../../programs/device_work.c", "-cudart=none", "-lOpenCL")
    env = only_driver(case)
    with GPU:
        untraced = case.attempt([program], env).success().stdout
        hidden = case.attempt([case.settings.gputrace, "run", "--device", program], env).success()
        run = case.trace([program, "profiled"], "--device", env=env)
    case.expect_equal("what the program sees", hidden.stdout, untraced)
    work = sorted(_track(case, "device"), key=lambda one: one["call_start_ns"])
    case.expect_equal("durations", [one["duration_ns"] for one in work], run.facts["durations"])
    _expect_launches_named(case, run, work)
    _expect_tied_to_calls(case, run, work)


def gives_way_to_profiler(case: Case) -> None:
    run = case.trace([sys.executable, PROGRAMS / "torch_profiled.py"], "--device", env=ENV)
    case.expect_equal("kernels that torch.profiler saw", run.facts["kernels"], 25)
    reasons = [row["reason"] for row in run.report["untraced"]]
    case.expect(any("uses CUPTI itself" in reason for reason in reasons), f"notes: {reasons}")


def timeline_of_frameworks(case: Case) -> None:
    for script in ("torch_graph.py", "cupy_arrays.py", "jax_descent.py"):
        run = case.trace([sys.executable, PROGRAMS / script], "--device", env=ENV)
        _expect_tied_to_calls(case, run, _track(case, "device"))


def kernels_of_cuda_11(case: Case) -> None:
    run = case.trace([case.cuda11_program("texture_references")], "--device")
    work = _track(case, "device")
    _expect_launches_named(case, run, work)
    _expect_tied_to_calls(case, run, work)


CHECKS = [timeline_of_frameworks, gives_way_to_profiler, kernels_of_cuda_11]
ALONE = [
    device_streams,
    device_streams_optimised,
    device_graph,
    device_npp,
    device_opencl,
    device_torch,
]
