"""What the whole test run shares: when a test may skip, and how notebooks are compared."""

import os
import re
from collections import Counter
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import joblib
import pytest
from nbval.plugin import IPyNbCell, IPyNbFile, NbCellError

from hsinterp.corpora.downloads import is_at_hand, resource_names
from hsinterp.errors import InputError
from hsinterp.publish.chromium import find_chromium
from hsinterp.publish.exercises import exercise_section

pytest_plugins = ["pytester"]

# A chart's numbers differ in the last digits between processors, and the chapters guard them with
# asserts. Standard error holds other libraries' remarks on this machine.
NOT_COMPARED = ("application/vnd.vegalite.v5+json", "stderr")
NOT_AT_HAND = re.compile(r"DataError\S*: (.* is not here, and HSINTERP_OFFLINE|Could not download)")
MAX_WORKERS = 4
CORES = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
# Tests spend more time compiling than running, and XLA's older code generator is far quicker.
QUICK_COMPILER = (
    "--xla_cpu_use_fusion_emitters=false --xla_cpu_parallel_codegen_split_count=1 "
    "--xla_backend_optimization_level=1 --xla_llvm_disable_expensive_passes=true"
)
API_PAGE = Path(__file__).with_name("book") / "reference" / "api.md"
PUBLIC_MODULES = re.findall(r"automodule:: (\S+)", API_PAGE.read_text("utf-8"))
STARTUP = Path(__file__).parent / "tests" / "startup"
SKIPPED_BECAUSE = pytest.StashKey[str]()


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail a test that would be skipped.")


def pytest_configure(config):
    os.environ.pop("HSINTERP_UNMASK", None)
    # Workers, kernels and commands run side by side, and JAX would give each 75% of a GPU's memory.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    paths = [str(STARTUP), os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    config.option.loadscopereorder = False  # `_longest_first` knows better than a count of tests.
    if config.option.numprocesses:
        # The workers fill the cores, and these libraries' threads spin while they wait for one.
        os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
        # glibc would hand back each step's memory, only to fault it in for the next.
        os.environ.update(MALLOC_ARENA_MAX="1", MALLOC_MMAP_MAX_="0")
        os.environ.update(MALLOC_TRIM_THRESHOLD_="500000000")
    if version("jaxlib").startswith("0.10."):  # XLA stops at a flag that it does not know.
        os.environ.setdefault("XLA_FLAGS", QUICK_COMPILER)
    _use_cores(config, shared=False)


def _use_cores(config, shared):
    """Give a worker, and what it starts, cores of its own. XLA's threads spin on shared ones."""
    if CORES and (worker := getattr(config, "workerinput", None)):
        own = CORES[int(worker["workerid"].removeprefix("gw")) :: worker["workercount"]]
        os.sched_setaffinity(0, CORES if shared else own or CORES)


def pytest_xdist_auto_num_workers(config):
    """Use the cores for a whole run. For a few named files, one process is quicker."""
    return 0 if config.option.file_or_dir else min(MAX_WORKERS, joblib.cpu_count())


def pytest_collectstart(collector):
    if isinstance(collector, IPyNbFile):
        collector.skip_compare += NOT_COMPARED


def pytest_itemcollected(item):
    if isinstance(item, IPyNbCell | pytest.DoctestItem):
        item.add_marker("slow")
    if isinstance(item, pytest.DoctestItem) and "# Downloads" in item.dtest.docstring:
        item.add_marker("corpus")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    _run_no_exercise_twice(config, items)
    if hasattr(config, "workerinput"):
        _longest_first(items)


def _longest_first(items):
    """Order the files so that no worker is left with a long one while the others stand idle."""
    slow_tests = Counter(item.path for item in items if item.get_closest_marker("slow"))

    def length(item):
        is_long = item.path.parent.name == "book" or item.get_closest_marker("optimised")
        return bool(is_long), slow_tests[item.path]

    items.sort(key=length, reverse=True)


def _run_no_exercise_twice(config, items):
    """nbval skips the exercises that `tests/book/test_exercises.py` will compare."""
    compared = {
        item.callspec.params["chapter"]
        for item in items
        if getattr(item, "originalname", None) == "test_the_section_shows_what_the_book_stores"
    }
    repeats = [
        item
        for item in items
        if isinstance(item, IPyNbCell)
        and item.path.stem in compared
        and any(item.cell is cell for cell in exercise_section(item.parent.nb))
    ]
    config.hook.pytest_deselected(items=repeats)
    for item in repeats:
        items.remove(item)


@pytest.fixture
def not_compared():
    return (*NOT_COMPARED, "image/png")


@cache
def missing_data():
    return [name for name in resource_names() if not is_at_hand(name)]


@cache
def public_docstrings():
    """The names under which doctest knows the entries of the API page."""
    modules = map(import_module, PUBLIC_MODULES)
    entries = (getattr(module, name) for module in modules for name in module.__all__)
    named = (entry for entry in entries if hasattr(entry, "__qualname__"))
    return tuple(f"{entry.__module__}.{entry.__qualname__}." for entry in named)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    _use_cores(item.config, shared=item.path.parent.name == "publish")  # It builds in parallel.
    if isinstance(item, pytest.DoctestItem) and f"{item.name}.".startswith(public_docstrings()):
        item.dtest.globs = {"__name__": "__main__"}  # A reader has none of its module's names.
    if item.get_closest_marker("corpus") and missing_data():
        pytest.skip(f"Needs {', '.join(missing_data())}: run `hsinterp data`.")
    if item.get_closest_marker("browser"):
        try:
            find_chromium()
        except InputError as error:
            pytest.skip(str(error))
    with pytest.MonkeyPatch.context() as patch:
        if isinstance(item, IPyNbCell) and missing_data():
            patch.setenv("HSINTERP_OFFLINE", "1")  # For its kernel: a test downloads no corpus.
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """Skip the rest of a notebook from the cell that finds its corpus or embeddings missing."""
    if reason := item.parent.stash.get(SKIPPED_BECAUSE, None):
        pytest.skip(reason)
    try:
        return (yield)
    except NbCellError as error:
        if not NOT_AT_HAND.search(error.inner_traceback or ""):
            raise
        reason = f"{item.path.name} needs data or MiniLM: run `hsinterp data`, with a network."
        item.parent.stash[SKIPPED_BECAUSE] = reason
        pytest.skip(reason)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _fail_if_skipped((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _fail_if_skipped((yield), collector.config)


def _fail_if_skipped(report, config):
    if report.skipped and config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"Skipped under --no-skips: {report.longrepr}"
    return report
