"""Uses CuPy's streams, events, pools, graphs, FFT, sorting and random numbers."""

import cupy as cp
import numpy as np

host = np.linspace(0, 1, 1 << 16, dtype=np.float32)
for allocator in (cp.cuda.MemoryPool().malloc, cp.cuda.malloc_async, None):
    cp.cuda.set_allocator(allocator)
    first, second = cp.cuda.Stream(non_blocking=True), cp.cuda.Stream(non_blocking=True)
    for _ in range(20):
        with first:
            values = cp.asarray(host) + cp.random.rand(host.size, dtype=cp.float32)
        second.wait_event(first.record())
        with second:
            assert cp.sort(cp.abs(cp.fft.rfft(values))).get()[-1] > 0

with first:
    values += 1
    first.begin_capture()
    values += 1
    first.end_capture().launch()
    assert values.min().item() >= 2
