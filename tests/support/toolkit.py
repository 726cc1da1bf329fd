"""Finds the machine's GPU, CUDA toolkit and CUPTI."""

import importlib.util
import os
import shutil
from pathlib import Path

from children import Failure, run


def gpu_name() -> str | None:
    if not shutil.which("nvidia-smi"):
        return None
    query = run(["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"])
    return query.stdout.strip() if query.status == 0 else None


def nvcc() -> Path:
    home = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    found = shutil.which("nvcc") or shutil.which("nvcc", path=home / "bin")
    if not found:
        raise Failure("nvcc is neither on the PATH nor in $CUDA_HOME/bin")
    return Path(found).resolve()


def _cuda_folders() -> list[Path]:
    """NVIDIA's wheels first: a process gets one CUPTI, and PyTorch and JAX expect theirs."""
    wheels = importlib.util.find_spec("nvidia")
    roots = (wheels.submodule_search_locations or []) if wheels else []
    toolkit = nvcc().parent.parent
    return [
        *(folder for root in roots for folder in sorted(Path(root).iterdir())),
        toolkit / "extras/CUPTI",
        toolkit,
        *toolkit.glob("targets/*"),
    ]


def cupti_library_flags() -> list[str]:
    """The nvcc flags for a shared library that uses CUPTI."""
    for folder in _cuda_folders():
        libraries = sorted(folder.glob("lib*/libcupti.so.*"))
        if libraries and (folder / "include/cupti.h").exists():
            library = libraries[0]
            return [
                *("-shared", "-O1", "-std=c++17", "-cudart=none", "-Xcompiler=-fPIC"),
                # Searched last, since a wheel's folder also holds part of another toolkit.
                f"-Xcompiler=-idirafter,{folder / 'include'}",
                f"-L{library.parent}",
                f"-l:{library.name}",
                f"-Xlinker=-rpath,{library.parent}",
                "-ldl",
            ]
    raise Failure("CUPTI is in neither this Python's NVIDIA wheels nor the CUDA toolkit")
