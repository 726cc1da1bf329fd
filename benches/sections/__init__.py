"""One module per section of the benchmark, found by run.py.

A section has `NEEDS_GPU` and `measure(bench)`. The first line of its docstring is its heading.
"""
