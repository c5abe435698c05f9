"""Figures printed in Wang (2018), to set beside ours."""

import pandas as pd

from hsbook.common import DAVIDSON_LABELS

TABLE_1 = pd.Series([1430, 19190, 4163], DAVIDSON_LABELS)
# As the paper's discussion counts them.
TABLE_2 = {
    "lexicon term": "13",
    "lexicon plural": "13",
    "nominalisation": "4",
    "hashtag": "6",
    "dialect term": "some",
}
TABLE_3 = pd.DataFrame(
    {"recall": [0.0714, 0.1429, 0.0952, 0.06], "random": [0.0105, 0.0106, 0.0104, 0.0121]},
    ["terms", "plurals", "both", "posts"],
)
TABLE_4 = ("pjnet", "inyhbt", "tgdn", "httr", "yeswedid", "acab")
TABLE_5 = pd.DataFrame(
    [[0.31, 0.58, 0.11], [0.04, 0.94, 0.03], [0.02, 0.13, 0.85]], DAVIDSON_LABELS, DAVIDSON_LABELS
)
