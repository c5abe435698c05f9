"""Tiny books to try the machinery on."""

import hashlib
import shutil
from inspect import cleandoc

import pytest

from hsinterp.corpora import downloads
from hsinterp.runtime.folders import project_folder


@pytest.fixture(scope="session")
def make_book(tmp_path_factory):
    """A copy with the real configuration, a welcome page, and these files under book/."""

    def make_book(files):
        root = tmp_path_factory.mktemp("copy")
        (root / "book").mkdir()
        shutil.copy(project_folder() / "_config.yml", root)
        for name, text in {"index.md": "# Welcome", **files}.items():
            (root / "book" / name).write_text(cleandoc(text) + "\n", encoding="utf-8")
        chapters = "".join(f"- file: book/{name.rpartition('.')[0]}\n" for name in files)
        (root / "_toc.yml").write_text(f"format: jb-book\nroot: book/index\nchapters:\n{chapters}")
        return root

    return make_book


@pytest.fixture(scope="module", autouse=True)
def corpus_file(tmp_path_factory):
    """The only public file, for this process. Nothing is downloaded, and the cache starts empty."""
    folder = tmp_path_factory.mktemp("data")
    path = folder / "tiny" / "posts.txt"
    path.parent.mkdir()
    path.write_bytes(b"an invented post")
    checksum = hashlib.sha256(path.read_bytes()).hexdigest()
    file = downloads.PublicFile("tiny/posts.txt", path.stat().st_size, checksum, "no address")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(downloads, "catalogue", lambda: {file.path: file})
        patch.setenv("HSINTERP_DATA", str(folder))
        patch.setenv("HSINTERP_CACHE", str(folder / "cache"))
        patch.setenv("HSINTERP_OFFLINE", "1")
        yield path
