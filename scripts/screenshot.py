#!/usr/bin/env python3
"""Opens a trace in the viewer, presses keys, and saves the screen as SVG.

scripts/screenshot.py app.gtrace -o timeline.svg --keys '2 + + +'

Without arguments it makes the README's picture, from a trace that was recorded on a GPU.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from xml.sax.saxutils import escape

ROOT = Path(__file__).resolve().parents[1]
README_TRACE = str(ROOT / "tests/fixtures/gpu/device-streams.gtrace")
README_PICTURE = ROOT / "docs/viewer.svg"
README_KEYS = "3 l t - - n n v L l l l l l l"
WIDTH, HEIGHT, MARGIN = 9, 19, 12
DARK, LIGHT = ("#d8dee4", "#14181d"), ("#1f2328", "#ffffff")
FONTS = "ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace"

# Fonts leave seams between these, so they are drawn: left, top, width and height in a cell.
ACROSS = (0.0, 0.47, 1.0, 0.06)
SHAPES = {
    **{block: [(0.0, 1 - n / 8, 1.0, n / 8)] for n, block in enumerate("▁▂▃▄▅▆▇█", 1)},
    "▏": [(0.0, 0.0, 0.11, 1.0)],
    "│": [(0.44, 0.0, 0.12, 1.0)],
    "─": [ACROSS],
    "━": [(0.0, 0.41, 1.0, 0.18)],
    "┴": [ACROSS, (0.44, 0.0, 0.12, 0.5)],
}


@dataclass(frozen=True)
class Pen:
    ink: str | None = None
    paper: str | None = None
    bold: bool = False
    underlined: bool = False
    reversed: bool = False


def colour(index: int) -> str:
    """Of xterm's 256."""
    if index < 16:
        parts = [205 * (index >> bit & 1) for bit in range(3)]
    elif index < 232:
        steps = [(index - 16) // weight % 6 for weight in (36, 6, 1)]
        parts = [step and 55 + 40 * step for step in steps]
    else:
        parts = [8 + 10 * (index - 232)] * 3
    return "#" + bytes(parts).hex()


def restyled(pen: Pen, sequence: str) -> Pen:
    codes = iter(int(code or 0) for code in sequence.split(";"))
    for code in codes:
        if code == 0:
            pen = Pen()
        elif code in (1, 22):
            pen = replace(pen, bold=code == 1)
        elif code in (4, 24):
            pen = replace(pen, underlined=code == 4)
        elif code in (7, 27):
            pen = replace(pen, reversed=code == 7)
        elif 30 <= code < 50:
            index = (next(codes), next(codes))[1] if code % 10 == 8 else code % 10
            chosen = None if code % 10 == 9 else colour(index)
            pen = replace(pen, ink=chosen) if code < 40 else replace(pen, paper=chosen)
    return pen


def cells(screen: str) -> Iterator[tuple[int, int, Pen, str]]:
    pen = Pen()
    for row, line in enumerate(screen.split("\n")):
        column = 0
        for sequence, letter in re.findall(r"\x1b\[([0-9;]*)m|(.)", line):
            if letter:
                yield row, column, pen, letter
                column += 2 if unicodedata.east_asian_width(letter) in "WF" else 1
            else:
                pen = restyled(pen, sequence)


def svg(screen: str, columns: int, rows: int, theme: tuple[str, str]) -> str:
    paths: dict[tuple[int, str], list[str]] = {}
    texts = []

    def box(layer: int, fill: str, x: float, y: float, width: float, height: float) -> None:
        size = f"h{width * WIDTH:.4g}v{height * HEIGHT:.3g}h{-width * WIDTH:.4g}z"
        paths.setdefault((layer, fill), []).append(f"M{x * WIDTH:.5g} {y * HEIGHT:.5g}{size}")

    def kind(cell: tuple[int, int, Pen, str]) -> tuple[int, Pen, str]:
        return cell[0], cell[2], cell[3] if cell[3] in SHAPES else ""

    for (row, pen, shape), group in groupby(cells(screen), kind):
        run = [(column, letter) for _, column, _, letter in group]
        ink, paper = pen.ink or theme[0], pen.paper or theme[1]
        ink, paper = (paper, ink) if pen.reversed else (ink, paper)
        if paper != theme[1]:
            box(0, paper, run[0][0], row, len(run), 1)
        if pen.underlined:
            box(1, ink, run[0][0], row + 0.9, len(run), 0.06)
        for left, top, width, height in SHAPES.get(shape, []):
            for column, _ in run[:1] if width == 1 else run:
                box(1, ink, column + left, row + top, len(run) if width == 1 else width, height)
        if letters := [(column, letter) for column, letter in run if letter != " " and not shape]:
            places = " ".join(str(column * WIDTH) for column, _ in letters)
            weight = ' font-weight="bold"' * pen.bold
            words = escape("".join(letter for _, letter in letters))
            texts.append(
                f'<text x="{places}" y="{row * HEIGHT + 14}" fill="{ink}"{weight}>{words}</text>'
            )
    size = f'width="{columns * WIDTH + 2 * MARGIN}" height="{rows * HEIGHT + 2 * MARGIN}"'
    box_of_view = f"0 0 {columns * WIDTH + 2 * MARGIN} {rows * HEIGHT + 2 * MARGIN}"
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="{box_of_view}">',
        f'<rect {size} rx="8" fill="{theme[1]}"/>',
        f'<g transform="translate({MARGIN} {MARGIN})" font-family="{FONTS}" font-size="15">',
        *(f'<path fill="{fill}" d="{"".join(d)}"/>' for (_, fill), d in sorted(paths.items())),
        *texts,
        "</g></svg>\n",
    ]
    return "\n".join(lines)


