"""Runs a compiled gradient descent in JAX, on the GPU or not at all."""

import jax
import jax.numpy as jnp
import numpy as np

assert jax.default_backend() == "gpu", jax.devices()


def loss(weights: jax.Array, inputs: jax.Array) -> jax.Array:
    return jnp.sum((weights * inputs - 3 * inputs) ** 2)


def descend(weights: jax.Array, inputs: jax.Array) -> jax.Array:
    return weights - 0.25 * jax.grad(loss)(weights, inputs)


step = jax.jit(descend)
# An odd size, to find the copies in the trace.
inputs = jnp.asarray(np.ones(12347, dtype=np.float32))
weights = jnp.zeros_like(inputs)
for _ in range(20):
    weights = step(weights, inputs)
result = np.asarray(weights)
assert np.allclose(result, 3, atol=1e-4)
print(f"weight={result[0]:.4f}")
