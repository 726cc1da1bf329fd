"""Types at a shell: runs a traced echoes.c, suspends it, resumes it and interrupts it."""

import os
import pty
import shlex
import signal
import sys

shell, terminal = pty.fork()
if shell == 0:
    # Tests that were started in the background inherit it ignored.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execvpe("bash", ["bash", "--norc", "-i"], {**os.environ, "PS1": "prompt>", "HISTFILE": ""})

unread = b""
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
    os.write(terminal, keys.encode())
    for answer in map(str.encode, answers):
        while answer not in unread:
            screen = os.read(terminal, 4096)
            os.write(1, screen)
            unread += screen
        unread = unread.partition(answer)[2]
