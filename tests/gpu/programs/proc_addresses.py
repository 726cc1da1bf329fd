"""Asks cuGetProcAddress for every name, version and flag, and lists answers that are no export."""

import ctypes
import json
import re
from collections import defaultdict
from pathlib import Path

DEFAULT_LEGACY_AND_PER_THREAD = (0, 1, 2)

driver = ctypes.CDLL("libcuda.so.1")
assert driver.cuInit(0) == 0
newest = ctypes.c_int()
assert driver.cuDriverGetVersion(ctypes.byref(newest)) == 0
releases = (1000 * major + 10 * minor for major in range(2, 100) for minor in range(10))
versions = [version for version in releases if version <= newest.value]

# Every such string in the file, so that functions with no export at all are asked for too.
mapped = re.search(r"/\S*/libcuda\.so\S*", Path("/proc/self/maps").read_text())
assert mapped
names = {name.decode() for name in re.findall(rb"cu[A-Z]\w+(?=\0)", Path(mapped[0]).read_bytes())}
exports = {
    ctypes.cast(driver[name], ctypes.c_void_p).value for name in names if hasattr(driver, name)
}

answers = 0
strays: dict[str, list[int]] = defaultdict(list)
for name in sorted({re.sub(r"(_v\d+|_ptsz|_ptds)+$", "", name) for name in names}):
    for lookup in (driver.cuGetProcAddress, driver.cuGetProcAddress_v2):
        for flags in DEFAULT_LEGACY_AND_PER_THREAD:
            for version in versions:
                found = ctypes.c_void_p()
                # The older form takes no fifth argument and ignores it.
                lookup(name.encode(), ctypes.byref(found), version, ctypes.c_uint64(flags), None)
                answers += bool(found.value)
                if found.value and found.value not in exports:
                    strays[name].append(version)

print(f"exports={len(exports)}")
print(f"answers={answers}")
print(f"strays={json.dumps({name: [min(seen), max(seen)] for name, seen in strays.items()})}")
