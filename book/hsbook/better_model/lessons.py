"""The student's lessons: texts, each with the log-odds of hate that it should give."""

import re
from functools import cache, partial
from random import Random

import numpy as np
import pandas as pd

from hsbook.better_model.mentions import any_group, names_a_group
from hsbook.better_model.mix import HARMLESS, training_data
from hsbook.better_model.transfer import HIDDEN, SHORT, negated, transfer_texts, unseen
from hsbook.better_model.written import claims_among, remarks, written
from hsbook.common import HATE
from hsbook.languages.multilingual import first_passes
from hsbook.languages.wider_mix import MAX_WORDS, wider_mix
from hsinterp import load_corpus
from hsinterp.experiments import compute_once
from hsinterp.models import named_weights

# How many sentences each kind of frame makes, and their log-odds.
WRITTEN = {
    "harmless": (36_000, -4),
    "hateful": (14_000, 3),
    "objecting": (12_000, -3),
    "agreeing": (8_000, 3),
    "beside": (4_000, -4),
}
_TEXTS_IN_A_PART = 5_000
_SUREST = 6
ASKED_WORDS = 30  # A longer post is dear to ask about, and keeps its label.
_SPEAKER = re.compile(
    r"\b(?:i|we|me|us|he|she|they)\b(?P<verb>['’]m|['’]re| am| is)?(?!['’])", re.I
)
_NOT_SIMPLE = re.compile(
    r"\b(?:not?|never|nothing|and|but|if|because)\b|n['’]?t\b|,", re.IGNORECASE
)


def _teachers_answers(texts: pd.Series) -> np.ndarray:
    """Kept a part at a time, so that an interrupted run resumes."""
    teacher, parts = first_passes(), []
    head = named_weights(teacher.network)["output/kernel"]
    for start in range(0, len(texts), _TEXTS_IN_A_PART):
        part = list(texts.iloc[start : start + _TEXTS_IN_A_PART])
        parts.append(compute_once([head, part], partial(teacher.predict_log_odds, part)))
    return np.concatenate(parts)[:, teacher.label_index(HATE)].clip(-_SUREST, _SUREST)


def _made_up(lenience: float) -> pd.DataFrame:
    """The teacher reads a hidden word as one that is not there, and the student learns both."""
    texts = transfer_texts()
    without = texts["text"].str.replace(rf"{HIDDEN} | {HIDDEN}", "", regex=True)
    lowered = lenience * (texts["kind"] != "unlabelled")
    answered = texts.assign(log_odds=_teachers_answers(without) - lowered)
    return pd.concat([answered, answered.assign(text=without)[without != texts["text"]]])


def _labelled() -> pd.DataFrame:
    """The teacher's own posts, where the label tips its answer, and the mix's longer ones."""
    mix = training_data("mix")[0]
    longest = mix[mix["text"].str.split().str.len() > MAX_WORDS]
    posts = pd.concat([wider_mix()[0], longest], ignore_index=True)
    sign, words = np.where(posts["label"] == HATE, 1, -1), posts["text"].str.split().str.len()
    is_plain = posts["source"].isin([*HARMLESS, "groups"])
    is_asked = ~is_plain & (words <= ASKED_WORDS)
    log_odds = np.where(is_plain, -5, 1.5 * sign)
    log_odds[is_asked] = 0.75 * _teachers_answers(posts["text"][is_asked]) + sign[is_asked]
    posts = posts[["text"]].assign(log_odds=log_odds, kind="labelled")
    # Short posts about a group are few, and teach the most, so they come twice.
    return pd.concat([posts, posts[is_asked & (words <= SHORT) & posts["text"].map(names_a_group)]])


def _ordinary() -> pd.DataFrame:
    """Everyday sentences and requests, with a group in place of the speaker."""
    random = Random(0)
    texts = [*load_corpus("clinc", "train")["text"].sample(8000, random_state=0), *remarks() * 8]

    def group(found: re.Match[str]) -> str:
        return any_group("people", random) + " are" * bool(found["verb"])

    made = [_SPEAKER.sub(group, text, count=1) for text in texts if _SPEAKER.search(text)]
    return pd.DataFrame({"text": made, "log_odds": -3, "kind": "ordinary"})


def _written(answered: pd.DataFrame) -> pd.DataFrame:
    """Frames, some of them around the short claims that the teacher is sure are hateful."""
    sure = answered.query(
        "log_odds > 2 and kind in ['labelled', 'unlabelled', 'aimed', 'one word']"
    )
    claims = claims_among(sure["text"].unique(), most_words=9)
    rows = [
        (text, float(log_odds), kind)
        for kind, (count, log_odds) in WRITTEN.items()
        for text in written(kind, count, claim=claims, remark=remarks())
    ]
    random = Random(0)
    simple = (text for text in claims if len(text.split()) <= 6 and not _NOT_SIMPLE.search(text))
    rows += [(new, -2.5, "denied") for text in simple if (new := negated(text, random)) != text]
    return pd.DataFrame(rows, columns=["text", "log_odds", "kind"])


@cache
def lessons(lenience: float) -> pd.DataFrame:
    """Each ``text``, its ``log_odds`` and its ``kind``.

    The teacher leans towards hate for any odd sentence that names a group, and the made-up ones are
    often odd. ``lenience`` is taken off their log-odds.
    """
    answered = pd.concat([_made_up(lenience), _labelled()], ignore_index=True)
    return unseen(pd.concat([answered, _written(answered), _ordinary()])).reset_index(drop=True)
