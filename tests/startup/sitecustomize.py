"""Python runs this as it starts in each of the tests' workers, kernels and commands."""

import gc

# Imports and JAX's tracing make millions of objects, and few of them are garbage.
gc.set_threshold(100_000)
