"""Stronger rivals for minilm's dictionary: any layer's neurons, and a few dense directions."""

from functools import cache

import numpy as np
import pandas as pd
from jax.tree_util import Partial
from jaxtyping import Array
from sklearn.decomposition import PCA
from sklearn.metrics import r2_score

from hsbook.sparse_features import measures
from hsbook.sparse_features.dictionaries import SUBJECTS, dictionary_posts, shipped
from hsinterp import intervene
from hsinterp.experiments import Experiment
from hsinterp.internals import token_activations

_MODEL, _LAYERS, _POSTS, _HELD_OUT = "minilm", range(6), 3000, 1000


@cache
def _neurons(layer: int) -> np.ndarray:
    return measures.highest_values(_MODEL, f"layers.{layer}.mlp")


def _detect(layer: str) -> pd.DataFrame:
    units = np.hstack([_neurons(each) for each in _LAYERS if layer in (str(each), "any")])
    return pd.DataFrame(measures.detection(units, measures.topical_posts(_MODEL)[1]))


def _projected(mean: Array, components: Array, vectors: Array) -> Array:
    return mean + (vectors - mean) @ components.T @ components


def _splice(components: int) -> pd.DataFrame:
    model, site = shipped(_MODEL), SUBJECTS[_MODEL].site
    posts = model.as_posts(dictionary_posts(_MODEL).head(_POSTS))
    vectors = token_activations(model, posts, site)
    held_out, fitted = np.concatenate(vectors[:_HELD_OUT]), np.concatenate(vectors[_HELD_OUT:])
    pca = PCA(components, svd_solver="covariance_eigh").fit(fitted)
    rebuild = Partial(_projected, pca.mean_, pca.components_)
    explained = r2_score(held_out, rebuild(held_out), multioutput="variance_weighted")
    loss = measures.mean_loss(intervene(model, {site: rebuild}), measures.validation_posts(_MODEL))
    return pd.DataFrame({"variance_explained": [explained], "loss": [loss]})


NEURONS = Experiment(
    name="features-neurons",
    summary="How well the best neuron of each of minilm's layers, or of any, detects a target.",
    jobs=[{"layer": str(layer)} for layer in (*_LAYERS, "any")],
    run=_detect,
    settings={"halvings": measures.HALVINGS},
    tables=lambda rows: {"features-neurons": measures.over_halvings(rows, ["layer"])},
)
COMPONENTS = Experiment(
    name="features-components",
    summary="The loss of minilm with its dictionary's site cut down to principal components.",
    jobs=[{"components": count} for count in (16, 64, 128)],
    run=_splice,
    settings={"posts": _POSTS, "held out": _HELD_OUT},
)
