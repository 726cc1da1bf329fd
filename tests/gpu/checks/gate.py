"""The gate passes an unchanged program, and fails one whose copies became pageable."""

import json
from pathlib import Path

from case import PROGRAMS, Case
from children import Argv

SOURCE = "staged_copies.cu"
BASELINE_RUNS = 3


def _build(case: Case) -> tuple[Path, Path]:
    pinned = case.build(SOURCE, "-g").rename(case.folder / "pinned")
    return pinned, case.build(SOURCE, "-g", "-DPAGEABLE").rename(case.folder / "pageable")


def _expect(case: Case, arguments: Argv, decision: str) -> None:
    path = case.folder / "verdict.json"
    path.unlink(missing_ok=True)
    outcome = case.attempt([case.settings.gputrace, "gate", "--json", path, *arguments])
    case.log.append(str(outcome))
    if not path.exists():
        return case.problems.append(f"no verdict: {outcome}")
    report = json.loads(path.read_text())
    case.expect_equal(outcome.command, report["decision"], decision)
    case.expect_equal("its status", outcome.status, int(decision == "regression"))
    if decision == "regression":
        lines = (PROGRAMS / SOURCE).read_text().splitlines()
        upload = next(number for number, line in enumerate(lines, 1) if "// the upload" in line)
        blamed = [
            verdict["sites"][0]["line"]
            for verdict in report["verdicts"]
            if verdict["name"].startswith("cudaMemcpyAsync") and verdict["sites"]
        ]
        case.expect_equal("the line blamed for cudaMemcpyAsync", blamed, [upload])
        case.expect(f"{SOURCE}:{upload}" in outcome.stdout, "the text does not name the line")


def gate(case: Case) -> None:
    gputrace, (pinned, pageable) = case.settings.gputrace, _build(case)
    # Traces named after the check are kept as evidence.
    runs = {f"gate.pinned-{run}.gtrace": pinned for run in range(BASELINE_RUNS + 1)}
    for trace, program in {**runs, "gate.pageable.gtrace": pageable}.items():
        case.run([gputrace, "run", "--quiet", "-o", trace, program])
    unchanged, *earlier = runs
    case.run([gputrace, "baseline", "-o", "baseline.json", *earlier])
    _expect(case, ["--baseline", "baseline.json", unchanged], "pass")
    _expect(case, ["--baseline", "baseline.json", "gate.pageable.gtrace"], "regression")
    _expect(case, ["--old", "./pinned", "--new", "./pageable", "--max-pairs", "10"], "regression")


ALONE = [gate]
