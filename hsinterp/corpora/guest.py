"""The Reddit posts of Guest et al. (2021), with their authors, communities and replies."""

import numpy as np
import pandas as pd

from hsinterp.corpora.downloads import data_file
from hsinterp.corpora.folds import TENTHS, with_fold

LABELS = ("hate", "neither")

_KINDS = {
    "Derogation": "derogation",
    "Misogynistic_pejorative": "pejorative",
    "Treatment": "treatment",
    "Misogynistic_personal_attack": "personal attack",
    "Nonmisogynistic_personal_attack": "other attack",
    "Counter_speech": "counter-speech",
    "None_of_the_categories": "none",
}


def load_guest() -> pd.DataFrame:
    """The 6,383 posts, indexed by Reddit's ids. ``hate`` means misogynistic, ``neither`` not.

    Beside ``text``, ``label`` and ``split``, which is that of fold 0, the columns are:

    - ``author``: a pseudonym, missing where the account was deleted.
    - ``community``, ``thread``, and ``parent``, the id of the post that this one answers.
    - ``kind``: the annotators' first category, and ``kinds``, how many the post has.
    - ``rationale``: the ``(start, end)`` of each misogynistic highlight found in the text.
    - ``tenth`` and ``fold``: all of an author's posts share them.
    """
    rows = pd.read_csv(data_file("guest/final_labels.csv"), dtype=str, na_filter=False)
    is_hate = rows["level_1"] == "Misogynistic"
    # The file has a row for each label of a post. One misogynistic label makes the post so.
    rows = rows[is_hate == is_hate.groupby(rows["entry_id"]).transform("any")]
    posts = rows.drop_duplicates("entry_id").set_index("entry_id").rename_axis("id")
    highlights = rows[is_hate[rows.index]].groupby("entry_id")["highlight"].agg(list)
    numbers, _ = pd.factorize(posts["author"].where(posts["author"] != "[deleted]"))
    tenths = np.where(numbers >= 0, numbers, np.arange(len(posts))) % TENTHS
    columns = {
        "text": posts["body"],
        "label": pd.Categorical.from_codes((posts["level_1"] != "Misogynistic") * 1, LABELS),
        "author": [f"author-{number:04}" if number >= 0 else None for number in numbers],
        "community": posts["subreddit"],
        "thread": posts["link_id"].str.removeprefix("t3_"),
        "parent": posts["parent_id"].str[len("t1_") :].where(posts["parent_id"] != ""),
        "kind": posts["level_2"].map(_KINDS),
        "kinds": rows.groupby("entry_id")["level_2"].nunique(),
        "rationale": [_spans(text, highlights.get(id_, [])) for id_, text in posts["body"].items()],
        "tenth": tenths,
        "fold": tenths // 2,
    }
    return with_fold(pd.DataFrame(columns, index=posts.index), 0)


def _spans(text: str, highlights: list[str]) -> list[tuple[int, int]]:
    found = {(text.find(part), len(part)) for part in map(str.strip, highlights) if part}
    return sorted((start, start + length) for start, length in found if start >= 0)
