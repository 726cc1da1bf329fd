"""The cases of the programs in tests/programs/rules/."""

import re
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parents[1] / "programs/rules"


def cases(source: Path) -> dict[str, str]:
    """Each case's name, and the rule that it breaks."""
    return dict(re.findall(r"^CASE\((\w+)\).*?// <- ([\w-]+)", source.read_text(), re.M | re.S))
