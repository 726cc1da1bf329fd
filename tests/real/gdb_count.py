"""Counts entries into the OpenCL loader's exported functions, with a gdb breakpoint on each.

    COUNTS=counts.json gdb -batch -x gdb_count.py --args PROGRAM

Breakpoints see a call however its function was found, at about half a millisecond each.
Functions listed in SKIP get none.
"""

import json
import os
import subprocess
from pathlib import Path

import gdb

breakpoints: dict[str, gdb.Breakpoint] = {}


def exported_functions(library: str) -> list[str]:
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    rows = (line.split() for line in listing.splitlines())
    return [name.partition("@")[0] for _, kind, name in rows if kind == "T"]


def loader() -> gdb.Objfile | None:
    return next((file for file in gdb.objfiles() if "/libOpenCL.so" in file.filename), None)


gdb.execute("set startup-with-shell off")
gdb.execute("set disable-randomization off")
gdb.execute("set print thread-events off")
# Reading LLVM's symbols would take longer than the programs run.
gdb.execute("set auto-solib-add off")
gdb.execute("catch load libOpenCL")
gdb.execute("run")
gdb.execute("delete")
gdb.execute("sharedlibrary libOpenCL")

library = loader()
assert library, "the program never loaded OpenCL"
for name in set(exported_functions(library.filename)) - set(os.environ.get("SKIP", "").split()):
    # By address: by name, gdb would also stop in the callers' PLT stubs.
    breakpoints[name] = gdb.Breakpoint(f"*{name}", internal=True)
    breakpoints[name].ignore_count = 2**30

gdb.execute("set breakpoint always-inserted on")
gdb.execute("continue")
assert gdb.convenience_variable("_exitcode") is not None, "the program did not exit"
counts = {name: point.hit_count for name, point in breakpoints.items() if point.hit_count}
Path(os.environ["COUNTS"]).write_text(json.dumps(counts))
