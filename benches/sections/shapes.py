"""Every reading command on written traces of awkward shapes, each at three sizes"""

import shutil
from pathlib import Path

import readers
from bench import ROOT, Bench, Missing
from children import Argv, run

NEEDS_GPU = False
SHAPES = ["threads", "processes", "kernels", "ranges", "long-names", "wide-npp", "large-structs"]
TINY, LARGE = 10, 100_000
COMMANDS = [
    *(f"report --format {name}" for name in ("text", "json", "csv", "markdown", "html")),
    *(f"dump --format {name}" for name in ("text", "jsonl")),
    *(f"check --format {name}" for name in ("text", "json", "sarif")),
    *(f"export --format {name} -o" for name in ("perfetto", "chrome", "parquet")),
    "baseline -o",
    "gate --baseline",
    "diff",
]


def _costs(bench: Bench, shape: str, steps: int) -> dict[str, readers.Cost]:
    trace, baseline = bench.path(".gtrace"), bench.path(".json")
    example = ["run", "-q", "--release", "-p", "gputrace-script", "--example", "shapes"]
    run(["cargo", *example, shape, str(steps), trace], None, ROOT, 600).success()
    folder = bench.path("")
    paths: dict[str, list[str | Path]] = {
        "export": ["-"],
        "export --format parquet -o": [folder],
        "baseline": [baseline],
        "gate": [baseline],
        "diff": [trace],
    }
    costs = {}
    for command in COMMANDS:
        words = command.split()
        argv: Argv = [bench.gputrace, *words, *paths.get(command, paths.get(words[0], [])), trace]
        costs[command.removesuffix(" -o")] = readers.cost(argv)
    shutil.rmtree(folder)
    return costs


def measure(bench: Bench) -> None:
    if not shutil.which("cargo"):
        raise Missing("cargo is missing")
    steps = bench.scaled(LARGE)
    for shape in SHAPES:
        tiny, usual, large = (_costs(bench, shape, n) for n in (TINY, steps // 10, steps))
        bench.note(f"{shape}: {TINY}, {steps // 10:,} and {steps:,} steps")
        for command, cost in large.items():
            smaller = " and ".join(f"{1000 * it[command].seconds:.0f} ms" for it in (tiny, usual))
            bench.figure(command, 1000 * cost.seconds, "ms", f"{cost.megabytes:.0f} MB; {smaller}")
        growth = max(large[command].seconds / usual[command].seconds for command in large)
        bench.target("the worst time, for 10 times the steps", growth, "x", at_most=15)
        bench.target("the most memory", max(it.megabytes for it in large.values()), "MB", 500)
