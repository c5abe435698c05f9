"""Do settings chosen on Davidson's tweets hold up on other corpora?"""

from dataclasses import asdict

import numpy as np
import pandas as pd

from hsbook.common import BOOK_TOKENISER
from hsbook.your_own.corpora import CORPORA, load
from hsinterp import TrainingSettings
from hsinterp.experiments import Experiment, train_once
from hsinterp.metrics import bootstrap, confusion_counts, macro_f1, tfidf_baseline
from hsinterp.text import as_posts

SMALL_CORPUS = 2000  # Below this many training posts, the settings differ.


def compare_with_baseline(corpus: str, seed: int) -> pd.DataFrame:
    """Test macro-F1 of the default network and of TF-IDF, and their gap with a paired interval."""
    posts = load(corpus)
    training, test = (posts[posts["split"] == split] for split in ("train", "test"))
    settings = TrainingSettings.for_posts(len(training))
    models = train_once(posts, seed=seed, settings=settings), tfidf_baseline(training)
    classes, tokenised = len(models[0].labels), as_posts(test, BOOK_TOKENISER)
    truth = np.array([models[0].label_index(label) for label in test["label"]])
    network, baseline = (model.predict_proba(tokenised).argmax(axis=1) for model in models)

    def f1(truth: np.ndarray, predicted: np.ndarray) -> float:
        return float(macro_f1(confusion_counts(truth, predicted, classes)))

    gap = bootstrap(lambda y, one, two: f1(y, one) - f1(y, two), truth, network, baseline)
    row = {
        "labels": classes,
        "training_posts": len(training),
        "test_posts": len(test),
        "median_tokens": np.median([len(post.tokens) for post in tokenised]),
        "network": f1(truth, network),
        "baseline": f1(truth, baseline),
        **gap._asdict(),
    }
    return pd.DataFrame([row])


DEFAULTS = Experiment(
    name="other-corpora",
    summary="The train command's defaults beside TF-IDF on seven corpora unlike Davidson's",
    jobs=[{"corpus": corpus, "seed": 0} for corpus in CORPORA],
    run=compare_with_baseline,
    settings={
        f"from {SMALL_CORPUS} training posts": asdict(TrainingSettings.for_posts(SMALL_CORPUS)),
        "below that": asdict(TrainingSettings.for_posts(SMALL_CORPUS - 1)),
    },
)
