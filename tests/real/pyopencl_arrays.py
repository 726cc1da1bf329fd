"""Runs pyopencl's generated kernels, transfers and maps, and prints their results."""

import numpy as np
import pyopencl as cl
import pyopencl.array

context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context)

expected = np.arange(1024, dtype=np.int32)
values = pyopencl.array.to_device(queue, expected)
for step in range(1100):
    values = values + step
    expected = expected + step
assert (values.get() == expected).all()

mapped, _ = cl.enqueue_map_buffer(queue, values.data, cl.map_flags.READ, 0, (8,), np.int32)
with mapped.base:
    print("mapped", mapped)
queue.finish()

try:
    cl.Buffer(context, cl.mem_flags.READ_WRITE, 0)
except cl.LogicError as error:
    print("an empty buffer is refused with", error.code)
