"""The checks by name, slowest first. A check is a function of a Case."""

from checks import cuda, frameworks, npp, opencl, textures

CHECKS = {
    check.__name__.replace("_", "-"): check
    for module in (frameworks, cuda, npp, textures, opencl)
    for check in module.CHECKS
}
