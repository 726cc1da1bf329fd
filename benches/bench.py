"""What a section works with: options, a scratch folder, compilers and the printed table."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import toolkit
from children import run
from stats import Estimate

ROOT = Path(__file__).resolve().parents[1]
PROGRAMS = ROOT / "benches/programs"


class Missing(Exception):
    """A peer or a component is not on this machine."""


@dataclass
class Bench:
    gputrace: Path
    cliloader: Path | None
    nsys: Path | None
    quick: bool
    scratch: Path
    missed: int = 0
    samples: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    _numbers: "count[int]" = field(default_factory=count)

    def path(self, suffix: str) -> Path:
        """A fresh name in the scratch folder."""
        return self.scratch / f"{next(self._numbers)}{suffix}"

    def scaled(self, amount: int) -> int:
        return max(3, amount // 10) if self.quick else amount

    def build(self, source: str, *flags: str) -> Path:
        output = self.scratch / Path(source).stem
        compiler = ["cc", "-pthread"] if source.endswith(".c") else [str(toolkit.nvcc())]
        if not output.exists():
            run([*compiler, PROGRAMS / source, "-o", output, *flags]).success()
        return output

    def build_opencl(self, source: str) -> Path:
        if not Path("/etc/OpenCL/vendors/pocl.icd").exists():
            raise Missing("PoCL is not installed: run scripts/setup")
        return self.build(source, "-O2", "-Wl,--no-as-needed", "-lOpenCL", "-ldl")

    def npp_releases(self) -> dict[str, Sequence[Path]]:
        """The libraries of each NPP that `scripts/setup test` installed, the core one first."""
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gputrace-dev"
        cores = Path(os.environ.get("GPUTRACE_TEST_DEPS") or cache).glob("*/lib/libnppc.so.*")
        releases: dict[str, Sequence[Path]] = {
            f"NPP {core.suffix[1:]}": sorted(core.parent.glob("libnpp*.so.*"))
            for core in sorted(cores)
        }
        if not releases:
            self.note("NPP is missing: run `scripts/setup test`")
        return releases

    def heading(self, text: str) -> None:
        print(f"\n{text}", flush=True)

    def note(self, text: str) -> None:
        print(f"  ({text})", flush=True)

    def figure(self, label: str, value: float | Estimate, unit: str, remark: str = "") -> None:
        middle = float(value)
        error = f"±{value.error:.1f}" if isinstance(value, Estimate) else ""
        digits = 2 if abs(middle) < 10 else 1
        row = f"  {label:<44}{middle:>10.{digits}f} {unit:<6}{error:<8}{remark}"
        print(row.rstrip(), flush=True)

    def target(self, label: str, value: float | Estimate, unit: str, at_most: float) -> None:
        is_met = float(value) <= at_most
        self.missed += not is_met
        verdict = "met" if is_met else "MISSED"
        self.figure(label, value, unit, f"target: at most {at_most:.3g}, {verdict}")
