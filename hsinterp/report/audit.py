"""Putting the audit's sections together into one page."""

import html
import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hsinterp.corpora.holdout import check_labelled
from hsinterp.errors import InputError, require_at_least
from hsinterp.explain.keywords import BLANK
from hsinterp.files.columns import listing
from hsinterp.metrics.flagging import Labels, label_columns
from hsinterp.metrics.functional_tests import suite_language
from hsinterp.metrics.independent import Marked, check_texts, marked
from hsinterp.metrics.questions import Question
from hsinterp.metrics.scores import IndependentScores, Scores
from hsinterp.models.classifier import Classifier
from hsinterp.models.predictor import Model, Predictor, as_predictor, is_independent
from hsinterp.models.unknown_authors import authors_uncounted
from hsinterp.report import explanations, mistakes, outputs, probes
from hsinterp.report.evidence import (
    FULL_SAMPLE,
    NEEDS_HATEFUL,
    PROMPTED_SAMPLE,
    Evidence,
    LeftOutError,
)
from hsinterp.report.languages import suite_for, warn_if_unmaskable
from hsinterp.report.notes import answer_share_note, labels_note, prompt_note, warnings_kept
from hsinterp.report.page import AUDIT_PAGE, Findings, check_page, counted_notes, flagging, render
from hsinterp.report.remembering import RememberingPredictor
from hsinterp.runtime.storage import write_atomically
from hsinterp.runtime.streams import progress
from hsinterp.text.tokens import Post

