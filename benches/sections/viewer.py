"""`view` on a hundred million calls, in a terminal of 200 by 50"""

import statistics
import time
from contextlib import closing
from itertools import cycle
from pathlib import Path

import readers
import tracers
from bench import Bench
from children import Failure, run
from sections.reading import SHAPES
from terminal import Terminal

NEEDS_GPU = False
CALLS = 100_000_000
# A held key repeats about this often.
KEY_SECONDS = 0.03
PAGE_DOWN = "\x1b[6~"
# Every key changes the screen: tables, the log, and the timeline from the whole run to one call.
TOUR = [
    *"3>r<4",
    *["j"] * 10,
    *[PAGE_DOWN] * 10,
    *"Gkkk\r\rg1s2",
    *"+" * 22,
    *"lhLHnnN",
    *"-" * 12,
    *"vllvz\x1b0?q1",
]


def _press(terminal: Terminal, key: str) -> list[float]:
    """When each frame came that answered it. The top row also changes by itself."""
    terminal.send(key)
    frames: list[float] = []
    while frame := terminal.frame(KEY_SECONDS if frames else 1):
        if frame[1] != {0}:
            frames.append(frame[0])
    return frames


def _is_busy(terminal: Terminal) -> bool:
    return "%" in terminal.row(0)


def _await(terminal: Terminal, words: str) -> float:
    while frame := terminal.frame(5):
        if words in terminal.row(-1):
            return frame[0]
    raise Failure(f"{words!r} never came; the last row is {terminal.row(-1)!r}")


def _p99_ms(seconds: list[float]) -> float:
    return 1000 * statistics.quantiles(seconds, n=100, method="inclusive")[-1]


def _first_frame_ms(bench: Bench, trace: Path) -> float:
    with closing(Terminal([bench.gputrace, "view", trace])) as terminal:
        return 1000 * _await(terminal, "quit")


def explore(bench: Bench, trace: Path) -> None:
    first = statistics.median(_first_frame_ms(bench, trace) for _ in range(5))
    bench.target("first frame", first, "ms", at_most=200)
    with closing(Terminal([bench.gputrace, "view", trace])) as terminal:
        began = time.monotonic()
        _await(terminal, "quit")
        presses: list[list[float]] = []
        keys, read_seconds = cycle(TOUR), 0.0
        while _is_busy(terminal) or len(presses) < 3 * len(TOUR) or len(presses) % len(TOUR):
            presses.append(_press(terminal, next(keys)))
            if _is_busy(terminal):
                read_seconds = time.monotonic() - began
        answered = [frames for frames in presses if frames]
        remark = f"of {len(presses)} keys; {len(presses) - len(answered)} changed nothing"
        bench.target("a key's frame, p99", _p99_ms([f[0] for f in answered]), "ms", at_most=16)
        bench.figure("  its last frame, p99", _p99_ms([f[-1] for f in answered]), "ms", remark)
        bench.figure("index, tables and findings, meanwhile", read_seconds, "s")

        terminal.send("/absent\r")
        _await(terminal, "esc cancels")
        time.sleep(0.05)
        terminal.send("\x1b")
        bench.target("cancelling a search", 1000 * _await(terminal, "cancelled"), "ms", at_most=16)
        terminal.send("/result:1234\r")
        bench.figure("a search that reads every call", _await(terminal, "no call matches"), "s")

        while terminal.frame(0.5):
            pass
        before_ns = terminal.cpu_ns()
        time.sleep(2)
        bench.target("CPU in 2 s of idling", (terminal.cpu_ns() - before_ns) / 1e6, "ms", at_most=0)
        bench.target("memory, at its peak", terminal.peak_megabytes(), "MB", at_most=300)


def measure(bench: Bench) -> None:
    program = bench.build_opencl("opencl_varied.c")
    for shape, threads in SHAPES.items():
        tracer = tracers.gputrace(bench)
        assert tracer.output
        calls = str(bench.scaled(CALLS))
        run([*tracer.launcher, program, str(threads), calls], readers.POCL).success()
        bench.note(f"{shape}: {tracers.whole_report(bench, tracer)['total_calls']:,} calls")
        explore(bench, tracer.output)
        tracer.output.unlink()
