"""Five-fold cross-validation, for corpora too small to spare one test split."""

import numpy as np
import pandas as pd

from hsinterp.errors import InputError

FOLDS = 5
TENTHS = 2 * FOLDS


def with_fold(posts: pd.DataFrame, fold: int) -> pd.DataFrame:
    """The posts with ``split`` set from their ``tenth``: two tenths test, the next validation.

    Returns:
        A copy of the table. ``guest`` and ``ethos`` have the column ``tenth``, and five folds.

    >>> import pandas as pd
    >>> from hsinterp.corpora import with_fold
    >>> with_fold(pd.DataFrame({"tenth": [0, 1, 8, 9]}), 4)["split"].tolist()
    ['validation', 'train', 'test', 'test']
    """
    if fold not in range(FOLDS):
        raise InputError(f"The fold must be from 0 to {FOLDS - 1}, not {fold}.")
    place = (posts["tenth"] - 2 * fold) % TENTHS
    return posts.assign(split=np.select([place < 2, place == 2], ["test", "validation"], "train"))
