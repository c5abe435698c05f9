"""Finding each public file: in ``HSINTERP_DATA``, in the cache, or at its makers' pinned URL."""

import csv
import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from hsinterp.errors import DataError, InputError
from hsinterp.runtime import settings
from hsinterp.runtime.storage import write_atomically


@dataclass(frozen=True)
class PublicFile:
    """One file of a public resource. Its ``path`` starts with the resource's name."""

    path: str
    size: int
    sha256: str
    url: str

    @property
    def resource(self) -> str:
        return self.path.split("/")[0]


@cache
def catalogue() -> dict[str, PublicFile]:
    """Every public file, by path."""
    with Path(__file__).with_name("files.tsv").open(encoding="utf-8", newline="") as table:
        return {
            row["file"]: PublicFile(row["file"], int(row["bytes"]), row["sha256"], row["url"])
            for row in csv.DictReader(table, delimiter="\t")
        }


def resource_names() -> list[str]:
    """The names that ``hsinterp data`` takes."""
    return sorted({file.resource for file in catalogue().values()})


def resource_files(name: str) -> list[PublicFile]:
    """The files of one resource."""
    if name not in resource_names():
        raise InputError(f"No resource is named {name!r}. Choose from {resource_names()}.")
    return [file for file in catalogue().values() if file.resource == name]


def _cached_path(file: PublicFile) -> Path:
    return settings.cache_folder() / "data" / file.path


def _is_intact(path: Path, file: PublicFile) -> bool:
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == file.sha256


def find_local(file: PublicFile) -> Path | None:
    """The path of a verified copy on this computer, if there is one."""
    folder = settings.data_folder()
    if folder and (path := folder / file.path).exists():
        if not _is_intact(path, file):
            raise DataError(
                f"{path} does not have the published checksum. Replace it with {file.url}, "
                "or remove it so that it is downloaded."
            )
        return path
    return _cached_path(file) if _is_intact(_cached_path(file), file) else None


def is_at_hand(name: str) -> bool:
    """Whether a resource can be used without a download."""
    return all(find_local(file) for file in resource_files(name))


def obtain(file: PublicFile) -> Path:
    """The path of a verified copy, downloading it if need be. A failed download leaves nothing."""
    if local := find_local(file):
        return local
    advice = f"Fetch {file.url} yourself and save it as $HSINTERP_DATA/{file.path}."
    if settings.is_offline():
        raise DataError(
            f"{file.path} is not here, and HSINTERP_OFFLINE forbids downloads. {advice}"
        )
    # Only now: in a notebook, importing pooch warns of missing widgets.
    from hsinterp.runtime.network import download

    target = _cached_path(file)
    try:
        write_atomically(target, download(file.url, file.sha256))
    except OSError as error:  # The errors of `requests` are among these.
        raise DataError(f"Could not download {file.path}: {error}. {advice}") from error
    except ValueError as error:
        raise DataError(
            f"The download of {file.path} does not have the published checksum, and was "
            f"discarded. {advice}"
        ) from error
    return target


def data_file(path: str) -> Path:
    """The local path of a file in the catalogue, such as ``davidson/labeled_data.csv``.

    Returns:
        Its path, once it has been found or downloaded, and verified.

    >>> from hsinterp.corpora import data_file
    >>> data_file("davidson/labeled_data.csv").name  # Downloads it.
    'labeled_data.csv'
    """
    return obtain(catalogue()[path])
