"""Choosing, on validation posts, how sure a model must be before it flags one."""

import numpy as np
from sklearn.metrics import precision_recall_curve


def margins(scores: np.ndarray, target: int) -> np.ndarray:
    """How far the target's score is above the best other class's. Pass logits or their like."""
    return scores[:, target] - np.delete(scores, target, axis=1).max(axis=1)


def best_threshold(margin: np.ndarray, is_target: np.ndarray) -> float:
    """The margin from which to flag posts for the highest F1: midway to the next one down.

    >>> best_threshold(np.array([-3.0, -1.0, 0.0, 2.0]), np.array([False, True, False, True]))
    -2.0
    """
    precision, recall, cuts = precision_recall_curve(is_target, margin)
    best = int(np.argmax((precision * recall / np.maximum(precision + recall, 1e-12))[:-1]))
    return float(cuts[max(best - 1, 0) : best + 1].mean())


def decide(scores: np.ndarray, target: int, threshold: float) -> np.ndarray:
    """The target where its margin reaches the threshold, and elsewhere the best other class."""
    others = np.where(np.arange(scores.shape[1]) == target, -np.inf, scores).argmax(axis=1)
    return np.where(margins(scores, target) >= threshold, target, others)
