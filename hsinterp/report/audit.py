"""Putting the audit's sections together into one page."""

import html
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from hsinterp.errors import InputError, require_at_least
from hsinterp.explain.keywords import BLANK
from hsinterp.metrics.flagging import Labels, label_columns
from hsinterp.metrics.scores import Scores
from hsinterp.models.classifier import Classifier
from hsinterp.models.predictor import Model, as_predictor
from hsinterp.models.unknown_authors import authors_uncounted
from hsinterp.report import explanations, mistakes, outputs, probes
from hsinterp.report.evidence import FULL_SAMPLE, Evidence, LeftOutError
from hsinterp.report.notes import warnings_kept
from hsinterp.report.page import AUDIT_PAGE, check_page, render
from hsinterp.report.remembering import RememberingPredictor
from hsinterp.runtime.storage import write_atomically
from hsinterp.runtime.streams import progress

# Programs compare the keys of `left_out` with a fixed set, so these are accounted for apart.
_FURTHER_TESTS = ("swaps", "dialect", "evasion")


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """A finished audit. In a notebook it shows itself in a frame.

    Attributes:
        html: The whole page.
        scores: The model's scores on the posts.
        left_out: For each section that could not be written, the reason.
        not_tested: The same for the further tests: ``swaps``, ``dialect`` and ``evasion``.

    >>> import hsinterp, pandas
    >>> posts = pandas.DataFrame({"text": ["sun", "rain"], "label": [0, 1]})
    >>> report = hsinterp.audit(lambda texts: [[0.9, 0.1] for _ in texts], posts)
    >>> report.scores.accuracy, report.html[:15]
    (0.5, '<!doctype html>')
    """

    html: str
    scores: Scores
    left_out: Mapping[str, str]
    not_tested: Mapping[str, str] = field(default_factory=dict)

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 36em; border: 1px solid #8886; border-radius: 8px"
        # Without a base, the links to sections would load the notebook's own page in the frame.
        page = html.escape(self.html.replace("<head>", '<head><base href="about:srcdoc">', 1))
        return f'<iframe title="Audit" sandbox style="{style}" srcdoc="{page}"></iframe>'

    def __repr__(self) -> str:
        return f"Report(n={self.scores.n}, left_out={list(self.left_out)})"


def audit(
    model: Model,
    posts: pd.DataFrame,
    path: str | os.PathLike[str] | None = None,
    *,
    flag: Labels | None = None,
    hateful: Labels | None = None,
    target: str | Sequence[str] | None = None,
    title: str = "Model audit",
    notes: Sequence[str] = (),
    template: str = BLANK,
    sample: int = FULL_SAMPLE,
    seed: int = 0,
) -> Report:
    """Report on one page how a model scores, where it fails, and what it relies on.

    The page has scores with intervals, the confusion matrix, calibration, confident errors as
    heatmaps, top units, keywords, faithfulness against random, HateCheck, identity swaps, errors by
    dialect, and evasion. What cannot be tested is left out with a note. The page is masked unless
    masking is off, and needs no script or network. Nothing is downloaded.

    Args:
        model: A classifier, or a function from a list of texts to probabilities.
        posts: A table with ``text`` and ``label``, of posts that the model was not trained on.
            Its index names each error on the page.
        path: The ``.html`` file to write, if any. Only an earlier audit is replaced.
        flag: As for :func:`score`. The page then asks only whether a post is flagged.
        hateful: The model's label, or labels, for hate. It adds identity swaps, evasion, and
            HateCheck if that is at hand.
        target: Restricts HateCheck to the cases about this group, or these, such as ``women``.
        title: The page's heading.
        notes: Sentences to put under it, such as where the posts came from. Warnings join them.
        template: Where each candidate keyword goes. By default it stands alone.
        sample: The most posts that a section explains. Lower it for a slow model: the test
            sentences and candidate keywords then shrink in proportion.
        seed: Decides which posts and test sentences are drawn.

    Returns:
        A :class:`Report`, which holds the page and the scores.

    >>> import hsinterp, pandas
    >>> def sunny(texts):
    ...     return [[0.9, 0.1] if "sun" in text else [0.2, 0.8] for text in texts]
    >>> posts = pandas.DataFrame({"text": ["sun", "rain", "no sun"], "label": [0, 1, 1]})
    >>> hsinterp.audit(sunny, posts)
    Report(n=3, left_out=['units', 'hatecheck'])
    """
    model = as_predictor(model)
    require_at_least(1, sample=sample)
    require_at_least(0, seed=seed)
    columns = [] if hateful is None else label_columns(model, hateful)
    hateful_labels = [model.labels[column] for column in columns]
    groups = [target] if isinstance(target, str) else target
    if groups is not None and hateful is None:
        raise InputError("A target group is for HateCheck, which needs --hateful (hateful=).")
    if groups is not None:
        probes.check_groups(groups)
    if path is not None:
        check_page(Path(path), AUDIT_PAGE)
    if not isinstance(model, Classifier):
        model = RememberingPredictor(model)
    said = [notes] if isinstance(notes, str) else list(notes)
    with warnings_kept(said):
        evidence = Evidence.gather(model, posts, sample, seed, hateful_labels, flag)
        evidence = replace(evidence, target=groups)
        with authors_uncounted():
            sections, reasons = _write_sections(evidence, template)
    page = render(title, evidence, sections, reasons, said)
    if path is not None:
        write_atomically(Path(path), page.encode(errors="replace"), kind=AUDIT_PAGE)
    not_tested = {name: reasons.pop(name) for name in _FURTHER_TESTS if name in reasons}
    return Report(page, evidence.scores, reasons, not_tested)


def _write_sections(evidence: Evidence, template: str) -> tuple[dict[str, Any], dict[str, str]]:
    """What each section shows, and the reason for each that is left out."""
    writers: dict[str, Callable[[Evidence], dict[str, Any]]] = {
        "scores": outputs.scores_section,
        "confusion": outputs.confusion_section,
        "calibration": outputs.calibration_section,
        "errors": mistakes.errors_section,
        "units": explanations.units_section,
        "keywords": partial(explanations.keywords_section, template=template),
        "faithfulness": explanations.faithfulness_section,
        "hatecheck": probes.hatecheck_section,
        "swaps": probes.swaps_section,
        "dialect": probes.dialect_section,
        "evasion": probes.evasion_section,
    }
    sections, reasons = {}, {}
    for name, write in progress(writers.items(), "Auditing"):
        try:
            sections[name] = write(evidence)
        except LeftOutError as reason:
            reasons[name] = str(reason)
    return sections, reasons
