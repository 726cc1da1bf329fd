"""Compares gputrace's counts with CUPTI's, both taken in one run of one process.

Every outermost runtime call and every outermost driver call between the counter's two marks must
be seen by both, with three exceptions, each of which is logged:

- calls that CUPTI or gputrace itself makes;
- runtime calls into a stripped private cudart, such as cuBLAS's, provided that the report names
  that library as untraced or it is NPP's. The driver calls they make must still agree;
- calls of the functions in QUIET that CUPTI did not report, as it does not before CUDA starts.
"""

import re
from bisect import bisect
from collections import Counter, defaultdict
from itertools import dropwhile
from pathlib import Path

import toolkit
from case import Case
from children import Argv, Env, Failure
from recording import Call, Recording

# Lookups that touch no device, for which a driver or runtime need not raise a callback.
QUIET = re.compile(
    r"cu(da)?(GetErrorName|GetErrorString|GetExportTable|DriverGetVersion|RuntimeGetVersion)"
    r"|cuGetProcAddress(_v2)?|cuInit|cudaCreateChannelDesc"
)
COUNTER, CUPTI, DRIVER, TRACER = "cupti_counter", "libcupti", "libcuda.so", "libgputrace.so"

Origins = dict[tuple[str, str], Counter[str]]
"""For each API and function, its calls by the library they came from."""


class AddressMap:
    def __init__(self, maps: str) -> None:
        rows = [line.split(maxsplit=5) for line in maps.splitlines()]
        self._starts = [int(row[0].partition("-")[0], 16) for row in rows]
        self._names = [Path(row[5]).name if len(row) > 5 else "anonymous" for row in rows]

    def library(self, address: int) -> str:
        return self._names[bisect(self._starts, address) - 1]


def _origin(stack: list[str]) -> str:
    """From a callback's stack, the library that holds the runtime or that called the driver."""
    # From the top come the counter, CUPTI's dispatch, the driver, and for a driver call the hook.
    below = dropwhile(lambda name: name.startswith((COUNTER, CUPTI)), stack)
    callers = [name for name in below if not name.startswith(DRIVER)] + ["unknown"] * 2
    # The hook is one frame. With more, the call is gputrace's own, about a kernel or a device.
    return callers[1] if callers[0] == TRACER else callers[0]


def seen_by_cupti(counts: str, addresses: AddressMap) -> Origins:
    origins: Origins = defaultdict(Counter)
    for line in counts.splitlines():
        api, name, count, *frames = line.split()
        stack = [addresses.library(int(frame, 16)) for frame in frames if frame.startswith("0x")]
        # CUPTI appends the release that introduced a signature, as in cudaMalloc_v3020.
        origins[api, re.sub(r"_v\d{4,}$", "", name)][_origin(stack)] += int(count)
    return origins


def seen_by_gputrace(calls: list[Call], addresses: AddressMap) -> Origins:
    marks = [
        index
        for index, call in enumerate(calls)
        if call.name == "cuDriverGetVersion" and addresses.library(call.return_address) == COUNTER
    ]
    if len(marks) != 2:
        raise Failure(f"the trace has {len(marks)} of the counter's two marks")
    pid = calls[marks[0]].json["pid"]
    origins: Origins = defaultdict(Counter)
    for call in calls[marks[0] + 1 : marks[1]]:
        is_outermost = all(ancestor.api != call.api for ancestor in call.ancestors())
        is_counted = call.api in ("cuda", "cudart") and call.json["pid"] == pid
        if is_outermost and is_counted:
            origins[call.api, call.name][addresses.library(call.return_address)] += 1
    return origins


def compare(case: Case, recording: Recording, counts: str, addresses: AddressMap) -> None:
    theirs, ours = seen_by_cupti(counts, addresses), seen_by_gputrace(recording.calls, addresses)
    untraced = recording.report["untraced"]
    stripped = {Path(row["library"]).resolve().name for row in untraced if not row["functions"]}
    agreed: Counter[str] = Counter()
    excepted: dict[str, Counter[str]] = defaultdict(Counter)

    for api, name in sorted({*theirs, *ours}):
        if name.startswith("__cuda"):
            continue  # The compiler's own entry points, which gputrace does not record.
        expected = actual = 0
        for origin, count in theirs[api, name].items():
            is_private = api == "cudart" and (origin in stripped or origin.startswith("libnpp"))
            if origin.startswith((CUPTI, TRACER)) or is_private:
                excepted[f"seen by CUPTI in {origin}"][name] += count
            else:
                expected += count
        for origin, count in ours[api, name].items():
            if origin.startswith(CUPTI):
                excepted[f"seen by gputrace from {origin}"][name] += count
            else:
                actual += count
        if actual == expected:
            agreed[api] += actual
        elif actual > expected and QUIET.fullmatch(name):
            excepted["not reported by CUPTI"][name] += actual - expected
        else:
            case.problems.append(
                f"{name}: gputrace {actual} {dict(ours[api, name])}, "
                f"CUPTI {expected} {dict(theirs[api, name])}"
            )

    case.log.append(f"calls on which both agree: {dict(agreed)}")
    case.log.extend(f"{why}: {dict(names)}" for why, names in excepted.items())
    case.expect(agreed["cuda"], "no driver call was compared")


def check_counts(case: Case, argv: Argv, env: Env | None = None) -> None:
    """Traces a program that opens a window as programs/cupti_window.py does, and compares."""
    counter = case.build(f"{COUNTER}.cpp", *toolkit.cupti_library_flags())
    counts = case.folder / f"{case.name}.counts"
    env = {**(env or {}), "CUPTI_COUNTER": str(counter), "CUPTI_COUNTS": str(counts)}
    recording = case.trace(argv, "--nested", env=env)
    addresses = AddressMap(Path(f"{counts}.maps").read_text())
    compare(case, recording, counts.read_text(), addresses)
