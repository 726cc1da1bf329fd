"""What a check works with: its folder, its log, and ways to build, trace and expect."""

import json
import re
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import children
import toolkit
from children import Argv, Env, Failure, Outcome
from recording import Call, Json, Recording, nest

PROGRAMS = Path(__file__).resolve().parent / "programs"


class Skipped(Exception):
    """The check needs an option that was not given."""


@dataclass(frozen=True)
class Settings:
    gputrace: Path
    cuda11: Path | None
    extra: Path | None
    opencl_driver: str
    deadline: float


@dataclass
class Case:
    name: str
    settings: Settings
    folder: Path
    log: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def attempt(self, argv: Argv, env: Env | None = None, timeout: float = 100) -> Outcome:
        timeout = max(1, min(timeout, self.settings.deadline - time.monotonic()))
        return children.run(argv, env, self.folder, timeout)

    def run(self, argv: Argv, env: Env | None = None) -> Json:
        """Runs a command that must succeed, and returns the facts it printed."""
        outcome = self.attempt(argv, env).success()
        self.log.append(str(outcome))
        return _facts(outcome)

    def build(self, source: str, *flags: str) -> Path:
        output = self.folder / Path(source).stem
        if extra := self.settings.extra:
            lib = extra / "lib"
            flags += (
                f"-I{extra}/include",
                f"-L{lib}",
                f"-Xlinker=--disable-new-dtags,-rpath,{lib}",
            )
        self.run([toolkit.nvcc(), PROGRAMS / source, "-o", output, *flags, "-ldl"])
        return output

    def cuda11_program(self, name: str) -> Path:
        if not self.settings.cuda11:
            raise Skipped("needs --cuda11")
        return self.settings.cuda11 / name

    def trace(self, argv: Argv, *options: str, env: Env | None = None) -> Recording:
        """Traces a command that must succeed, and expects a whole trace."""
        path = self.folder / f"{self.name}.gtrace"
        launcher: Argv = [self.settings.gputrace, "run", "-o", path, *options, "--"]
        outcome = self.attempt([*launcher, *argv], env)
        if outcome.status != 0:
            self.log.append(str(outcome))
            self.log.append(
                f"The trace ends with:\n{self._read('dump', path, 'text').stdout[-3000:]}"
            )
            plain = self.attempt(argv, env, timeout=45)
            self.log.append(f"Untraced, {plain}")
            raise Failure(f"traced, the status is {outcome.status}; untraced, {plain.status}")
        self.log.append(str(outcome))

        report = json.loads(self._read("report", path, "json").success().stdout)
        dump = self._read("dump", path, "jsonl").success().stdout
        calls = nest([json.loads(line) for line in dump.splitlines()])
        for key in ("versions", "untraced", "patched_bytes", "waited_ns"):
            self.log.append(f"{key}: {json.dumps(report.get(key))[:6000]}")
        counts = Counter(call.name for call in calls)
        self.log.append(f"{len(calls)} calls in {path.stat().st_size} bytes: {dict(counts)}")
        self.expect_equal("complete, lost", (report["complete"], report["lost"]), (True, 0))
        self.expect_counts("report", {row["name"]: row["count"] for row in report["calls"]}, counts)
        return Recording(report, calls, _facts(outcome))

    def _read(self, subcommand: str, trace: Path, form: str) -> Outcome:
        # Not held to the deadline: after a hang, the trace is the only evidence.
        argv: Argv = [self.settings.gputrace, subcommand, trace, "--format", form]
        return children.run(argv, timeout=15)

    # Expectations do not end the check, so that one run shows everything that is wrong.

    def expect(self, holds: object, problem: str) -> None:
        if not holds:
            self.problems.append(problem)

    def expect_equal(self, what: str, actual: object, expected: object) -> None:
        self.expect(actual == expected, f"{what}: {actual}, expected {expected}")

    def expect_counts(self, what: str, actual: dict[str, int], expected: dict[str, int]) -> None:
        pairs = {
            name: (actual.get(name, 0), expected.get(name, 0)) for name in {*actual, *expected}
        }
        wrong = [f"{name} {a}, expected {e}" for name, (a, e) in sorted(pairs.items()) if a != e]
        self.expect(not wrong, f"{what}: {'; '.join(wrong)}")

    def expect_calls(
        self, recording: Recording, times: int | None, pattern: str, /, **expected: Any
    ) -> list[Call]:
        """Expects so many matching calls, or with None at least one."""
        found = recording.find(pattern, **expected)
        if len(found) != times and (times is not None or not found):
            seen = list(dict.fromkeys(map(str, recording.find(pattern))))[:6]
            problem = f"{len(found)} calls of {pattern} with {expected}, expected {times or 'some'}"
            self.problems.append("\n    ".join([problem, *seen]))
        return found


def _facts(outcome: Outcome) -> Json:
    lines = re.findall(r'^(\w+)=([-\d"\[{].*)$', outcome.stdout, re.MULTILINE)
    return {name: json.loads(value) for name, value in lines}
