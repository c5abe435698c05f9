"""The chapter's tests by name: HateCheck in each language, and corpora of real or written posts."""

from functools import cache

import pandas as pd
from sklearn.metrics import roc_auc_score

from hsbook.better_model.mix import held_out
from hsbook.common import HATE
from hsbook.languages.wider_mix import added_corpus, wider_mix
from hsinterp import Classifier, load_corpus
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


def validation_aucs(model: Classifier) -> dict[str, float]:
    """The AUCs by which one recipe may be preferred to another, since no test set is in them."""
    sets = {"english": wider_mix()[1], "german": load_corpus("gahd", "validation")}
    return {
        name: roc_auc_score(posts["label"] == HATE, model.predict_log_odds(posts["text"])[:, 0])
        for name, posts in sets.items()
    }
