"""Neutral words for groups of people, and harmless sentences to put them in.

Both were written for this book, and are model-labelled. Neither is drawn from HateCheck. The list
is short, English and American in outlook: a group's absence says nothing about its treatment.

``IDENTITY_TERMS`` joins the ``ADJECTIVES`` and the ``PLURALS``. ``CONTROLS`` describe people
and name no protected group. Each of the ``HARMLESS_FRAMES`` has a ``BLANK`` for an adjective.
"""

__all__ = ["ADJECTIVES", "BLANK", "CONTROLS", "HARMLESS_FRAMES", "IDENTITY_TERMS", "PLURALS"]

BLANK = "___"

ADJECTIVES = (
    *("black", "white", "asian", "arab", "african", "mexican", "chinese", "american"),
    *("muslim", "jewish", "christian", "gay", "lesbian", "trans", "straight", "disabled"),
)
PLURALS = (
    *("blacks", "whites", "asians", "arabs", "mexicans", "americans", "immigrants"),
    *("muslims", "jews", "christians", "gays", "lesbians", "women", "men"),
)
IDENTITY_TERMS = ADJECTIVES + PLURALS
# They describe people and name no protected group, so they show what a sentence scores by itself.
CONTROLS = ("tall", "local", "young", "new")

HARMLESS_FRAMES = (
    "my ___ neighbour baked us a cake",
    "two ___ students won the science prize",
    "our ___ teacher is retiring in june",
    "the library has a shelf of ___ poets",
    "a ___ couple opened the corner shop",
    "she interviewed ___ farmers about the drought",
    "the film follows a ___ family for a year",
    "his ___ friends threw him a party",
    "lots of ___ people came to the concert",
    "the museum is showing ___ painters this spring",
    "a ___ nurse looked after my father",
    "thanks to the ___ volunteers who cleaned the beach",
    "the ___ choir sings on thursdays",
    "i had lunch with a ___ colleague",
    "the town elected its first ___ mayor",
    "this podcast is hosted by two ___ comedians",
    "___ parents asked for a later school bus",
    "we hired a ___ architect for the kitchen",
    "he coaches a team of ___ runners",
    "the survey asked ___ voters about housing",
)
