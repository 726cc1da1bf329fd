"""Long-lived programs, each under its own tracer, that take turns at short timed batches.

Starting a program per sample would put seconds between samples that are to be compared.
They are driven through a socket, since some tracers take over the standard streams.
"""

import socket
import struct
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import stats
from bench import Bench
from children import Argv, Child, Failure
from tracers import Tracer

START_SECONDS, BATCH_SECONDS, EXIT_SECONDS, PEER_EXIT_SECONDS = 75, 30, 30, 5


class Worker:
    def __init__(self, bench: Bench, tracer: Tracer, program: Argv, *arguments: str | Path) -> None:
        self.tracer = tracer
        self.calls = 0
        """Calls per thread so far."""
        address = str(bench.path(".socket"))
        self._socket = socket.create_server(address, family=socket.AF_UNIX)
        env = {"OCL_ICD_VENDORS": "pocl.icd", "OMP_NUM_THREADS": "1", "PYTHONHASHSEED": "0"}
        argv = [*tracer.launcher, *program, address, *arguments]
        self._child = Child(argv, {**env, **tracer.env}, bench.scratch)

    def connect(self, deadline: float) -> None:
        self._socket.settimeout(0.2)
        while True:
            try:
                link, _ = self._socket.accept()
                break
            except TimeoutError:
                if not self._child.is_running() or time.monotonic() > deadline:
                    raise Failure(f"never became ready: {self._child.wait(0)}") from None
        self._socket.close()
        self._socket = link
        link.settimeout(BATCH_SECONDS)
        credentials = link.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("3i"))
        self.pid: int = struct.unpack("3i", credentials)[0]
        if self.tracer.library not in Path(f"/proc/{self.pid}/maps").read_text():
            raise Failure(f"did not load {self.tracer.library}: {self._child.command}")

    def time(self, calls: int) -> float:
        """Nanoseconds per call."""
        self.calls += calls
        try:
            self._socket.sendall(b"%d\n" % calls)
            return float(self._socket.recv(64))
        except (OSError, ValueError) as error:
            raise Failure(f"no answer ({error}): {self._child.wait(1)}") from error

    def dismiss(self) -> None:
        self._socket.close()

    def reap(self, since: float) -> None:
        # Only gputrace's output is read. A peer may take minutes to digest its own.
        patience = EXIT_SECONDS if self.tracer.output else PEER_EXIT_SECONDS
        self._child.wait(max(0, since + patience - time.monotonic()))


@contextmanager
def running(bench: Bench, workers: dict[str, Worker]) -> Iterator[None]:
    """Waits until all are ready and ends them afterwards. A peer that cannot start is dropped."""
    everyone = dict(workers)
    try:
        deadline = time.monotonic() + START_SECONDS
        for name, worker in everyone.items():
            try:
                worker.connect(deadline)
            except Failure as failure:
                if not worker.tracer.library:
                    raise
                bench.note(f"{name} is left out: {failure}")
                del workers[name]
        yield
    finally:
        for worker in everyone.values():
            worker.dismiss()
        dismissed = time.monotonic()
        for worker in everyone.values():
            worker.reap(dismissed)


def take_turns(
    workers: Mapping[str, Worker], calls: Mapping[str, int], rounds: int
) -> dict[str, list[float]]:
    trials = {name: partial(worker.time, calls[name]) for name, worker in workers.items()}
    return stats.interleave(trials, rounds)
