"""Mapping an image and a buffer on the GPU's OpenCL driver."""

from case import Case
from children import Env


def only_driver(case: Case) -> Env:
    """Containers often have the driver but not the file that announces it."""
    (case.folder / "only.icd").write_text(case.settings.opencl_driver + "\n")
    return {"OCL_ICD_VENDORS": f"{case.folder}/"}


def opencl_map(case: Case) -> None:
    program = case.build("image_map.cpp", "-cudart=none", "-lOpenCL")
    run = case.trace([program], env=only_driver(case))
    facts = run.facts
    names = [row["name"] for row in run.report["versions"] if row["api"] == "opencl"]
    case.expect(any(facts["platform"] in name for name in names), f"platforms: {names}")

    image = {
        "image": facts["image"],
        "map_flags": "CL_MAP_READ",
        "origin": [4, 2, 0],
        "region": [30, 20, 1],
        "image_row_pitch": facts["row_pitch"],
        "image_slice_pitch": facts["slice_pitch"],
        "event_wait_list": [facts["filled"]],
        "errcode_ret": "CL_SUCCESS",
    }
    case.expect_calls(run, 1, "clEnqueueMapImage", result=facts["pixels"], **image)
    buffer = {"buffer": facts["buffer"], "map_flags": "CL_MAP_WRITE", "offset": 256, "size": 1024}
    case.expect_calls(run, 1, "clEnqueueMapBuffer", result=facts["words"], **buffer)
    for memory, pointer in (("image", "pixels"), ("buffer", "words")):
        unmap = {"memobj": facts[memory], "mapped_ptr": facts[pointer], "result": "CL_SUCCESS"}
        case.expect_calls(run, 1, "clEnqueueUnmapMemObject", **unmap)
    case.expect_calls(run, 1, "clGetPlatformIDs")
    case.expect_calls(run, 2, "clFinish")


CHECKS = [opencl_map]
