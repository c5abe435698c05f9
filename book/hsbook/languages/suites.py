"""The chapter's tests by name: HateCheck in each language, and corpora of real or written posts."""

from functools import cache

import pandas as pd

from hsbook.better_model.mix import held_out
from hsbook.common import HATE
from hsbook.languages.wider_mix import added_corpus
from hsinterp.corpora import HATECHECK_LANGUAGES, load_hatecheck


@cache
def suite(name: str) -> pd.DataFrame:
    """The cases of a language, or the test posts of a corpus, with a column ``is_hate``."""
    if name in HATECHECK_LANGUAGES:
        posts = load_hatecheck(name)
    elif name in ("measuring_hate", "dynacounter", "gahd"):
        posts = added_corpus(name).query("split == 'test'")
    else:
        posts = held_out(name)
    return posts.assign(is_hate=posts["label"].isin([HATE, "hateful"]))


def one_per_template(language: str) -> pd.DataFrame:
    """A random case of each template, in random order. Unlike all cases, these are independent."""
    return suite(language).sample(frac=1, random_state=0).drop_duplicates("template")
