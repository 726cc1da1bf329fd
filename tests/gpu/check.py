#!/usr/bin/env python3
"""Checks gputrace on a machine with an NVIDIA GPU, nvcc, and a Python with PyTorch, CuPy and JAX.

Writes to --out: check.log; fixtures.tar, the small traces of the checks that passed; and
evidence.tar.gz, the other traces and CUPTI's counts. Exits 1 if a check fails.
"""

import argparse
import os
import sys
import tarfile
import tempfile
import time
import traceback
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "support"))

import toolkit
from case import Case, Settings, Skipped
from checks import ALONE, CHECKS
from children import Failure

FIXTURE_BYTES = 256 * 1024
EVIDENCE_BYTES = 15_000_000


def existing(text: str) -> Path:
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return Path(text).resolve()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Checks: {', '.join(CHECKS)}")
    add = parser.add_argument
    add("--gputrace", type=existing, required=True, metavar="PATH")
    add("--out", type=Path, required=True, metavar="DIR")
    add("--cuda11", type=existing, metavar="DIR", help="the output of build-cuda11")
    add("--extra", type=existing, metavar="DIR", help="include/ and lib/ with NPP or OpenCL")
    add("--opencl-driver", default="libnvidia-opencl.so.1", metavar="LIBRARY")
    add("--time-limit", type=float, default=160, metavar="SECONDS", help="for all checks together")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    add("names", nargs="*", help="the checks to run (default: all)")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in CHECKS]:
        parser.error(f"no check is named {', '.join(unknown)}; --help lists them")
    return arguments


def perform(case: Case) -> tuple[str, float]:
    """Returns the verdict and the seconds taken."""
    start = time.monotonic()
    case.folder.mkdir()
    try:
        CHECKS[case.name](case)
    except Skipped as reason:
        return f"skip ({reason})", 0
    except Failure as failure:
        case.problems.append(str(failure))
    except Exception:
        case.problems.append(traceback.format_exc())
    return "FAIL" if case.problems else "pass", time.monotonic() - start


def archive(cases: list[Case], out: Path) -> None:
    fixtures, evidence = [], []
    for case in cases:
        for path in case.folder.glob(f"{case.name}.*"):
            is_small_trace = path.suffix == ".gtrace" and path.stat().st_size <= FIXTURE_BYTES
            if is_small_trace and not case.problems and not case.name.startswith("cupti"):
                fixtures.append(path)
            elif path.suffix in (".gtrace", ".counts", ".maps"):
                evidence.append(path)
    with tarfile.open(out / "fixtures.tar", "w") as tar:
        for path in sorted(fixtures):
            tar.add(path, path.name)
    with tarfile.open(out / "evidence.tar.gz", "w:gz", compresslevel=3) as tar:
        room = EVIDENCE_BYTES
        for size, path in sorted((path.stat().st_size, path) for path in evidence):
            if (room := room - size) >= 0:
                tar.add(path, path.name)


def main() -> int:
    arguments = parse_arguments()
    deadline = time.monotonic() + arguments.time_limit
    settings = Settings(
        arguments.gputrace, arguments.cuda11, arguments.extra, arguments.opencl_driver, deadline
    )
    arguments.out.mkdir(parents=True, exist_ok=True)
    names = [name for name in CHECKS if name in arguments.names or not arguments.names]
    with (
        tempfile.TemporaryDirectory(prefix="gpu-checks-") as scratch,
        ThreadPoolExecutor(arguments.jobs) as pool,
        open(arguments.out / "check.log", "w", buffering=1) as log,
    ):
        log.write(f"GPU: {toolkit.gpu_name()}\nkernel: {os.uname().release}\n")
        cases = [Case(name, settings, Path(scratch).resolve() / name) for name in names]
        futures = {pool.submit(perform, case): case for case in cases if case.name not in ALONE}
        wait(futures)
        futures |= {pool.submit(perform, case): case for case in cases if case.name in ALONE}
        for future in as_completed(futures):
            case, (verdict, seconds) = futures[future], future.result()
            headline = f"{verdict}  {case.name}  {seconds:.0f} s"
            problems = [f"  - {problem}" for problem in case.problems]
            brief = [problem.splitlines()[0][:200] for problem in problems[:3]]
            print(headline, *brief, sep="\n", flush=True)
            print(f"\n===== {headline}", *problems, *case.log, sep="\n", file=log)
        archive(cases, arguments.out)

    failed = [case.name for case in cases if case.problems]
    print(f"{len(failed)} of {len(cases)} failed; details are in {arguments.out / 'check.log'}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
