"""The tables that the model cards of `minilm` and `distilled` share, from the stored results."""

import pandas as pd

from hsbook.better_model.failures import SHIPPED_CELLS
from hsbook.common import HATE
from hsinterp.experiments import load_result
from hsinterp.metrics import Estimate

_TESTS = {
    "ethos": "ETHOS",
    "hatecheck": "HateCheck",
    "dynahate": "DynaHate",
    "hatemoji": "Hatemoji",
    "edos": "EDOS",
    "davidson": "Davidson",
    "clinc": "CLINC",
    "everyday": "Everyday (synthetic)",
}
_MEASURES = {
    "auc": ("AUC", ".2f"),
    "macro_f1": ("Macro-F1", ".2f"),
    "accuracy": ("Accuracy", ".1%"),
    "recall": ("Hateful texts flagged", ".1%"),
    "false_alarms": ("Harmless texts flagged", ".1%"),
}


def _listed(rows: pd.DataFrame, names: pd.Series, heading: str, spec: str) -> pd.DataFrame:
    estimates = [
        # Resampling says nothing of the error when every case got the same answer.
        f"{Estimate(value, low, high):{spec}}" if low < high else f"{value:{spec}} (of {n:.0f})"
        for value, low, high, n in rows[["value", "low", "high", "n"]].to_numpy()
    ]
    return pd.DataFrame({heading: names.to_numpy(), "result (95% interval)": estimates})


def score_tables(model: str) -> dict[str, pd.DataFrame]:
    """For each measure, a shipped model's score on every test set."""
    kind, data = SHIPPED_CELLS[model]
    grid = load_result("grid")
    own = grid[(grid["model"] == kind) & (grid["data"] == data)]
    own = own.sort_values("test", key=lambda tests: tests.map(list(_TESTS).index))
    tables = {}
    for metric, (title, spec) in _MEASURES.items():
        rows = own[own["metric"] == metric]
        tables[title] = _listed(rows, rows["test"].map(_TESTS), "test", spec)
    return tables


def flagged_by_target(model: str) -> pd.DataFrame:
    """The share of HateCheck's hateful and harmless ``cases`` flagged, for each target group."""
    groups = load_result("grid-groups")
    rows = groups[(groups["model"] == model) & (groups["by"] == "target")]
    return rows.assign(cases=(rows["label"] == HATE).map({True: "hateful", False: "harmless"}))


def fault_tables(model: str) -> dict[str, pd.DataFrame]:
    """A shipped model's false alarms by kind of text, and how often an edit undoes a flag."""
    groups, evasion = load_result("grid-groups"), load_result("grid-evasion")
    harmless = groups[(groups["model"] == model) & (groups["label"] != HATE)]
    kinds = harmless[harmless["by"] == "functionality"].sort_values(
        "value", ascending=False, kind="stable"
    )
    tweets = harmless[harmless["by"] == "dialect"].sort_values(["label", "group"])
    registers, edits = harmless[harmless["by"] == "register"], evasion[evasion["model"] == model]
    return {
        "False alarms on HateCheck": _listed(kinds, kinds["group"], "cases", ".0%"),
        "False alarms by dialect": _listed(
            tweets, tweets["label"] + ": " + tweets["group"], "tweets", ".0%"
        ),
        "False alarms on everyday text": _listed(registers, registers["group"], "register", ".0%"),
        "Hate let through after an edit": _listed(edits, edits["group"], "edit", ".0%"),
    }
