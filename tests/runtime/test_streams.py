"""Working ahead, and progress bars as a notebook shows them."""

import os
import threading
from itertools import count

import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

import hsinterp
from hsinterp import InputError
from hsinterp.runtime import streams
from hsinterp.runtime.streams import map_ahead

CELL = """
from hsinterp.runtime.streams import progress, progress_if_long
print(sum(progress(progress_if_long(range(4)), "Training")))
"""


@pytest.mark.slow
def test_in_jupyterlab_a_finished_bar_leaves_no_red_box():
    client = NotebookClient(new_notebook(cells=[new_code_cell(CELL)]), kernel_name="python3")
    [cell] = client.execute(env=os.environ | {"JPY_SESSION_NAME": "exercises.ipynb"}).cells
    bar, printed = cell.outputs
    assert bar.data == {"text/plain": ""}
    assert (printed.name, printed.text) == ("stdout", "6\n")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "method", "bar"),
    [
        ("cnn-gru", "occlusion", "Running the model"),
        ("cnn-gru", "lime", "Hiding words"),
        ("cnn-gru", "gradient-x-input", "Running the model"),
        (None, "occlusion", "Running the model"),
    ],
)
def test_explaining_shows_progress_once_it_has_taken_a_while(
    name, method, bar, monkeypatch, capsys
):
    model = hsinterp.load(name) if name else lambda texts: [[0.5, 0.5]] * len(texts)
    monkeypatch.setattr(streams, "is_watched", lambda: True)
    for seconds_a_tick, is_shown in [(0.001, False), (3, True)]:
        monkeypatch.setattr("tqdm.std.time", count(step=seconds_a_tick).__next__)
        hsinterp.attribute(model, ["what a lovely day", "go team"], method=method)
        assert (bar in capsys.readouterr().err) == is_shown


def test_the_next_item_is_prepared_while_this_one_is_in_use():
    prepared = [threading.Event() for _ in range(3)]
    results = map_ahead(lambda at: prepared[at].set() or at * 10, range(3))
    assert next(results) == 0
    assert prepared[1].wait(60)
    assert not prepared[2].is_set()
    assert list(results) == [10, 20]


def test_what_came_before_a_bad_item_is_not_lost():
    def items():
        yield from (1, 2)
        raise InputError("Row 3 is bad.")

    results = map_ahead(str, items())
    assert (next(results), next(results)) == ("1", "2")
    with pytest.raises(InputError, match="Row 3"):
        next(results)


def test_nothing_comes_after_an_item_that_could_not_be_prepared():
    def prepare(item):
        if item == 1:
            raise InputError("Item 1 is bad.")
        return item

    results = map_ahead(prepare, range(5))
    assert next(results) == 0
    with pytest.raises(InputError, match="Item 1"):
        next(results)
