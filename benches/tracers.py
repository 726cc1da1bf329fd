"""How to run a program under gputrace and under each of its peers."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import toolkit
from bench import Bench, Missing
from children import Argv, Env, Failure, run


@dataclass(frozen=True)
class Tracer:
    name: str
    launcher: Argv = ()
    env: Env = field(default_factory=dict)
    library: str = ""
    """Part of a name in the traced program's address map, which proves the tracer attached."""
    output: Path | None = None


BARE = Tracer("bare")
UFTRACE, CUPTI, NSYS = "uftrace, with arguments", "CUPTI", "Nsight Systems"


def gputrace(bench: Bench, *options: str) -> Tracer:
    output = bench.path(".gtrace")
    launcher: Argv = [bench.gputrace, "run", "-o", output, *options, "--"]
    return Tracer(" ".join(["gputrace", *options]), launcher, output=output)


def whole_report(bench: Bench, tracer: Tracer) -> dict[str, Any]:
    """The report on gputrace's output. A figure for a trace with gaps would mean nothing."""
    assert tracer.output
    outcome = run([bench.gputrace, "report", tracer.output, "--format", "json"]).success()
    report: dict[str, Any] = json.loads(outcome.stdout)
    if report["lost"] or not report["complete"]:
        raise Failure(f"the trace has lost={report['lost']}, complete={report['complete']}")
    return report


def _installed(name: str, given: Path | None, remedy: str) -> Path:
    if found := given or shutil.which(name):
        return Path(found)
    raise Missing(f"{name} is missing: {remedy}")


def uftrace(bench: Bench) -> Tracer:
    program, output = (
        _installed("uftrace", None, "run `scripts/setup test`"),
        bench.path(".uftrace"),
    )
    arguments = ["-A", "clGetDeviceInfo@arg1,arg2,arg3,arg4,arg5", "-R", "clGetDeviceInfo@retval"]
    launcher: Argv = [program, "record", "--force", "--no-event", "-d", output, *arguments]
    return Tracer(UFTRACE, launcher, library="libmcount")


def intercept_layer(bench: Bench) -> Tracer:
    program = _installed("cliloader", bench.cliloader, "give its path with --cliloader")
    launcher: Argv = [program, "--quiet", "--chrome-call-logging", "--dump-dir", bench.path("")]
    return Tracer("Intercept Layer, timeline", launcher, library="libOpenCL.so.1.2")


def intercept_layer_with_device(bench: Bench) -> Tracer:
    host_only = intercept_layer(bench)
    launcher: Argv = [*host_only.launcher, "--chrome-device-timeline"]
    return Tracer("Intercept Layer, both timelines", launcher, library=host_only.library)


def cupti(bench: Bench) -> Tracer:
    try:
        library = bench.build("cupti_discard.cpp", *toolkit.cupti_library_flags())
    except Failure as failure:
        raise Missing(f"CUPTI is missing: {failure}") from failure
    return Tracer(CUPTI, env={"CUDA_INJECTION64_PATH": str(library)}, library=library.name)


def nsys(bench: Bench) -> Tracer:
    program = _installed("nsys", bench.nsys, "give its path with --nsys")
    options = ["-t", "cuda", "-s", "none", "--cpuctxsw=none"]
    launcher: Argv = [program, "profile", *options, "-o", bench.path("-nsys")]
    return Tracer(NSYS, launcher, library="ToolsInjection")


def available(bench: Bench, *peers: Callable[[Bench], Tracer]) -> list[Tracer]:
    """The peers that this machine has. The others get a note."""
    found = []
    for peer in peers:
        try:
            found.append(peer(bench))
        except Missing as reason:
            bench.note(str(reason))
    return found
