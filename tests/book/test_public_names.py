"""The chapters and hsbook use only what the API page lists."""

import ast
import re
from importlib import import_module

import pytest

from hsinterp.publish.dependencies import parse_cell
from hsinterp.runtime.folders import project_folder

BOOK = project_folder() / "book"
API = (BOOK / "reference" / "api.md").read_text("utf-8")
MODULES = re.findall(r"automodule:: (\S+)", API)
PUBLIC = {*MODULES} | {f"{each}.{name}" for each in MODULES for name in import_module(each).__all__}
# The page hides Batch's fields only because its docstring already lists them.
HIDDEN_MEMBERS = set(re.search(r":exclude-members: (.*)", API)[1].split(", ")) - {
    *("ids", "characters", "owners", "context", "words", "is_piece"),
    *("apply", "length"),  # pandas has these too.
}
SOURCES = sorted(path for path in BOOK.rglob("*.py") if path.parent.name != "images")


def private_uses(source):
    nodes = list(ast.walk(ast.Module(parse_cell(source), [])))
    bound = {}
    for node in nodes:
        if isinstance(node, ast.Import):
            bound |= {each.asname or each.name: each.name for each in node.names}
        elif isinstance(node, ast.ImportFrom):
            bound |= {x.asname or x.name: f"{node.module}.{x.name}" for x in node.names}
    used = set(bound.values())
    members = set()
    for node in nodes:
        if isinstance(node, ast.Attribute):
            owner = ast.unparse(node.value)
            if bound.get(owner, owner) in MODULES:
                used.add(f"{bound.get(owner, owner)}.{node.attr}")
            members.add(node.attr)
    # A named tuple's own methods start with an underscore, and are public.
    members -= {"_asdict", "_replace", "_fields"}
    hidden = {each for each in members if each in HIDDEN_MEMBERS or re.match("_[a-z]", each)}
    return {each for each in used if each.partition(".")[0] == "hsinterp"} - PUBLIC | hidden


@pytest.mark.slow
def test_the_book_uses_only_public_names():
    assert len(SOURCES) > 100
    found = {str(path.relative_to(BOOK)): private_uses(path.read_text("utf-8")) for path in SOURCES}
    assert {name: uses for name, uses in found.items() if uses} == {}


@pytest.mark.parametrize(
    ("source", "found"),
    [
        ("from hsinterp.metrics import auc\nimport hsinterp\nhsinterp.metrics.rate", set()),
        ("from hsinterp.metrics.bias import auc", {"hsinterp.metrics.bias.auc"}),
        ("import hsinterp.runtime", {"hsinterp.runtime"}),
        ("from hsinterp import views\nviews.theme", {"hsinterp.views.theme"}),
        ("import hsinterp as h\nh.files", {"hsinterp.files"}),
        ("model._run(posts), model.batches(posts)", {"_run", "batches"}),
    ],
)
def test_a_private_name_is_noticed(source, found):
    assert private_uses(source) == found
