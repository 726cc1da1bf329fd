"""PyTorch, CuPy and JAX, from the Python that runs the checks."""

import socket
import sys

import cupti
from case import PROGRAMS, Case
from recording import Recording

ENV = {
    # The checks share the GPU and the cores.
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "OMP_NUM_THREADS": "1",
    "GLOO_SOCKET_IFNAME": "lo",
}
UPLOAD = "cudaMemcpyHostToDevice"


def _trace(case: Case, script: str) -> Recording:
    return case.trace([sys.executable, PROGRAMS / script], env=ENV)


def _trace_and_compare(case: Case, script: str) -> Recording:
    run = _trace(case, script)
    plain = case.run([sys.executable, PROGRAMS / script], ENV)
    case.expect(plain, "the program printed no results")
    case.expect_equal("results when traced", run.facts, plain)
    return run


def _check_counts(case: Case, script: str) -> None:
    cupti.check_counts(case, [sys.executable, PROGRAMS / "cupti_window.py", PROGRAMS / script], ENV)


def torch(case: Case) -> None:
    run = _trace_and_compare(case, "torch_train.py")
    case.expect_calls(run, 1, "cudaMemcpyAsync", count=12347, kind=UPLOAD)
    threads = {call.json["tid"] for call in run.find("cudaLaunchKernel", result="cudaSuccess")}
    case.expect(len(threads) > 1, f"no launch from the backward pass's thread: {threads}")


def cupy(case: Case) -> None:
    run = _trace_and_compare(case, "cupy_arrays.py")
    case.expect_calls(run, 3, "cuLaunchKernel", gridDimX=21, blockDimX=96, result="CUDA_SUCCESS")


def jax(case: Case) -> None:
    run = _trace_and_compare(case, "jax_descent.py")
    case.expect_calls(run, None, "cuMemcpy*", ByteCount=4 * 12347, result="CUDA_SUCCESS")
    launches = len(run.find("cuLaunchKernel*") + run.find("cuGraphLaunch*"))
    case.expect(launches >= 20, f"{launches} launches for 20 steps")


def torchrun(case: Case) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launcher += ["--master-addr=127.0.0.1", f"--master-port={port}"]
    run = case.trace([*launcher, PROGRAMS / "torch_ranks.py"], env=ENV)
    for rank in ("rank0", "rank1"):
        pid, size, batches = run.facts[rank]
        case.expect_calls(run, batches, "cudaMemcpyAsync", pid=pid, count=size, kind=UPLOAD)


def torch_graph(case: Case) -> None:
    run = _trace(case, "torch_graph.py")
    case.expect_calls(run, 1, "cudaStreamBeginCapture", result="cudaSuccess")
    case.expect_calls(run, 1, "cudaStreamEndCapture", result="cudaSuccess")
    case.expect_calls(run, 5, "cudaGraphLaunch", result="cudaSuccess")


def torch_profiler(case: Case) -> None:
    run = _trace_and_compare(case, "torch_profiled.py")
    case.expect_equal("kernels that torch.profiler saw", run.facts["kernels"], 25)
    # The fill and the first addition come before the profile.
    case.expect_calls(run, 2 + 25, "cudaLaunchKernel", result="cudaSuccess")


def cupti_torch(case: Case) -> None:
    _check_counts(case, "torch_train.py")


def cupti_cupy(case: Case) -> None:
    _check_counts(case, "cupy_arrays.py")


def cupti_jax(case: Case) -> None:
    _check_counts(case, "jax_descent.py")


CHECKS = [
    torchrun,
    torch,
    jax,
    cupy,
    torch_graph,
    torch_profiler,
    cupti_torch,
    cupti_jax,
    cupti_cupy,
]
