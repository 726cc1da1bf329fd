"""Types at a shell: runs a traced echoes.c, suspends it, resumes it and interrupts it."""

import os
import pty
import re
import shlex
import signal
import sys
import time
from pathlib import Path

shell, terminal = pty.fork()
if shell == 0:
    # Tests that were started in the background inherit it ignored.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execvpe("bash", ["bash", "--norc", "-i"], {**os.environ, "PS1": "prompt>", "HISTFILE": ""})


def wait_until_stopped(shown: bytes) -> None:
    """The shell watches only gputrace. A program yet to get a core would read the next keys."""
    pid = int(re.findall(rb"(\d+) ready", shown)[0])
    while "T (stopped)" not in Path(f"/proc/{pid}/status").read_text():
        time.sleep(0.01)


shown = unread = b""
for keys, answers in [
    ("", ["prompt>"]),
    (shlex.join(sys.argv[1:]) + "\n", [" ready"]),
    ("1\n", [" called"]),
    ("\x1a", ["Stopped", "prompt>"]),
    ("fg\n", [" resumed"]),
    ("2\n", [" called"]),
    ("\x03", ["2 calls", "prompt>"]),
    ("echo status $?\n", ["status 130"]),
]:
    if keys == "fg\n":
        wait_until_stopped(shown)
    os.write(terminal, keys.encode())
    for answer in map(str.encode, answers):
        while answer not in unread:
            screen = os.read(terminal, 4096)
            os.write(1, screen)
            shown, unread = shown + screen, unread + screen
        unread = unread.partition(answer)[2]
