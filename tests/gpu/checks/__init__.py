"""The checks by name, slowest first. A check is a function of a Case."""

from collections.abc import Callable, Sequence

from case import Case
from checks import cuda, device, frameworks, gate, npp, opencl, rules, textures

Check = Callable[[Case], None]


def _by_name(*groups: Sequence[Check]) -> dict[str, Check]:
    return {check.__name__.replace("_", "-"): check for group in groups for check in group}


# These time the device, so they run after the others have ended.
ALONE = _by_name(device.ALONE, gate.ALONE)
CHECKS = (
    _by_name(*(m.CHECKS for m in (rules, frameworks, device, cuda, npp, textures, opencl))) | ALONE
)
