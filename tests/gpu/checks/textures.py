"""Texture references, in a program built with CUDA 11.8."""

from case import Case
from checks.cuda import SUCCESS, expect_descriptions

FLOAT = {"x": 32, "y": 0, "z": 0, "w": 0, "f": "cudaChannelFormatKindFloat"}


def texture_references(case: Case) -> None:
    run = case.trace([case.cuda11_program("texture_references")])
    facts = run.facts
    expect_descriptions(case, run)
    # Three of the four come from the references' constructors, before main.
    case.expect_calls(run, 4, "cudaCreateChannelDesc", result=FLOAT, **FLOAT)
    lookup = {"symbol": facts["line"], "texref": facts["reference"]}
    case.expect_calls(run, 1, "cudaGetTextureReference", **lookup)

    binding = {"devPtr": facts["misaligned"], "desc": FLOAT, "size": 64}
    case.expect_calls(run, 1, "cudaBindTexture", offset=12, result=SUCCESS, **binding)
    refused = "cudaErrorInvalidValue"
    case.expect_calls(run, 1, "cudaBindTexture", offset=None, result=refused, **binding)
    unbound = "cudaErrorInvalidTextureBinding"
    case.expect_calls(run, 1, "cudaGetTextureAlignmentOffset", offset=None, result=unbound)
    case.expect_calls(run, 1, "cudaGetTextureAlignmentOffset", offset=12, result=SUCCESS)

    rows = {"devPtr": facts["rows"], "width": 16, "height": 4, "pitch": facts["pitch"]}
    case.expect_calls(run, 1, "cudaBindTexture2D", offset=0, desc=FLOAT, **rows)

    array = facts["array"]
    case.expect_calls(run, 1, "cudaGetChannelDesc", desc=FLOAT, array=array)
    case.expect_calls(run, 1, "cudaBindTextureToArray", desc=FLOAT, array=array)
    case.expect_calls(run, 3, "cudaUnbindTexture", result=SUCCESS)

    resource = {"resType": "cudaResourceTypeArray", "res": {"array": {"array": array}}}
    sampling = {"addressMode": ["cudaAddressModeClamp"] * 2 + ["cudaAddressModeWrap"]}
    described = {"pResDesc": resource, "pTexDesc": sampling}
    for created in case.expect_calls(run, 1, "cudaCreateTextureObject", **described):
        texture = created.json["args"]["pTexObject"]
        case.expect_calls(run, 1, "cudaDestroyTextureObject", texObject=texture)
    case.expect_calls(run, 4, "cudaLaunchKernel", result=SUCCESS)


CHECKS = [texture_references]
