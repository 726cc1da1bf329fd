"""What a command that reads traces costs in time and memory."""

import os
import shlex
import subprocess
import tempfile
import time
from dataclasses import dataclass

from children import Argv, Failure

POCL = {"OCL_ICD_VENDORS": "pocl.icd", "POCL_DEVICES": "basic"}


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    """The most that was resident at once."""


def cost(argv: Argv) -> Cost:
    """Discards the output, so that no disk is measured. Exit status 1 is a verdict, not a fault."""
    with tempfile.TemporaryFile() as errors:
        start = time.monotonic()
        child = subprocess.Popen(
            argv,
            env={**os.environ, **POCL},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.monotonic() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode not in (0, 1):
            errors.seek(0)
            said = errors.read().decode(errors="replace")[-3000:]
            raise Failure(f"`{shlex.join(map(str, argv))}` exited with {child.returncode}\n{said}")
    return Cost(seconds, usage.ru_maxrss * 1024 / 1e6)
