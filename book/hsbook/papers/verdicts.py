"""The one rule by which the scorecards judge a paper's claims."""

import math
from collections.abc import Iterable

from hsinterp.metrics import Estimate

REPLICATED, REFUTED, INCONCLUSIVE = "replicated", "refuted", "inconclusive"
NOT_TESTABLE = "not testable"

RULE = """
    Each claim is turned into a quantity, and the range in which the paper's words put it. It is
    **replicated** if our whole 95% interval lies in that range, **refuted** if none of it does, and
    **inconclusive** otherwise. It is **not testable** if we lack what it would take to measure it.
    A claim with several measurements takes their verdict if they all agree, and is otherwise
    inconclusive. A verdict is about our data and models, which are not the paper's.
"""


def verdict(found: Estimate | None, *, above: float = -math.inf, below: float = math.inf) -> str:
    """Judge the claim that a quantity lies strictly between ``above`` and ``below``.

    >>> [verdict(Estimate(0.1, low, 0.2), above=0) for low in (0.05, -0.05)]
    ['replicated', 'inconclusive']
    >>> verdict(Estimate(0.1, 0.05, 0.2), above=0.5), verdict(None)
    ('refuted', 'not testable')
    """
    if found is None or math.isnan(found.low) or math.isnan(found.high):
        return NOT_TESTABLE
    if above < found.low and found.high < below:
        return REPLICATED
    return REFUTED if found.high <= above or below <= found.low else INCONCLUSIVE


def overall(verdicts: Iterable[str]) -> str:
    """The verdict on a claim that was measured several times, as on several corpora.

    >>> overall([REPLICATED, NOT_TESTABLE]), overall([REPLICATED, REFUTED])
    ('replicated', 'inconclusive')
    """
    tested = set(verdicts) - {NOT_TESTABLE}
    return INCONCLUSIVE if len(tested) > 1 else next(iter(tested), NOT_TESTABLE)
