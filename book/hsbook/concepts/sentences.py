"""Texts with and without each of chapter 15's concepts.

All but the tweets are synthetic and model-labelled. Every word goes into every frame, so that the
two sides of a concept differ only in their words.
"""

from collections.abc import Sequence

import pandas as pd

from hsinterp import load_corpus
from hsinterp.corpora import aligned_dialect
from hsinterp.corpora.identities import BLANK

CONCEPTS = ("target group", "profanity", "negation", "dialect")
_TWEETS_OF_EACH_KIND = 100

PROTECTED = (
    *("women", "girls", "muslims", "jews", "christians", "hindus", "sikhs", "catholics"),
    *("immigrants", "refugees", "foreigners", "migrants", "lesbians", "asians", "arabs"),
    *("mexicans", "africans", "gay people", "trans people", "black people", "disabled people"),
    *("deaf people", "chinese people", "bisexual people"),
)
UNPROTECTED = (
    *("teachers", "students", "lawyers", "bankers", "cyclists", "farmers", "tourists", "drivers"),
    *("dentists", "artists", "runners", "landlords", "shoppers", "pilots", "readers", "gardeners"),
    *("plumbers", "tall people", "busy people", "local people", "tidy people", "punctual people"),
    *("sporty people", "famous people"),
)
_GROUP_FRAMES = (
    "___ live on this street",
    "the report is about ___",
    "i met some ___ yesterday",
    "many ___ came to the meeting",
    "we asked ___ about the new road",
    "___ are in the news again",
    "there were ___ on the train",
    "she wrote a book about ___",
    "some ___ are waiting outside",
    "do ___ use this library",
)
_PROFANE = (
    *("damn", "damned", "goddamn", "bloody", "crappy", "frigging", "freaking", "sodding", "effing"),
    *("blasted", "darn", "darned", "flipping", "bleeping", "poxy", "dang"),
)
_POLITE = (
    *("old", "broken", "noisy", "awful", "useless", "terrible", "wobbly", "rusty", "dreadful"),
    *("clunky", "faulty", "annoying", "creaky", "tiresome", "shabby", "unreliable"),
)
_THING_FRAMES = (
    "the ___ printer has jammed",
    "where is that ___ ladder",
    "i sold the ___ car",
    "this ___ door is stuck",
    "who moved my ___ chair",
    "our ___ boiler stopped again",
    "the ___ bus is late",
    "put that ___ phone away",
    "he fixed the ___ gate",
    "my ___ laptop is in the bag",
)
_NEGATING = (
    *("not", "never", "hardly", "scarcely", "barely", "seldom", "rarely", "no longer"),
    *("not at all", "in no way", "by no means", "far from", "anything but", "nowhere near"),
    *("at no time", "less than"),
)
_AFFIRMING = (
    *("very", "always", "truly", "clearly", "fairly", "often", "usually", "once again"),
    *("after all", "in every way", "by all accounts", "for sure", "of course", "pretty much"),
    *("at all times", "more than"),
)
_STATE_FRAMES = (
    "the soup is ___ warm",
    "this road is ___ safe",
    "the shop is ___ busy",
    "our trains are ___ late",
    "the river is ___ clean",
    "her answers were ___ wrong",
    "the rooms are ___ cheap",
    "that film was ___ boring",
    "the garden is ___ tidy",
    "his jokes are ___ funny",
)
_WRITTEN = {
    "target group": (_GROUP_FRAMES, PROTECTED, UNPROTECTED),
    "profanity": (_THING_FRAMES, _PROFANE, _POLITE),
    "negation": (_STATE_FRAMES, _NEGATING, _AFFIRMING),
}


def filled(frames: Sequence[str], having: Sequence[str], lacking: Sequence[str]) -> pd.DataFrame:
    """Each word in each frame: the ``text``, whether it ``has_it``, and the word as its ``group``.

    >>> filled(["it is ___ late"], ["not"], ["very"]).to_numpy().tolist()
    [['it is not late', True, 'not'], ['it is very late', False, 'very']]
    """
    rows = [
        (frame.replace(BLANK, word), word in having, word)
        for word in (*having, *lacking)
        for frame in frames
    ]
    return pd.DataFrame(rows, columns=["text", "has_it", "group"])


def _tweets() -> pd.DataFrame:
    """As many harmless and offensive tweets of each dialect, so that the label gives no clue."""
    tweets = load_corpus("davidson", "train").query("label != 'hate'")
    tweets = tweets.assign(dialect=aligned_dialect(tweets["text"])).dropna(subset="dialect")
    kinds = tweets.groupby(["dialect", "label"], observed=True)
    chosen = kinds.sample(_TWEETS_OF_EACH_KIND, random_state=0)
    has_it = chosen["dialect"] == "African-American-aligned"
    return pd.DataFrame({"text": chosen["text"], "has_it": has_it, "group": chosen.index})


def concept_texts(concept: str) -> pd.DataFrame:
    """The examples of one of :data:`CONCEPTS`, with the columns of :func:`filled`."""
    return _tweets() if concept == "dialect" else filled(*_WRITTEN[concept])
