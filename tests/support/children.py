"""Child processes with time limits, for the GPU checks and the benchmarks."""

import contextlib
import os
import shlex
import signal
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Argv = Sequence[str | Path]
Env = Mapping[str, str]


class Failure(Exception):
    """A failure whose message says all there is to say."""


@dataclass(frozen=True)
class Outcome:
    command: str
    status: int | None
    """None if the time limit ended it."""
    stdout: str
    stderr: str

    def __str__(self) -> str:
        ending = "timed out" if self.status is None else f"exited with {self.status}"
        return f"`{self.command}` {ending}\n{self.stdout[-3000:]}{self.stderr[-6000:]}".rstrip()

    def success(self) -> "Outcome":
        if self.status != 0:
            raise Failure(str(self))
        return self


class Child:
    """A started command, in a process group of its own."""

    def __init__(self, argv: Argv, env: Env | None = None, cwd: Path | None = None) -> None:
        self.command = shlex.join(map(str, argv))
        # Files, not pipes: a descendant that outlives the command would hold a pipe open.
        self._outputs = [tempfile.TemporaryFile() for _ in range(2)]  # noqa: SIM115
        self._timed_out = False
        try:
            self._process = subprocess.Popen(
                argv,
                env={**os.environ, **(env or {})},
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=self._outputs[0],
                stderr=self._outputs[1],
                start_new_session=True,
            )
        except OSError as error:
            raise Failure(f"cannot start `{self.command}`: {error}") from error

    def is_running(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        if self._process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def _time_out(self) -> None:
        self._timed_out = True
        self.kill()

    def wait(self, timeout: float) -> Outcome:
        # Popen's own timeout polls, which would blur the start-up measurements.
        timer = threading.Timer(timeout, self._time_out)
        timer.start()
        try:
            status = self._process.wait()
        finally:
            timer.cancel()
            self.kill()
        texts = []
        for output in self._outputs:
            output.seek(0)
            texts.append(output.read().decode(errors="replace"))
        return Outcome(self.command, None if self._timed_out else status, *texts)


def run(
    argv: Argv, env: Env | None = None, cwd: Path | None = None, timeout: float = 120
) -> Outcome:
    return Child(argv, env, cwd).wait(timeout)