# Programs compare the keys of `left_out` with a fixed set, so these are accounted for apart.
_FURTHER_TESTS = ("swaps", "dialect", "evasion")
_TESTS_OF_HATE = ("hatecheck", "swaps", "evasion")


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
    language: str | None = None,
    title: str = "Model audit",
    notes: Sequence[str] = (),
    template: str = BLANK,
    sample: int | None = None,
    seed: int = 0,
) -> Report:
    """Report on one page how a model scores, where it fails, and what it relies on.

    The page has scores with intervals, the confusion matrix, calibration, confident errors as
    heatmaps, top units, keywords, faithfulness against random, HateCheck, identity swaps, errors by
    dialect, and evasion. What cannot be tested is left out with a note. The page is masked unless
    masking is off, and needs no script or network. Nothing is downloaded. A moderator's page
    states its policy, and the posts' labels should then say which of them break it.

    Args:
        model: A classifier, or a function from a list of texts to probabilities.
        posts: A table with ``text`` and ``label``, of posts that the model was not trained on.
            Its index names each error on the page. Independent labels have a column each, and
            every section reports each label.
        path: The ``.html`` file to write, if any. Only an earlier audit is replaced.
        flag: As for :func:`score`. The page then asks only whether a post is flagged.
        hateful: The model's label, or labels, for hate. It adds identity swaps, evasion, and
            HateCheck if that is at hand.
        target: Restricts HateCheck to the cases about this group, or these, such as ``women``.
        language: HateCheck's, as for :func:`hatecheck`. By default it is that of most posts.
        title: The page's heading.
        notes: Sentences to put under it, such as where the posts came from. Warnings join them.
        template: Where each candidate keyword goes. By default it stands alone.
        sample: The most posts that a section explains: by default 150, or 20 for a prompted
            language model. Lower it for a slow model: the test sentences and candidate keywords
            then shrink in proportion.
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
    model = model if is_independent(model) else as_predictor(model)
    if sample is None:
        sample = PROMPTED_SAMPLE if getattr(model, "is_prompted", False) else FULL_SAMPLE
    require_at_least(1, sample=sample)
    require_at_least(0, seed=seed)
    columns = [] if hateful is None else label_columns(model, hateful)
    hateful_labels = [model.labels[column] for column in columns]
    groups = [target] if isinstance(target, str) else target
    if (groups is not None or language is not None) and hateful is None:
        choice = "language" if groups is None else "target group"
        raise InputError(f"A {choice} is for HateCheck, which needs --hateful (hateful=).")
    if path is not None:
        check_page(Path(path), AUDIT_PAGE)
    said = [notes] if isinstance(notes, str) else list(notes)
    with warnings_kept(said):
        (check_texts if model.independent else check_labelled)(posts)
        read = model.as_posts(posts)
        language = suite_language(language or (suite_for(read) if columns else "english"))
        if groups is not None:
            probes.check_groups(groups, language)
        study = _Study(posts, read, flag, hateful_labels, groups, language, template, sample, seed)
        run = study.of_each_label if model.independent else study.of_classes
        scores, findings, quoted = run(model)
        warn_if_unmaskable(read, quoted)
        said += [*labels_note(model), *prompt_note(model), *answer_share_note(model, read)]
    page = render(title, model.policy, findings, read, [*said, *counted_notes(model, read)])
    if path is not None:
        write_atomically(Path(path), page.encode(errors="replace"), kind=AUDIT_PAGE)
    reasons = findings.left_out
    not_tested = {name: reasons.pop(name) for name in _FURTHER_TESTS if name in reasons}
    return Report(page, scores, reasons, not_tested)


def _remembering(model: Predictor) -> Predictor:
    is_quick = isinstance(model, Classifier) and not model.reads_pieces
    return model if is_quick else RememberingPredictor(model)


def _quoted(evidence: Evidence) -> list[Post]:
    return [evidence.posts[row] for row in evidence.errors[: mistakes.ERRORS_SHOWN]]


@dataclass(frozen=True)
class _Study:
    """What an audit is asked. Each method gives the scores, the content, and the quoted errors."""

    table: pd.DataFrame
    posts: list[Post]
    flag: Labels | None
    hateful: Sequence[str]
    groups: Sequence[str] | None
    language: str
    template: str
    sample: int
    seed: int

    def of_classes(self, model: Predictor) -> tuple[Scores, Findings, list[Post]]:
        asked = self.sample, self.seed, self.hateful, self.flag
        evidence = Evidence.gather(_remembering(model), self.table, *asked, self.posts)
        return evidence.scores, self._findings(evidence), _quoted(evidence)

    def of_each_label(self, model: Predictor) -> tuple[Scores, Findings, list[Post]]:
        """Independent labels share the sample, so that six cost about as much as one."""
        each = marked(model, self.table, self.flag)
        if unscored := [label for label in self.hateful if label not in each.labels]:
            raise InputError(
                f"--hateful must name labels that are audited, {listing(each.labels)}, and not "
                f"{listing(unscored)}."
            )
        parts, quoted = [], []
        for label in each.labels:
            evidence = self._evidence(_remembering(model.only(label)), each)
            parts.append(part := self._findings(evidence, skip=("scores", *_TESTS_OF_HATE)))
            quoted += _quoted(evidence)
            if label in self.hateful:
                tested = replace(evidence, sample=math.ceil(self.sample / len(self.hateful)))
                tests = self._findings(tested, skip=("scores", *part.sections, *part.left_out))
                part.sections.update(tests.sections)
                part.left_out.update(tests.left_out)
        written = {name for part in parts for name in part.sections}
        reasons = {} if self.hateful else dict.fromkeys(_TESTS_OF_HATE, NEEDS_HATEFUL)
        reasons |= {
            x: why for part in parts for x, why in part.left_out.items() if x not in written
        }
        scores = IndependentScores.tally(each)
        sections = {"scores": outputs.each_label_section(scores, each.truth)}
        whole = Findings(scores.n, each.labels, self.hateful, sections, reasons, each_label=parts)
        return scores, whole, quoted

    def _evidence(self, one: Predictor, each: Marked) -> Evidence:
        """For the model of one independent label, on the posts of which that label is known."""
        label, share = one.labels[0], math.ceil(self.sample / len(each.labels))
        rows, truth, answers = each.of(label)
        table = self.table.iloc[rows].assign(label=np.array(one.labels)[truth])
        posts, question = [self.posts[row] for row in rows], Question(one.labels)
        return Evidence(one, table, posts, question, truth, *answers, share, self.seed, [label])

    def _findings(self, evidence: Evidence, skip: Sequence[str] = ()) -> Findings:
        evidence = replace(evidence, target=self.groups, language=self.language)
        with authors_uncounted():
            sections, reasons = _write_sections(evidence, self.template, skip)
        n, labels = len(evidence.posts), evidence.labels
        return Findings(n, labels, evidence.hateful, sections, reasons, flagging(evidence))


def _write_sections(
    evidence: Evidence, template: str, skip: Sequence[str]
) -> tuple[dict[str, Any], dict[str, str]]:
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
    for name in progress([name for name in writers if name not in skip], "Auditing"):
        try:
            sections[name] = writers[name](evidence)
        except LeftOutError as reason:
            reasons[name] = str(reason)
    return sections, reasons
