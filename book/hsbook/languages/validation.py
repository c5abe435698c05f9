"""The scores by which one recipe may be preferred to another. No test set is in them."""

from sklearn.metrics import roc_auc_score

from hsbook.common import HATE
from hsbook.languages.wider_mix import wider_mix
from hsinterp import Classifier, load_corpus


def validation_aucs(model: Classifier) -> dict[str, float]:
    """The AUC on the wider mix's validation posts, and on GAHD's."""
    sets = {"english": wider_mix()[1], "german": load_corpus("gahd", "validation")}
    return {
        name: roc_auc_score(posts["label"] == HATE, model.predict_log_odds(posts["text"])[:, 0])
        for name, posts in sets.items()
    }