def capture(command: list[str], keys: list[str], columns: int, rows: int) -> str:
    with tempfile.TemporaryDirectory() as folder:

        def tmux(*words: str) -> str:
            own = ["tmux", "-u", "-S", f"{folder}/socket", "-f", "/dev/null"]
            done = subprocess.run([*own, *words], capture_output=True, encoding="utf-8")
            if done.returncode:
                sys.exit(f"the viewer did not stay open; try `{' '.join(command)}`")
            return done.stdout

        def settled() -> str:
            before, now = None, ""
            while now != before or not now.strip() or re.search(r"ing \d+%", now):
                time.sleep(0.3)
                before, now = now, tmux("capture-pane", "-p", "-e", "-N")
            return now

        terminal = ["env", "TERM=xterm-256color", "LC_ALL=C.UTF-8"]
        tmux("new-session", "-d", "-x", str(columns), "-y", str(rows), *terminal, *command)
        try:
            settled()
            for key in keys:
                tmux("send-keys", key)
                time.sleep(0.1)
            return settled()
        finally:
            tmux("kill-server")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("traces", nargs="*", metavar="TRACE")
    add("-o", "--output", type=Path, default=README_PICTURE, metavar="FILE")
    add("--keys", default="", help="as tmux names them, with spaces between")
    add("--size", type=int, nargs=2, default=(120, 26), metavar=("COLUMNS", "ROWS"))
    add("--light", action="store_true", help="on a white background")
    add("--gputrace", default=str(ROOT / "target/release/gputrace"), metavar="PATH")
    given = parser.parse_args()
    if given.traces and given.output == README_PICTURE:
        parser.error("name the picture with -o")
    columns, rows = given.size
    traces, keys = (given.traces, given.keys) if given.traces else ([README_TRACE], README_KEYS)
    screen = capture([given.gputrace, "view", *traces], keys.split(), columns, rows)
    given.output.write_text(svg(screen, columns, rows, LIGHT if given.light else DARK), "utf-8")


if __name__ == "__main__":
    main()
