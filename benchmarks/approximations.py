"""What fewer points on a path would gain, and what products in 16 bits would.

python benchmarks/approximations.py [quadrature] [bfloat16]
"""

import sys
import warnings
from functools import partial
from itertools import product
from unittest.mock import patch

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from timing import race

import hsinterp
from hsinterp.models.networks.linear import Linear

TWEETS = hsinterp.load_corpus("davidson", "validation")["text"]
SHORT = TWEETS[TWEETS.str.len().between(20, 60)].sample(frac=1, random_state=0)
EXPLAINED = {"cnn-gru": 300, "distilled": 300, "minilm": 40, "moderator": 8}
RULES, STEPS = ("gauss-legendre", "midpoint"), (16, 32, 50)


def quadrature() -> None:
    """Each rule's completeness gap, in the median and at the 90th percentile."""
    for name, count in EXPLAINED.items():
        explain, gaps = partial(hsinterp.attribute, hsinterp.load(name), SHORT[:count]), {}
        for rule, steps in product(RULES, STEPS):
            found = explain(method="integrated-gradients", rule=rule, steps=steps)
            gaps[rule, steps] = [abs(each.details["completeness_gap"]) for each in found]
        table = pd.DataFrame(gaps).quantile([0.5, 0.9])
        print(name, table.to_string(float_format="{:.1e}".format), sep="\n", flush=True)


def _rounded_product(self: Linear, x: jax.Array) -> jax.Array:
    factors = (each.astype(jnp.bfloat16) for each in (x, self.kernel[...]))
    y = jnp.matmul(*factors, preferred_element_type=jnp.float32)
    assert self.lora is None, "So much work has its adapters merged."
    return y if self.bias is None else y + self.bias[...]


def bfloat16() -> None:
    """Occlusion with the factors of every layer's products rounded to 16 bits."""
    for name, count in {"minilm": 200, "moderator": 30}.items():
        explain, found = partial(hsinterp.attribute, hsinterp.load(name), SHORT[:count]), []
        for multiply in (Linear.__call__, _rounded_product):
            jax.clear_caches()
            with patch.object(Linear, "__call__", multiply):
                top_words = np.array([each.scores.argmax() for each in explain()])
                found.append((top_words, *race(explain, repeats=1)))
        (exact, slow), (rounded, fast) = found
        kept = (exact == rounded).sum()
        print(f"{name}: {slow / fast:.2f} times as fast, same top word in {kept} of {count}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", hsinterp.HsinterpWarning)
    for part in sys.argv[1:] or ["quadrature", "bfloat16"]:
        {"quadrature": quadrature, "bfloat16": bfloat16}[part]()
