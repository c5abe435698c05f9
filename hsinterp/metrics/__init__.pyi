from .baselines import (
    class_offsets,
    logistic_regression,
    majority_baseline,
    tfidf_baseline,
    tfidf_features,
    with_offsets,
)
from .bias import auc, identity_swaps, rates_by_group, subgroup_aucs
from .calibration import calibration_error, reliability
from .explanations.error_kinds import ERROR_KINDS, error_kinds, rests_on_one_spot
from .explanations.faithfulness import deletion_curves, erasure_scores, random_scores
from .explanations.plausibility import marked_tokens, plausibility_scores
from .explanations.stability import correlations, randomised, rank_agreement, share_top_token
from .flagging import flags
from .intervals import Estimate, bootstrap, rate, resample, resample_counts
from .robustness import HARMLESS_SENTENCE, evasion
from .scores import confusion_counts, f1_scores, macro_f1

__all__ = [
    "ERROR_KINDS",
    "HARMLESS_SENTENCE",
    "Estimate",
    "auc",
    "bootstrap",
    "calibration_error",
    "class_offsets",
    "confusion_counts",
    "correlations",
    "deletion_curves",
    "erasure_scores",
    "error_kinds",
    "evasion",
    "f1_scores",
    "flags",
    "identity_swaps",
    "logistic_regression",
    "macro_f1",
    "majority_baseline",
    "marked_tokens",
    "plausibility_scores",
    "random_scores",
    "randomised",
    "rank_agreement",
    "rate",
    "rates_by_group",
    "reliability",
    "resample",
    "resample_counts",
    "rests_on_one_spot",
    "share_top_token",
    "subgroup_aucs",
    "tfidf_baseline",
    "tfidf_features",
    "with_offsets",
]
