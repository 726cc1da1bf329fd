#!/usr/bin/env python3
"""Measures what gputrace costs, beside its peers and its targets.

Each comparison is made within one run, in interleaved rounds. A figure is the median over rounds,
and ± is half its 95% interval. Exits 1 if a target is missed or a section fails.
"""

import argparse
import importlib
import json
import os
import pkgutil
import re
import sys
import tempfile
import traceback
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests/support"))

import sections
import toolkit
from bench import ROOT, Bench, Missing
from children import Failure

SECTIONS = {
    module.name.replace("_", "-"): importlib.import_module(f"sections.{module.name}")
    for module in pkgutil.iter_modules(sections.__path__)
}


def program(text: str) -> Path:
    if not os.access(text, os.X_OK):
        raise argparse.ArgumentTypeError(f"{text} is not a program")
    return Path(text).absolute()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Sections: {', '.join(SECTIONS)}")
    add = parser.add_argument
    add("--gputrace", type=program, default=str(ROOT / "target/release/gputrace"), metavar="PATH")
    add("--cliloader", type=program, metavar="PATH", help="the OpenCL Intercept Layer's launcher")
    add("--nsys", type=program, metavar="PATH", help="Nsight Systems, if not on the PATH")
    add("--samples", type=Path, metavar="FILE", help="write every round's measurement as JSON")
    add("--quick", action="store_true", help="a tenth of the work, to try the benchmark itself")
    add("names", nargs="*", help="the sections to run (default: all that this machine can)")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in SECTIONS]:
        parser.error(f"no section is named {', '.join(unknown)}; --help lists them")
    return arguments


def describe_machine(gpu: str | None) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores = f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else 'an unknown CPU'}"
    return f"{cores}; Linux {os.uname().release}; {gpu or 'no GPU'}"


def main() -> int:
    arguments, gpu = parse_arguments(), toolkit.gpu_name()
    print(describe_machine(gpu))
    failed = []
    with tempfile.TemporaryDirectory(prefix="bench-", ignore_cleanup_errors=True) as scratch:
        bench = Bench(
            arguments.gputrace, arguments.cliloader, arguments.nsys, arguments.quick, Path(scratch)
        )
        for name in arguments.names or SECTIONS:
            section = SECTIONS[name]
            bench.heading(f"{name}: {section.__doc__}".splitlines()[0])
            try:
                if section.NEEDS_GPU and not gpu:
                    raise Missing("there is no NVIDIA GPU")
                section.measure(bench)
            except Missing as reason:
                bench.note(f"skipped: {reason}")
            except Exception as error:
                failed.append(name)
                print(
                    f"  FAILED: {error if isinstance(error, Failure) else traceback.format_exc()}"
                )
            if arguments.samples:
                arguments.samples.write_text(json.dumps(bench.samples))
    print(f"\ntargets missed: {bench.missed}; sections failed: {', '.join(failed) or 'none'}")
    return 1 if failed or bench.missed else 0


if __name__ == "__main__":
    sys.exit(main())
