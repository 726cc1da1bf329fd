"""Which headers make up each API, and how one release of them is compiled."""

import re
from dataclasses import dataclass
from pathlib import Path

from clang.cindex import CursorKind, Diagnostic, Index, TranslationUnit

import opencl
from declarations import Reader
from facts import Facts, Release


@dataclass(frozen=True)
class Api:
    headers: tuple[str, ...]
    # How the names of its functions and types start.
    prefix: str
    # The macros to keep, and the headers that define them.
    macros: str
    macro_headers: tuple[str, ...]
    # Expressions for the parts of its version.
    version: tuple[str, ...]
    # The headers are read once with each set of definitions.
    passes: tuple[tuple[str, ...], ...] = ((),)


def cuda_version(macro: str) -> tuple[str, ...]:
    return (f"{macro} / 1000", f"{macro} % 1000 / 10", "0")


# The second pass declares the per-thread-stream forms and the superseded versions.
CUDA_PASSES = ((), ("__CUDA_API_VERSION_INTERNAL",))
INTEROP = ("gl", "egl", "vdpau")
OPENCL_HEADERS = ("CL/cl.h", "CL/cl_gl.h", "CL/cl_egl.h", "CL/cl_ext.h")
APIS = {
    "cudart": Api(
        ("cuda_runtime_api.h", "cuda_profiler_api.h", *(f"cuda_{x}_interop.h" for x in INTEROP)),
        r"cuda[A-Z]",
        r"cuda[A-Z]\w+",
        ("driver_types.h",),
        cuda_version("CUDART_VERSION"),
        CUDA_PASSES,
    ),
    "cuda": Api(
        ("cuda.h", "cudaProfiler.h", "vdpau/vdpau.h", *(f"cuda{x.upper()}.h" for x in INTEROP)),
        r"cu[A-Z]|CU",
        r"CU(?:DA)?_(?!VERSION)\w+",
        ("cuda.h",),
        cuda_version("CUDA_VERSION"),
        CUDA_PASSES,
    ),
    "npp": Api(("npp.h",), r"[nN]pp", "", (), ("NPP_VER_MAJOR", "NPP_VER_MINOR", "NPP_VER_PATCH")),
    "opencl": Api(
        OPENCL_HEADERS,
        r"cl[A-Z]|cl_(?![a-z]+\d+$)",
        r"CLK?_\w+",
        OPENCL_HEADERS,
        ("CL_TARGET_OPENCL_VERSION / 100", "CL_TARGET_OPENCL_VERSION / 10 % 10", "0"),
        (("CL_USE_DEPRECATED_OPENCL_1_0_APIS",),),
    ),
}


def read(name: str, folders: list[Path]) -> Facts:
    """The facts of the release whose headers are in `folders`."""
    api, facts = APIS[name], Facts()
    if name == "opencl":
        facts.answers = opencl.answers(find("CL/opencl.hpp", folders).read_text())
    for defines in api.passes:
        unit = compile_headers(api, folders, defines)
        for problem in unit.diagnostics:
            if problem.severity >= Diagnostic.Error:
                raise SystemExit(f"{problem}\nIs an include folder missing?")
        Reader(facts).read(unit, re.compile(api.prefix))

    texts = [find(header, folders).read_text(errors="replace") for header in api.macro_headers]
    macros = [m for text in texts for m in re.findall(rf"#define\s+({api.macros})\s", text)]
    values = evaluate(api, folders, [*api.version, *macros])
    release: Release = tuple(values.pop(part) for part in api.version)
    facts.release = release
    groups = opencl.groups(texts, facts) if name == "opencl" else {}
    for macro, value in values.items():
        facts.constants.setdefault(groups.get(macro, ""), {})[macro] = value
    return facts


def evaluate(api: Api, folders: list[Path], expressions: list[str]) -> dict[str, int]:
    """The values of those `expressions` that are integer constants."""
    probes = "".join(
        f"enum probe{index} : long long {{ value{index} = {expression} }};\n"
        for index, expression in enumerate(expressions)
    )
    unit = compile_headers(api, folders, (), probes)
    failed = {d.location.line for d in unit.diagnostics if d.severity >= Diagnostic.Error}
    return {
        expressions[int(cursor.spelling.removeprefix("probe"))]: value.enum_value
        for cursor in unit.cursor.get_children()
        if cursor.spelling.startswith("probe") and cursor.location.line not in failed
        for value in cursor.get_children()
        if value.kind == CursorKind.ENUM_CONSTANT_DECL
    }


def compile_headers(
    api: Api, folders: list[Path], defines: tuple[str, ...], tail: str = ""
) -> TranslationUnit:
    source = "".join(f"#include <{header}>\n" for header in api.headers) + tail
    flags = ["-target", "x86_64-linux-gnu", "-w", "-ferror-limit=0"]
    flags += [f"-I{folder}" for folder in folders] + [f"-D{define}" for define in defines]
    return Index.create().parse(
        "api.c", flags, [("api.c", source)], TranslationUnit.PARSE_SKIP_FUNCTION_BODIES
    )


def find(header: str, folders: list[Path]) -> Path:
    for folder in folders:
        if (folder / header).is_file():
            return folder / header
    raise SystemExit(f"{header} is in none of: {', '.join(map(str, folders))}")
