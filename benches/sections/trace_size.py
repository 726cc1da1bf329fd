"""Size of the trace per call, on real programs"""

import json
import shutil

import tracers
from bench import ROOT, Bench
from children import run

NEEDS_GPU = False
# In a shorter trace the file's description of itself outweighs the calls.
MIN_CALLS = 10_000


def measure(bench: Bench) -> None:
    folder = ROOT / "tests/real"
    for name, program in json.loads((folder / "programs.json").read_text()).items():
        if not shutil.which(program["command"][0]):
            bench.note(f"{name} is missing: run `scripts/setup test`")
            continue
        ours = tracers.gputrace(bench)
        assert ours.output
        env = {"OCL_ICD_VENDORS": "pocl.icd", **program.get("env", {})}
        run([*ours.launcher, *program["command"]], env, folder).success()
        calls = tracers.whole_report(bench, ours)["total_calls"]
        label, size = f"{name}, {calls:,} calls", ours.output.stat().st_size / calls
        if calls > MIN_CALLS:
            bench.target(label, size, "bytes", at_most=8)
        else:
            bench.figure(label, size, "bytes", "too short for the target")
