"""Makes one OpenCL call in each of many Python processes. usage: launcher.py TICKS_PROGRAM"""

import ctypes
import multiprocessing
import subprocess
import sys


def tick(label: int) -> None:
    ctypes.CDLL("libOpenCL.so.1").clSetKernelArg(None, label, ctypes.c_size_t(0), None)


if __name__ == "__main__":
    tick(1)
    subprocess.run([sys.argv[1], "2"], env={}, check=True)
    for label, method in enumerate(["fork", "spawn", "forkserver"], start=3):
        with multiprocessing.get_context(method).Pool(1) as pool:
            pool.apply(tick, [label])
    tick(6)
