"""The errors and the warning that the package raises on purpose."""

import warnings
from numbers import Integral


class HsinterpError(Exception):
    """A problem that the user can fix. The message names the cause."""


class InputError(HsinterpError, ValueError):
    """A text, file, label or option cannot be used."""


class DataError(HsinterpError):
    """A public resource is missing, cannot be downloaded or is not the expected file."""


class CheckpointError(HsinterpError):
    """A saved model cannot be read, or a model cannot be saved."""


class ModelError(HsinterpError):
    """A model lacks what a method needs, or returned something unusable."""


class HsinterpWarning(UserWarning):
    """A result is valid but easy to misread."""


def warn(message: str) -> None:
    """Issue a :class:`HsinterpWarning`."""
    warnings.warn(message, HsinterpWarning, stacklevel=3)


def require_at_least(minimum: int, **options: int) -> None:
    """Raise :class:`InputError` for the first option that is not a whole number that high."""
    for name, value in options.items():
        if not isinstance(value, Integral):
            raise InputError(f"{name} must be a whole number, not {value!r}.")
        if value < minimum:
            raise InputError(f"{name} must be at least {minimum}, not {value}.")


def check_seed(seed: int) -> None:
    """Raise :class:`InputError` for a seed that JAX or scikit-learn would not take."""
    if not (isinstance(seed, Integral) and 0 <= int(seed) < 2**32):
        raise InputError(f"The seed must be from 0 to {2**32 - 1}, not {seed!r}.")
