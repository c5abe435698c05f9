"""Linear probes: can a concept be read from a site's vectors?"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hsinterp.errors import check_seed
from hsinterp.internals.concepts.examples import FEWEST_GROUPS, checked_examples, numbered
from hsinterp.internals.vectors import chosen_sites, text_vectors
from hsinterp.metrics.baselines import on_one_thread
from hsinterp.metrics.intervals import Estimate, bootstrap
from hsinterp.models.classifier import Classifier
from hsinterp.runtime.streams import progress_if_long
from hsinterp.text.tokens import Texts
from hsinterp.views.charts import Charted, interval_chart, reference_line

BAG_OF_WORDS = "bag of words"


@dataclass(frozen=True, repr=False)
class Probes(Charted):
    """What :func:`probe` found. In a notebook it draws its ``chart()``.

    Attributes:
        table: A row for ``bag of words`` and for each site, with the balanced accuracy as
            ``value``, and its 95% interval from ``low`` to ``high``.
        chance: The balanced accuracy of guessing.
    """

    table: pd.DataFrame
    chance: float

    def chart(self, title: str = "How well a probe reads the concept") -> Any:
        """Each site's accuracy, with chance as a dashed line."""
        rows, axis = self.table.reset_index(), "Balanced accuracy on held-out texts"
        dots = interval_chart(rows, "site", title=title, axis=axis, domain=[0, 1])
        return dots + reference_line(self.chance)


def _balanced_accuracy(hits: np.ndarray, counts: np.ndarray) -> float:
    is_present = counts.sum(axis=0) > 0  # A resample may lack a value.
    return float(np.mean(hits.sum(axis=0)[is_present] / counts.sum(axis=0)[is_present]))


def probe_accuracy(
    features: Any, concept: Iterable[object], groups: Iterable[object], *, seed: int = 0
) -> Estimate:
    """The score that ``probe`` gives to a site, for features of your own, such as a baseline's.

    Args:
        features: An array or a sparse matrix, with a row for each text.
        concept: Each text's value.
        groups: Each text's group. No group is both fitted and scored.
        seed: Decides the folds.

    Returns:
        The balanced accuracy on held-out groups, with its interval.

    >>> import numpy as np
    >>> from hsinterp.internals import probe_accuracy
    >>> is_odd = np.arange(40) % 2
    >>> probe_accuracy(is_odd[:, None], is_odd, groups=range(40)).value
    1.0
    """
    codes, values = numbered("concept", concept, features.shape[0])
    numbers, _ = numbered("groups", groups, len(codes))
    is_dense = isinstance(features, np.ndarray)
    reader = make_pipeline(
        StandardScaler(with_mean=is_dense, with_std=is_dense),
        LogisticRegression(class_weight="balanced", max_iter=1000),
    )
    folds = StratifiedGroupKFold(FEWEST_GROUPS, shuffle=True, random_state=seed)
    with on_one_thread():
        said = cross_val_predict(reader, features, codes, groups=numbers, cv=folds)
    hits, counts = np.zeros((2, numbers.max() + 1, len(values)))
    np.add.at(hits, (numbers, codes), said == codes)
    np.add.at(counts, (numbers, codes), 1)
    return bootstrap(_balanced_accuracy, hits, counts, seed=seed)


def probe(
    model: Classifier,
    texts: Texts,
    concept: Iterable[object],
    *,
    sites: str | Iterable[str] | None = None,
    groups: Iterable[object] | None = None,
    seed: int = 0,
) -> Probes:
    """How well a concept can be read from each site, beside a bag of words.

    A logistic regression is fitted to each text's mean vector, standardised, and scored by
    five-fold cross-validation. Neither it nor the bag of words is tuned. That a concept can be read
    does not show that the model uses it: for that, see :func:`tcav` and :func:`erase`.

    Args:
        model: A classifier, perhaps an edited one.
        texts: Examples, at least ten for each value of the concept.
        concept: Each text's value, such as ``True`` or ``False``, or one of several names.
        sites: Some of :func:`sites`. By default all, but for the logits, attention, and the
            inside of a transformer's layers.
        groups: Each text's group, such as its key word or template. Groups are held out and
            resampled whole, so that a probe gains nothing by memorising them. Held-out key words
            leave the bag of words at chance, though their spelling may still give them away.
        seed: For the folds and the intervals.

    Returns:
        The :class:`Probes`, with each site's balanced accuracy and its 95% interval.

    >>> import hsinterp
    >>> texts = [f"{start} {n * 'very '}late" for start in ("it is", "you are") for n in range(10)]
    >>> found = hsinterp.probe(hsinterp.load(), texts, 10 * ["it"] + 10 * ["you"], sites="units")
    >>> found.table.index.tolist(), found.chance
    (['bag of words', 'units'], 0.5)
    """
    sites = chosen_sites(model, sites, "A probe")
    examples = checked_examples(model, texts, concept, groups)
    check_seed(seed)
    # The empty string is in every bag, so that texts without words still have a feature.
    bags = CountVectorizer(analyzer=lambda post: ["", *post.tokens]).fit_transform(examples.posts)
    features = {BAG_OF_WORDS: bags} | text_vectors(model, examples.posts, sites)
    scores = [
        probe_accuracy(each, examples.codes, examples.groups, seed=seed)
        for each in progress_if_long(features.values(), "Fitting probes")
    ]
    return Probes(pd.DataFrame(scores, pd.Index(features, name="site")), 1 / len(examples.values))
