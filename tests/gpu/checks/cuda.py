"""Programs as nvcc builds them, and the driver's function lookup."""

import sys

import cupti
from case import PROGRAMS, Case
from recording import Recording

SUCCESS = "cudaSuccess"


def expect_descriptions(case: Case, run: Recording) -> None:
    """The versions and kernel attributes in the trace are those that the program received."""
    case.expect_calls(run, 1, "cudaDriverGetVersion", driverVersion=run.facts["driver"])
    case.expect_calls(run, 1, "cudaRuntimeGetVersion", runtimeVersion=run.facts["runtime"])
    fields = ("binaryVersion", "ptxVersion", "numRegs", "maxThreadsPerBlock")
    case.expect_calls(run, 1, "cudaFuncGetAttributes", attr={f: run.facts[f] for f in fields})
    for api, fact in (("cuda", "driver"), ("cudart", "runtime")):
        release = f"{run.facts[fact] // 1000}.{run.facts[fact] % 1000 // 10}"
        reported = [row["version"] for row in run.report["versions"] if row["api"] == api]
        case.expect(any(release in text for text in reported), f"{api} {release}: {reported}")


def _expect_basics(case: Case, run: Recording, per_thread: bool) -> None:
    ptds, ptsz = ("_ptds", "_ptsz") if per_thread else ("", "")
    counts = run.counts("cudart")
    # The code that nvcc writes for <<<>>> looks each kernel up; how often is its own affair.
    del counts["cudaGetKernel"]
    once = ["cudaDriverGetVersion", "cudaRuntimeGetVersion", "cudaFuncGetAttributes"]
    once += ["cudaStreamCreate", f"cudaStreamSynchronize{ptsz}", "cudaStreamDestroy"]
    once += ["cudaCreateTextureObject", "cudaDestroyTextureObject", "cudaSetDevice"]
    twice = ["cudaMalloc", "cudaFree", f"cudaMemcpy{ptds}", "cudaGetLastError"]
    expected = {f"cudaLaunchKernel{ptsz}": 11, **dict.fromkeys(once, 1), **dict.fromkeys(twice, 2)}
    case.expect_counts("runtime calls", counts, expected)
    expect_descriptions(case, run)

    values, host, stream = run.facts["values"], run.facts["host"], run.facts["stream"]
    case.expect_calls(run, 1, "cudaMalloc", devPtr=values, size=4096, result=SUCCESS, depth=0)
    upload = {"dst": values, "src": host, "count": 4096, "kind": "cudaMemcpyHostToDevice"}
    case.expect_calls(run, 1, f"cudaMemcpy{ptds}", **upload)
    shape = {"gridDim": {"x": 8, "y": 1, "z": 1}, "blockDim": {"x": 128, "y": 1, "z": 1}}
    case.expect_calls(run, 10, f"cudaLaunchKernel{ptsz}", stream=stream, sharedMem=0, **shape)
    linear = {"devPtr": values, "sizeInBytes": 4096, "desc": {"f": "cudaChannelFormatKindSigned"}}
    resource = {"resType": "cudaResourceTypeLinear", "res": {"linear": linear}}
    case.expect_calls(run, 1, "cudaCreateTextureObject", pResDesc=resource, pResViewDesc=None)
    case.expect_calls(run, 1, "cudaSetDevice", device=9999, result="cudaErrorInvalidDevice")
    case.expect_calls(run, 0, "cuLaunchKernel*")


def default(case: Case) -> None:
    _expect_basics(case, case.trace([case.build("basics.cu")]), per_thread=False)


def per_thread_stream(case: Case) -> None:
    program = case.build("basics.cu", "--default-stream=per-thread")
    _expect_basics(case, case.trace([program]), per_thread=True)


def stripped(case: Case) -> None:
    program = case.build("basics.cu", "-Xlinker=--strip-all")
    run = case.trace([program])
    case.expect_counts("runtime calls", run.counts("cudart"), {})
    untraced = [row["library"] for row in run.report["untraced"]]
    case.expect(str(program) in untraced, f"the program is not among the untraced: {untraced}")

    values, stream = run.facts["values"], run.facts["stream"]
    case.expect_calls(run, 1, "cuMemAlloc_v2", dptr=values, bytesize=4096, result="CUDA_SUCCESS")
    case.expect_calls(run, 1, "cuMemcpyHtoD_v2", dstDevice=values, ByteCount=4096)
    case.expect_calls(run, 10, "cuLaunchKernel", gridDimX=8, blockDimX=128, hStream=stream)
    case.expect_calls(run, 2, "cuMemFree_v2")


def graph(case: Case) -> None:
    run = case.trace([case.build("graph.cu")])
    stream, executable = run.facts["stream"], run.facts["executable"]
    mode = "cudaStreamCaptureModeGlobal"
    case.expect_calls(run, 1, "cudaStreamBeginCapture", stream=stream, mode=mode)
    case.expect_calls(run, 3, "cudaLaunchKernel", stream=stream, result=SUCCESS)
    case.expect_calls(run, 1, "cudaStreamEndCapture", pGraph=run.facts["graph"], result=SUCCESS)
    case.expect_calls(run, 1, "cudaGraphInstantiateWithFlags", pGraphExec=executable)
    case.expect_calls(run, 5, "cudaGraphLaunch", graphExec=executable, stream=stream)


def cupti_default(case: Case) -> None:
    cupti.check_counts(case, [case.build("basics.cu")])


def cupti_per_thread_stream(case: Case) -> None:
    cupti.check_counts(case, [case.build("basics.cu", "--default-stream=per-thread")])


def cupti_stripped(case: Case) -> None:
    cupti.check_counts(case, [case.build("basics.cu", "-Xlinker=--strip-all")])


def cupti_graph(case: Case) -> None:
    cupti.check_counts(case, [case.build("graph.cu")])


def proc_addresses(case: Case) -> None:
    """Only exports are hooked, so any other address from cuGetProcAddress is a blind spot."""
    facts = case.run([sys.executable, PROGRAMS / "proc_addresses.py"])
    case.expect(facts["answers"] > facts["exports"] > 0, f"too few answers: {facts}")
    for name, (first, last) in facts["strays"].items():
        case.problems.append(f"{name} is not an export for some versions from {first} to {last}")


CHECKS = [
    default,
    per_thread_stream,
    stripped,
    graph,
    cupti_default,
    cupti_per_thread_stream,
    cupti_stripped,
    cupti_graph,
    proc_addresses,
]
