"""The Gab and Reddit posts of EDOS (Kirk et al. 2023), labelled for sexism."""

import pandas as pd

from hsinterp.corpora.downloads import data_file

LABELS = ("sexist", "not sexist")


def load_edos() -> pd.DataFrame:
    """The 20,000 posts, indexed by the numbers in the makers' ids, with the makers' split.

    Beside ``text``, ``label`` and ``split``, a sexist post has one of four values of ``category``
    and one of eleven of ``subcategory``.
    """
    rows = pd.read_csv(data_file("edos/edos_labelled_aggregated.csv"), dtype=str, na_filter=False)

    def unnumbered(column: str) -> pd.Series:
        return rows[column].str.extract(r"^[\d.]+ (.*)", expand=False)

    columns = {
        "id": rows["rewire_id"].str.rpartition("-")[2].astype(int),
        "text": rows["text"],
        "label": pd.Categorical(rows["label_sexist"], LABELS),
        "split": rows["split"].replace("dev", "validation"),
        "category": unnumbered("label_category"),
        "subcategory": unnumbered("label_vector"),
    }
    return pd.DataFrame(columns).set_index("id")
