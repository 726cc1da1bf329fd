"""`gputrace check` raises no false alarm on PyTorch, CuPy and JAX."""

import json
import sys

from case import PROGRAMS, Case
from checks.frameworks import ENV


def _expect_clean(case: Case, script: str, *args: str, nested: bool = False, **env: str) -> None:
    options = ["--nested"] if nested else ["--device"]
    case.trace([sys.executable, PROGRAMS / script, *args], *options, env={**ENV, **env})
    trace = case.folder / f"{case.name}.gtrace"
    output = case.attempt([case.settings.gputrace, "check", "--format", "json", trace]).stdout
    alarms = [one for one in json.loads(output)["findings"] if one["severity"] != "advice"]
    case.expect_equal("errors and warnings", alarms, [])


def clean_torch_compile(case: Case) -> None:
    _expect_clean(case, "torch_pipeline.py", "default")


def clean_torch_compile_graphs(case: Case) -> None:
    _expect_clean(case, "torch_pipeline.py", "reduce-overhead")


def clean_torch(case: Case) -> None:
    _expect_clean(case, "torch_pipeline.py")


def clean_torch_nested(case: Case) -> None:
    _expect_clean(case, "torch_train.py", nested=True)


def clean_torch_graph(case: Case) -> None:
    _expect_clean(case, "torch_graph.py")


def clean_torch_expandable(case: Case) -> None:
    _expect_clean(case, "torch_pipeline.py", PYTORCH_CUDA_ALLOC_CONF="expandable_segments:True")


def clean_torch_pool(case: Case) -> None:
    _expect_clean(case, "torch_pipeline.py", PYTORCH_CUDA_ALLOC_CONF="backend:cudaMallocAsync")


def clean_cupy(case: Case) -> None:
    _expect_clean(case, "cupy_streams.py")


def clean_jax(case: Case) -> None:
    _expect_clean(case, "jax_descent.py")


CHECKS = [
    *(clean_torch_compile, clean_torch_compile_graphs, clean_torch, clean_torch_nested),
    *(clean_torch_graph, clean_torch_expandable, clean_torch_pool, clean_cupy, clean_jax),
]
