"""The package as a user gets it, used from outside the checkout with no data or network."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from hashlib import sha256
from pathlib import Path

import pytest

from hsinterp.publish.project import pages
from hsinterp.runtime.folders import project_folder

pytestmark = pytest.mark.slow

ROOT = project_folder()
SOURCES = ["pyproject.toml", "README.md", "LICENSE", ".gitignore", "_config.yml", "_toc.yml"]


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
        shutil.copytree(ROOT / name, folder / name)
    for name in SOURCES:
        shutil.copy(ROOT / name, folder)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", *author, "commit", "--no-gpg-sign", "-m", "Add the project", cwd=folder)
    return f"git+{folder.as_uri()}"


def install(requirement, folder):
    """A new environment with only hsinterp in it. It borrows this one's other packages."""
    venv.create(folder, symlinks=os.name == "posix")
    paths = sysconfig.get_paths("venv", vars={"base": folder, "platbase": folder})
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    run(Path(paths["scripts"], "python"), "-m", "pip", "install", *options, requirement, cwd=folder)
    return Path(paths["scripts"], "hsinterp")


def contents(environment):
    [package] = environment.glob("**/site-packages/hsinterp")
    files = (path for path in package.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(package): sha256(path.read_bytes()).digest() for path in files}


@pytest.fixture(scope="module")
def hsinterp(tmp_path_factory):
    """The command, installed from a wheel."""
    return install(wheel(tmp_path_factory.mktemp("wheel")), tmp_path_factory.mktemp("environment"))


def test_a_git_url_installs_what_the_wheel_does(hsinterp, tmp_path_factory):
    environment = tmp_path_factory.mktemp("environment")
    assert install(git_url(tmp_path_factory.mktemp("repository")), environment).is_file()
    assert contents(environment) == contents(hsinterp.parents[1]) != {}


def test_an_installed_copy_explains_builds_and_inits(hsinterp, tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    monkeypatch.delenv("HSINTERP_DATA", raising=False)
    monkeypatch.setenv("HSINTERP_CACHE", str(home / "cache"))
    monkeypatch.setenv("HF_HUB_CACHE", str(home / "hub"))
    monkeypatch.setenv("HSINTERP_OFFLINE", "1")

    explained = json.loads(run(hsinterp, "explain", "--json", "what a lovely day", cwd=home))
    assert explained["label"] == "not hate"

    index = Path(run(hsinterp, "book", "--no-open", "--strict", cwd=home).strip())
    assert index.is_relative_to(home / "cache")
    assert all((index.parent / f"{page}.html").is_file() for page in pages(ROOT))
    assert "hs-notice" in (index.parent / "03_occlusion.html").read_text(encoding="utf-8")

    run(hsinterp, "init", "mine", cwd=home)
    chapters = {page for page in pages(ROOT) if page[0].isdigit()}
    assert {path.stem for path in (home / "mine" / "exercises").iterdir()} >= chapters
    assert all((home / "mine" / "book" / f"{name}.ipynb").is_file() for name in chapters)
