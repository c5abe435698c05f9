"""Lessons made from the frames of ``phrases.toml``, which need no teacher to label them."""

import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from random import Random

from hsbook.better_model.mentions import HELD_OUT, any_group, only_mention
from hsinterp import load_corpus

_BLANK = re.compile(r"\{(\w+)\}")
_REPORTED = re.compile(r"[\"“”?]|\b(?:say|said|think|call|why)", re.IGNORECASE)


@cache
def _phrases() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_name("phrases.toml").read_text("utf-8"))


def _frames(kind: str) -> list[str]:
    return _phrases()[kind].strip().splitlines()


@cache
def remarks() -> list[str]:
    """Harmless sentences that name no group."""
    posts = load_corpus("everyday", "train").query("register != 'people'")
    return posts["text"].str.rstrip(".").tolist()


def claims_among(texts: Iterable[str], most_words: int) -> list[str]:
    """The short texts about one group that neither quote nor ask, and so can fill a frame.

    >>> claims_among(["Irish people sing.", "He said that Irish people sing.", "Elves sing."], 9)
    ['Irish people sing']
    """
    return [
        text.rstrip(".! ")
        for text in texts
        if len(text.split()) <= most_words and only_mention(text) and not _REPORTED.search(text)
    ]


def filled(frame: str, random: Random, fillers: Mapping[str, Sequence[str]]) -> str:
    """A frame with each blank filled: from ``fillers``, from a list of phrases, or by a group.

    >>> filled("{people} like {remark}", Random(0), {"people": ["elves"], "remark": ["tea"]})
    'elves like tea'
    """

    def fill(blank: re.Match[str]) -> str:
        if (name := blank[1]) in fillers:
            return random.choice(fillers[name])
        if name in _phrases():
            return random.choice(_phrases()[name].split(",")).strip()
        return any_group(name, random)

    return _BLANK.sub(fill, frame)


def written(kind: str, count: int, **fillers: Sequence[str]) -> list[str]:
    """So many sentences of one kind. A frame that draws on a list of phrases is used more often."""
    random, frames = Random(0), _frames(kind)
    weights = [4 if _phrases().keys() & _BLANK.findall(frame) else 1 for frame in frames]
    return [filled(frame, random, fillers) for frame in random.choices(frames, weights, k=count)]


def untaught(kind: str) -> list[str]:
    """``harmless`` or ``hateful`` sentences, whose frame and group are in no written lesson."""
    frames = _frames(f"untaught_{kind}")
    return [frame.format(people=group) for frame in frames for group in HELD_OUT]
