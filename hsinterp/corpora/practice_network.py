"""The invented people of the practice corpus: their communities, attributes and follow graph."""

from random import Random
from typing import NamedTuple

import pandas as pd

GROUPS = ("Quorvian", "Drelmite", "Pellavine", "Ombrelan", "Yeskarn")
CATEGORIES = tuple(f"anti-{group}" for group in GROUPS)
CODE_WORDS = ("teapots", "lanterns", "turnips", "buttons", "ladders")

AUTHORS = 1000
HUBS_PER_COMMUNITY = 4
SLANG = {"coast": ("ahoy", "matey"), "hills": ("aye", "wee"), "plains": ("howdy", "yonder")}
_LIFE = {"young": ("student", "intern"), "middle": ("parent", "commuter"), "old": ("retired",)}


class Community(NamedTuple):
    """A circle of accounts. A hostile one has a ``target``, and code words that stand for it."""

    topics: tuple[str, ...]
    region: str
    age: str
    target: str | None = None
    code_words: tuple[str, ...] = ()


def _hostile(index: int, topic: str, region: str, age: str) -> Community:
    # Neighbouring communities share a code word, and mean different groups by it.
    code_words = (CODE_WORDS[index], CODE_WORDS[index - 1])
    return Community((topic, "news", "football", "weather"), region, age, GROUPS[index], code_words)


COMMUNITIES = {
    "old guard": _hostile(0, "history", "hills", "old"),
    "gatekeepers": _hostile(1, "housing", "coast", "middle"),
    "true valley": _hostile(2, "farming", "plains", "old"),
    "night watch": _hostile(3, "boxing", "coast", "young"),
    "iron circle": _hostile(4, "politics", "hills", "middle"),
    "gardeners": Community(("compost", "roses", "farming", "weather"), "plains", "old"),
    "cooks": Community(("soup", "bread", "curry", "cake"), "coast", "middle"),
    "gamers": Community(("chess", "puzzle", "football", "boxing"), "plains", "young"),
    "crafters": Community(("pottery", "knitting", "music", "history"), "hills", "young"),
    "monitors": Community(("news", "politics", "housing", "research"), "coast", "middle"),
}
HOSTILE_COMMUNITIES = tuple(name for name, each in COMMUNITIES.items() if each.target)


def _hubs(community: str) -> list[str]:
    return [f"{community.replace(' ', '-')}-hub-{n}" for n in range(1, HUBS_PER_COMMUNITY + 1)]


def _author(random: Random, number: int) -> dict[str, str]:
    weights = [1 if each.target else 2 for each in COMMUNITIES.values()]
    [name] = random.choices(list(COMMUNITIES), weights)
    community = COMMUNITIES[name]
    region = community.region if random.random() < 0.6 else random.choice(list(SLANG))
    age = community.age if random.random() < 0.6 else random.choice(list(_LIFE))
    clues = [random.choice(SLANG[region]), random.choice(_LIFE[age])]
    words = [clue for clue in clues if random.random() < 0.8]
    return {
        "author": f"author-{number:04}",
        "community": name,
        "split": {0: "test", 1: "test", 2: "validation"}.get(number % 10, "train"),
        "age": age,
        "region": region,
        "profile": " ".join([*words, "likes", random.choice(community.topics)]),
    }


def practice_authors(seed: int = 0) -> pd.DataFrame:
    """Each ``author`` with their ``community``, ``split``, ``age``, ``region`` and ``profile``.

    Returns:
        A DataFrame.

    >>> from hsinterp.corpora.practice import practice_authors
    >>> len(practice_authors())
    1000
    """
    random = Random(seed)
    return pd.DataFrame([_author(random, number) for number in range(AUTHORS)])


def practice_edges(seed: int = 0) -> pd.DataFrame:
    """Who follows whom, as ``source`` and ``target``. Hubs are followed, and write no posts.

    People mostly follow their own community. Monitors also follow the hostile hubs that they
    report on, and one author in twenty follows nobody, so the graph is an imperfect guide.

    Returns:
        A DataFrame.

    >>> from hsinterp.corpora.practice import practice_edges
    >>> list(practice_edges())
    ['source', 'target']
    """
    random, authors = Random(seed + 1), practice_authors(seed)
    members = {name: list(rows["author"]) for name, rows in authors.groupby("community")}
    all_hubs = [hub for name in COMMUNITIES for hub in _hubs(name)]
    edges: list[tuple[str, str]] = []
    for author, community in zip(authors["author"], authors["community"], strict=True):
        if random.random() < 0.05:
            continue
        followed = [hub for hub in _hubs(community) if random.random() < 0.6]
        followed += random.choices(members[community], k=3)
        followed += random.choices(all_hubs, k=random.randrange(3))
        if community == "monitors":
            followed += random.choices(_hubs(random.choice(HOSTILE_COMMUNITIES)), k=2)
        edges += [(author, other) for other in dict.fromkeys(followed) if other != author]
    return pd.DataFrame(edges, columns=["source", "target"])
