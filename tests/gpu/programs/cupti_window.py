"""Runs a Python script while the library named by $CUPTI_COUNTER counts its calls."""

import ctypes
import os
import runpy
import sys

counter = ctypes.CDLL(os.environ["CUPTI_COUNTER"])
del sys.argv[0]
counter.start_counting()
runpy.run_path(sys.argv[0], run_name="__main__")
counter.stop_counting()
