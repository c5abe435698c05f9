"""Settings read from the environment, and the folders that the package uses."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def _is_on(variable: str) -> bool:
    return os.environ.get(variable, "").strip().lower() not in {"", "0", "false", "no", "off"}


def is_offline() -> bool:
    """Whether ``HSINTERP_OFFLINE`` forbids downloads."""
    return _is_on("HSINTERP_OFFLINE")


def is_masking() -> bool:
    """Whether slurs and handles are masked in what is displayed."""
    return not _is_on("HSINTERP_UNMASK")


def set_masking(enabled: bool) -> None:
    """Turn the masking of slurs and handles on or off for all that is displayed from now on.

    It sets ``HSINTERP_UNMASK``, so that programs started from this one follow it.

    Returns:
        Nothing.

    >>> import hsinterp
    >>> hsinterp.set_masking(True)
    """
    os.environ["HSINTERP_UNMASK"] = "0" if enabled else "1"


def data_folder() -> Path | None:
    """The folder of corpora named by ``HSINTERP_DATA``. It is never written to."""
    folder = os.environ.get("HSINTERP_DATA")
    return Path(folder).expanduser() if folder else None


def cache_folder() -> Path:
    """Where downloads, compiled programs and book builds are kept. It is safe to delete."""
    folder = os.environ.get("HSINTERP_CACHE")
    return Path(folder).expanduser() if folder else user_cache_path("hsinterp")
