"""Uses CuPy's compiled kernels, a raw kernel and cuBLAS."""

import cupy as cp
import numpy as np

SOURCE = """
extern "C" __global__ void twice(float *values) {
    values[blockIdx.x * blockDim.x + threadIdx.x] *= 2;
}
"""

host = np.arange(21 * 96, dtype=np.float32).reshape(21, 96) % 7
values = cp.asarray(host)
twice = cp.RawKernel(SOURCE, "twice")
for _ in range(3):
    twice((21,), (96,), (values,))
product = ((values + 1) @ values.T).get()
assert np.array_equal(product, (8 * host + 1) @ (8 * host).T)
print(f"total={product.sum(dtype=np.float64)}")
