"""The package as a user gets it, used from outside the checkout with no data or network."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import threading
import venv
from functools import partial
from hashlib import sha256
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from hsinterp.publish.downloads import standalone
from hsinterp.publish.notebooks import new_notebook
from hsinterp.publish.project import book_files, pages
from hsinterp.runtime.digests import files_under
from hsinterp.runtime.folders import project_folder

pytestmark = pytest.mark.slow

ROOT = project_folder()
SOURCES = ["pyproject.toml", "README.md", "LICENSE", ".gitignore", "_config.yml", "_toc.yml"]
# Colab has what the first cell installs, and none of the tools that build the book.
ON_COLAB = """
import sys, unittest.mock
sys.modules["google.colab"] = unittest.mock.Mock()
sys.modules.update(dict.fromkeys(["jupyter_book", "jupytext", "nbclient"]))
"""
AN_EXERCISE = """
import hsbook.catalogue
from hsinterp.course import check
check("unanimous-share", lambda votes: (votes.max(axis=1) == votes.sum(axis=1)).mean())
print(hsbook.__file__, hsbook.catalogue.__file__, sep="\\n")
"""


def run(*command, cwd):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def wheel(folder):
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """A repository of the working files, so that the test also covers what is not yet committed."""
    if not shutil.which("git"):
        pytest.skip("Needs git.")
    for name in ("hsinterp", "book", "data/cards", "data/results"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in SOURCES:
        shutil.copy(ROOT / name, folder)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    run("git", "init", cwd=folder)
    run("git", "-c", "core.compression=0", "add", ".", cwd=folder)
    run("git", *author, "commit", "--no-gpg-sign", "-m", "Add the project", cwd=folder)
    return f"git+{folder.as_uri()}"


def new_environment(folder):
    """The Python of a new environment. It borrows this one's other packages."""
    venv.create(folder, symlinks=os.name == "posix")
    paths = sysconfig.get_paths("venv", vars={"base": folder, "platbase": folder})
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return Path(paths["scripts"], "python")


def contents(python):
    [packages] = python.parents[1].glob("**/site-packages")
    files = (*files_under(packages, "hsinterp"), *files_under(packages, "hsbook"))
    return {file: sha256((packages / file).read_bytes()).digest() for file in files}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("HSINTERP_DATA", raising=False)
        patch.setenv("HSINTERP_CACHE", str(folder / "cache"))
        patch.setenv("HF_HUB_CACHE", str(folder / "hub"))
        patch.setenv("HSINTERP_OFFLINE", "1")
        patch.setenv("PIP_NO_INDEX", "1")
        patch.setenv("no_proxy", "127.0.0.1")
        yield folder


@pytest.fixture(scope="module")
def downloaded(home, tmp_path_factory):
    """A Python in which a downloaded notebook has installed the wheel, and what it then printed."""
    built = wheel(tmp_path_factory.mktemp("wheel"))
    python = new_environment(tmp_path_factory.mktemp("environment"))
    handler = partial(SimpleHTTPRequestHandler, directory=built.parent)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/{built.name}"
        [first_cell] = standalone(new_notebook([]), address).cells
        printed = run(python, "-c", ON_COLAB + first_cell.source + AN_EXERCISE, cwd=home)
        server.shutdown()
    return python, printed.splitlines()


@pytest.fixture(scope="module")
def python(downloaded):
    return downloaded[0]


@pytest.fixture(scope="module")
def hsinterp(python):
    """The installed command."""
    return python.with_name("hsinterp")


@pytest.fixture(scope="module")
def copy(hsinterp, home):
    run(hsinterp, "init", "mine", cwd=home)
    return home.resolve() / "mine"


def test_a_downloaded_notebook_installs_the_wheel_and_finds_the_books_code_there(downloaded):
    python, (verdict, *files) = downloaded
    assert verdict == "Correct: unanimous-share."
    assert [Path(file).is_relative_to(python.parents[1]) for file in files] == [True, True]


def test_the_wheel_holds_the_whole_package_and_the_whole_book(python):
    places = {file: file for file in files_under(ROOT, "hsinterp")}
    places |= {Path("hsinterp/_project", file): file for file in book_files(ROOT)}
    places[Path("hsbook/__init__.py")] = places.pop(Path("hsinterp/runtime/find_hsbook.py"))
    expected = {
        place: sha256((ROOT / file).read_bytes()).digest() for place, file in places.items()
    }
    assert expected.items() - contents(python).items() == set()


def test_a_git_url_installs_what_the_wheel_does(python, tmp_path_factory):
    other = new_environment(tmp_path_factory.mktemp("environment"))
    options = ["--no-deps", "--no-build-isolation", "--ignore-installed", "--no-compile"]
    address = git_url(tmp_path_factory.mktemp("repository"))
    run(other, "-m", "pip", "install", *options, address, cwd=other.parent)
    assert other.with_name("hsinterp").is_file()
    assert contents(other) == contents(python)


def test_the_installed_command_explains(hsinterp, home):
    explained = json.loads(run(hsinterp, "explain", "--json", "what a lovely day", cwd=home))
    assert explained["label"] == "not hate"


def test_init_copies_the_book_and_its_exercises(copy):
    assert set(book_files(copy)) >= set(book_files(ROOT))
    chapters = {page for page in pages(ROOT) if page[0].isdigit()}
    assert {path.stem for path in (copy / "exercises").iterdir()} >= chapters


@pytest.mark.parametrize("folder", ["exercises", "book", "book/reference"])
def test_in_a_copy_its_own_code_is_imported_and_checks_the_answers(python, copy, folder):
    (copy / "book/hsbook/mine").mkdir(exist_ok=True)
    (copy / "book/hsbook/mine/checks.py").write_text("CHECKS = {'mine': print}")
    code = "import hsbook.papers.wang as wang; print(wang.__file__)"
    if folder == "exercises":
        code += "; from hsinterp.course import check; check('mine', 'seen')"
    file, *checked = run(python, "-c", code, cwd=copy / folder).splitlines()
    assert Path(file) == copy / "book/hsbook/papers/wang.py"
    assert checked == (["seen", "Correct: mine."] if folder == "exercises" else [])


def test_in_a_copy_reproduce_reads_its_own_catalogue(hsinterp, copy):
    (copy / "book/hsbook/catalogue.py").write_text(
        "from hsinterp.experiments.runner import Experiment\n"
        "EXPERIMENTS = [Experiment('mine', 'My own.', [], print, {})]"
    )
    listed = run(hsinterp, "reproduce", "--list", cwd=copy / "exercises")
    assert listed.split() == ["mine", "My", "own."]


def test_the_wheels_own_book_builds_into_the_cache_with_notices(hsinterp, python, home):
    # Every page is built in test_built_book.py, from the same files. These need the package most.
    [contents_file] = python.parents[1].glob("**/hsinterp/_project/_toc.yml")
    whole, some = contents_file.read_bytes(), ["03_occlusion", "reference/playground"]
    listed = "".join(f"- file: book/{page}\n" for page in some)
    contents_file.write_text(f"format: jb-book\nroot: book/index\nchapters:\n{listed}")
    try:
        index = Path(run(hsinterp, "book", "--no-open", cwd=home).strip())
    finally:
        contents_file.write_bytes(whole)
    assert index.is_relative_to(home / "cache")
    assert all((index.parent / f"{page}.html").is_file() for page in some)
    assert "hs-notice" in (index.parent / "03_occlusion.html").read_text(encoding="utf-8")
