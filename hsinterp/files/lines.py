"""A post on each line: plain, or with fastText's labels."""

import re
from collections.abc import Iterator
from itertools import islice

from hsinterp.files.columns import choose_columns
from hsinterp.files.decoding import TextFile
from hsinterp.files.grids import HEADER_SEARCH_ROWS
from hsinterp.files.request import Place, Request, Row, Whole

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)\s*")


def plain_rows(text: TextFile, request: Request) -> Iterator[Row]:
    """Each line that is not blank."""
    request.on_columns({})
    for place, cells in _filled_lines(text):
        yield Row(place, [*cells, Whole(["text"], cells)] if request.whole else cells)


def is_fasttext(text: TextFile) -> bool:
    """Whether the lines carry labels such as ``__label__hate``."""
    top = list(islice(_filled_lines(text), HEADER_SEARCH_ROWS))
    labelled = [bool(_FASTTEXT_LABEL.search(row.cells[0])) for row in top]
    return any(labelled[:1]) and sum(labelled) > len(top) / 2


def fasttext_rows(text: TextFile, request: Request) -> Iterator[Row]:
    """The wanted parts of each line, as if its words and its labels were two columns."""
    names = ["text", "__label__"]
    positions = choose_columns(request, names).values()
    for place, [line] in _filled_lines(text):
        cells = _FASTTEXT_LABEL.sub("", line).strip(), _FASTTEXT_LABEL.findall(line)
        whole = [Whole(names, [cells[0], " ".join(cells[1])])] if request.whole else []
        yield Row(place, [*(cells[at] for at in positions), *whole])


def _filled_lines(text: TextFile) -> Iterator[Row]:
    for number, line in enumerate(text.lines(), start=1):
        if line.strip():
            yield Row(Place("Line", number), [line.removesuffix("\n")])
