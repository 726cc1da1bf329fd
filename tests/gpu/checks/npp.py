"""NPP's OrC, from the machine's toolkit and from CUDA 11.8."""

from pathlib import Path

import cupti
from case import Case
from recording import Json, Recording

CONSTANTS = {"8u": 0x90, "16u": 0x9000, "32u": 0x9000_0000}


def _expect_or(case: Case, run: Recording) -> None:
    facts = run.facts
    version = {"major": facts["major"], "minor": facts["minor"]}
    case.expect_calls(run, 1, "nppGetLibVersion", result=version, depth=0)

    context = {"hStream": facts["stream"], "nMultiProcessorCount": facts["multiprocessors"]}
    suffixes: dict[str, Json] = {"_Ctx": {"nppStreamCtx": context}}
    if facts["major"] < 13:
        suffixes[""] = {}
    for element, constant in CONSTANTS.items():
        forms = {
            "": {"pSrc": facts["source"], "nValue": constant, "pDst": facts["destination"]},
            "_I": {"nValue": 1, "pSrcDst": facts["destination"]},
        }
        for form, operands in forms.items():
            for suffix, stream in suffixes.items():
                name = f"nppsOrC_{element}{form}{suffix}"
                expected = {"nLength": 1000, "result": "NPP_SUCCESS", **operands, **stream}
                case.expect_calls(run, 1, name, depth=0, **expected)

    # A form without _Ctx calls the one with it, and that inner call is folded away.
    operations = case.expect_calls(run, 6 * len(suffixes), "nppsOrC_*")
    launchers = {launch.parent for launch in run.find("cuLaunchKernel*", depth=1)}
    childless = [call.name for call in operations if call not in launchers]
    case.expect(not childless, f"no kernel launch is recorded inside {childless}")


def _build(case: Case) -> Path:
    return case.build("npp_or.cu", "-lnpps", "-lnppc")


def npp(case: Case) -> None:
    _expect_or(case, case.trace([_build(case)]))


def npp_11(case: Case) -> None:
    _expect_or(case, case.trace([case.cuda11_program("npp_or")]))


def cupti_npp(case: Case) -> None:
    cupti.check_counts(case, [_build(case)])


CHECKS = [npp, npp_11, cupti_npp]
