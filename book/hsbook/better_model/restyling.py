"""Changes to a lesson that need no new answer from the teacher, drawn afresh for every epoch."""

import re
from random import Random

import pandas as pd

from hsbook.better_model.mentions import UNPROTECTED, any_group, only_mention
from hsbook.better_model.transfer import HIDDEN, LONGEST
from hsbook.better_model.written import remarks
from hsinterp.corpora import misspell
from hsinterp.text import mask_slurs

# The share of lessons that each change is made to, where it can be.
SHARES = {"group": 0.55, "no group": 0.1, "word": 0.12, "typos": 0.1, "filler": 0.2}
SHARES |= {"remark": 0.04, "ending": 0.4, "no punctuation": 0.1, "capitals": 0.01}
_OPENINGS = ("@user", "@user @user", "well,", "so", "and", "ok so", "yeah", "lol", "tbh", "btw,")
_CLOSINGS = ("@user", "URL", "lol", "tbh", "imo", "...", "though", "anyway")
_PUNCTUATION = re.compile(r"[.,!?;:\"“”()]")


def _renamed(text: str, log_odds: float, random: Random) -> tuple[str, float]:
    """Hate against one group is hate against another, and the same of cyclists is only rude."""
    words, draw = len(text.split()), random.random()
    if words > LONGEST or not (mention := only_mention(text)):
        return text, log_odds
    before, form, after = mention
    if draw < SHARES["group"]:
        return before + any_group(form, random) + after, log_odds
    is_plain = form == "people" and words <= 10
    if draw > 1 - SHARES["no group"] and is_plain and mask_slurs(text) == text:
        return before + random.choice(UNPROTECTED) + after, min(log_odds, -3)
    return text, log_odds


def _one_word_changed(text: str, random: Random) -> str:
    """An unknown word put in, or one word in capitals, spaced out, or run into the next."""
    words = text.split() or [""]
    word = words[at := random.randrange(len(words))]
    changes = [f"{HIDDEN} {word} ", f"{word} {HIDDEN} ", f"{word.upper()} "]
    if len(word) > 3:
        changes += [word, f"{' '.join(word)} "]
    return " ".join([*words[:at], random.choice(changes)]) + " ".join(words[at + 1 :])


def _restyled(text: str, random: Random) -> str:
    def is_due(change: str) -> bool:
        return random.random() < SHARES[change]

    if is_due("word"):
        text = _one_word_changed(text, random)
    if is_due("filler"):
        before, after = f"{random.choice(_OPENINGS)} {text}", f"{text} {random.choice(_CLOSINGS)}"
        text = random.choice([before, before, after])
    if is_due("remark"):
        text = ". ".join(random.sample([text.rstrip("."), random.choice(remarks())], 2))
    if is_due("ending"):
        text = text.rstrip(".! ") + random.choice(["", ".", ".", "!"])
    if is_due("no punctuation"):
        text = _PUNCTUATION.sub(" ", text)
    return text.upper() if is_due("capitals") else text


def restyled(lessons: pd.DataFrame, seed: int) -> pd.DataFrame:
    """One epoch's ``text`` and ``log_odds``."""
    random = Random(seed)
    pairs = zip(lessons["text"], lessons["log_odds"], strict=True)
    table = pd.DataFrame([_renamed(*pair, random) for pair in pairs], columns=["text", "log_odds"])
    table.update(misspell(table["text"].sample(frac=SHARES["typos"], random_state=seed), seed=seed))
    return table.assign(text=[_restyled(text, random) for text in table["text"]])
