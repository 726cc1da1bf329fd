"""Drives a program that draws on a terminal, and times its frames."""

import fcntl
import os
import re
import select
import struct
import subprocess
import termios
import time
from pathlib import Path

from children import Argv, Failure

COLUMNS, ROWS = 200, 50
END_OF_FRAME = b"\x1b[?2026l"
DRAWING = re.compile(r"\x1b\[(\d*);?(\d*)H|\x1b\[[0-9;:?]*[a-zA-Z]|([^\x1b]+)")


class Terminal:
    def __init__(self, argv: Argv) -> None:
        self._outside, inside = os.openpty()
        fcntl.ioctl(inside, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
        env = {**os.environ, "TERM": "xterm-256color", "LC_ALL": "C.UTF-8"}
        self._unread = b""
        self._cells = [[" "] * COLUMNS for _ in range(ROWS)]
        self.sent_at = time.monotonic()
        self._child = subprocess.Popen(argv, stdin=inside, stdout=inside, stderr=inside, env=env)
        os.close(inside)

    def close(self) -> None:
        self._child.kill()
        self._child.wait()
        os.close(self._outside)

    def send(self, keys: str) -> None:
        self.sent_at = time.monotonic()
        os.write(self._outside, keys.encode())

    def row(self, index: int) -> str:
        return "".join(self._cells[index])

    def frame(self, patience: float) -> tuple[float, set[int]] | None:
        """Seconds from the last keys to the end of the next frame, and the rows that it drew."""
        while END_OF_FRAME not in self._unread:
            if not select.select([self._outside], [], [], patience)[0]:
                return None
            try:
                self._unread += os.read(self._outside, 1 << 16)
            except OSError:
                raise Failure(f"the program ended: {self._unread[-2000:]!r}") from None
        seconds = time.monotonic() - self.sent_at
        frame, self._unread = self._unread.split(END_OF_FRAME, 1)
        rows, y, x = set(), 0, 0
        for step in DRAWING.finditer(frame.decode()):
            if text := step[3]:
                self._cells[y][x : x + len(text)] = text
                rows.add(y)
                x += len(text)
            elif step[1] is not None:
                y, x = int(step[1] or 1) - 1, int(step[2] or 1) - 1
        return seconds, rows

    def cpu_ns(self) -> int:
        tasks = Path(f"/proc/{self._child.pid}/task").glob("*/schedstat")
        return sum(int(task.read_text().split()[0]) for task in tasks)

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self._child.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6
