"""Check that three methods agree with Captum's, on the same weights in PyTorch."""

from collections.abc import Sequence

import numpy as np
import torch_twin

import hsinterp
from hsinterp.text.tokens import as_posts

TOLERANCE = 1e-4
STEPS = 50


def differences(ours: Sequence[hsinterp.Attribution], theirs: Sequence[np.ndarray]) -> np.ndarray:
    """The largest difference between the two sides' scores, for each text."""
    return np.array([np.abs(a.scores - b).max() for a, b in zip(ours, theirs, strict=True)])


def main() -> None:
    classifier, twin = hsinterp.load("cnn-gru"), torch_twin.Twin(shares_ties=True)
    posts = as_posts(hsinterp.load_corpus("davidson", "test").sample(300, random_state=0), 1)
    comparisons = {
        "occlusion": ({}, [scores for _, scores in torch_twin.occlusion(twin, posts)]),
        "gradient-x-input": ({"baseline": "zero"}, torch_twin.gradients(twin, posts, None)),
        "integrated-gradients": ({"steps": STEPS}, torch_twin.gradients(twin, posts, STEPS)),
    }
    failed = []
    for method, (options, theirs) in comparisons.items():
        gaps = differences(hsinterp.attribute(classifier, posts, method=method, **options), theirs)
        over = (gaps > TOLERANCE).sum()
        print(f"{method}: largest difference {gaps.max():.1e}, {over} of {len(gaps)} tweets over")
        failed += [method] * bool(over)
    if failed:
        raise SystemExit(f"Further than {TOLERANCE} from Captum: {', '.join(failed)}")


if __name__ == "__main__":
    main()
