"""Random numbers from a user's seed."""

import numpy as np

from hsinterp.errors import InputError


def seeded(seed: int) -> np.random.Generator:
    """NumPy's generator, with an error that names the seed if it cannot be used."""
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise InputError(f"seed must be a whole number of at least 0, not {seed!r}.") from None
