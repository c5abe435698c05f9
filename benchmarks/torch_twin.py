"""The CNN-GRU in PyTorch, with a checkpoint's weights, and Captum's methods on it.

It imports no JAX. As a program it is the Captum equivalent of ``hsinterp explain --file --json``:

    python benchmarks/torch_twin.py POSTS.csv
"""

import json
import sys
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from captum.attr import FeatureAblation, InputXGradient, IntegratedGradients
from safetensors.numpy import load_file
from timing import CORES
from torch import nn

from hsinterp.files.entries import stream_entries
from hsinterp.files.request import Request
from hsinterp.runtime.folders import PACKAGE_FOLDER
from hsinterp.text.tokens import Post, tokenize
from hsinterp.text.vocabulary import PADDING_ID, UNKNOWN_ID, Vocabulary

torch.set_num_threads(CORES)  # Whatever OMP_NUM_THREADS says: JAX takes them all.
SHIPPED = PACKAGE_FOLDER / "shipped" / "davidson-cnn-gru"


class Twin(nn.Module):
    """Built from PyTorch's own layers, so that agreement also checks ours.

    A run of one token makes ties in the max-pool, where a gradient is a matter of convention.
    ``max_pool1d`` gives it all to the first. With ``shares_ties`` it is divided, as in JAX.
    """

    def __init__(self, folder: Path = SHIPPED, *, shares_ties: bool = False) -> None:
        super().__init__()
        self.shares_ties = shares_ties
        description = json.loads((folder / "model.json").read_text())
        arrays = load_file(folder / description["weights"]["file"])
        weights = {name: torch.tensor(array) for name, array in arrays.items()}
        self.vocabulary, self.labels = Vocabulary(description["vocabulary"]), description["labels"]
        options = description["options"]
        self.embedding = nn.Embedding(len(self.vocabulary), options["embedding_size"])
        self.dropout = nn.Dropout(options["dropout_rate"])
        self.convolution = nn.Conv1d(options["embedding_size"], options["filters"], 4)
        self.gru = nn.GRU(options["filters"], options["hidden_size"], batch_first=True)
        self.output = nn.Linear(options["hidden_size"], len(self.labels))
        self.load_state_dict(
            {
                "embedding.weight": weights["embedding/embedding"],
                "convolution.weight": weights["convolution/kernel"].permute(2, 1, 0),
                "convolution.bias": weights["convolution/bias"],
                "gru.weight_ih_l0": weights["gru/from_input/kernel"].T,
                "gru.bias_ih_l0": weights["gru/from_input/bias"],
                "gru.weight_hh_l0": weights["gru/from_state/kernel"].T,
                "gru.bias_hh_l0": torch.zeros(3 * options["hidden_size"]),
                "output.weight": weights["output/kernel"].T,
                "output.bias": weights["output/bias"],
            }
        )
        self.eval()

    def logits(self, embeddings: torch.Tensor, mask: torch.Tensor | None = None) -> torch.Tensor:
        """Without a mask, no row may hold padding. That spares Captum the cost of masking."""
        if mask is not None:
            embeddings = embeddings * mask[..., None]
        features = self.convolution(nn.functional.pad(embeddings.transpose(1, 2), (1, 2))).relu()
        if mask is not None:
            features = features * mask[:, None]
        states = self.gru(self._pool(features).transpose(1, 2))[0]
        if mask is not None:
            states = states.masked_fill(~mask[:, ::4, None], -1)
        return self.output(states.amax(dim=1))

    def _pool(self, features: torch.Tensor) -> torch.Tensor:
        if not self.shares_ties:
            return nn.functional.max_pool1d(features, 4, ceil_mode=True)
        return (
            nn.functional.pad(features, (0, -features.shape[2] % 4)).unflatten(2, (-1, 4)).amax(3)
        )

    def from_embeddings(self, embeddings: torch.Tensor) -> torch.Tensor:
        return self.logits(embeddings).softmax(dim=1)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.from_embeddings(self.embedding(ids))

    def training_logits(self, ids: torch.Tensor) -> torch.Tensor:
        return self.logits(self.dropout(self.embedding(ids)), ids != PADDING_ID)


def equal_length_batches(
    twin: Twin, posts: Sequence[Post], size: int
) -> Iterator[tuple[list[int], torch.Tensor]]:
    """Batches without any padding: the least work that Captum can be given."""
    order = sorted(range(len(posts)), key=lambda row: len(posts[row].tokens))
    for _, group in groupby(order, key=lambda row: len(posts[row].tokens)):
        rows = list(group)
        for start in range(0, len(rows), size):
            batch = rows[start : start + size]
            yield batch, torch.tensor([twin.vocabulary.encode(posts[at].tokens) for at in batch])


def occlusion(
    twin: Twin, posts: Sequence[Post], size: int = 128, perturbations: int = 4
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each post's probabilities, and FeatureAblation's scores for the predicted class."""
    found = {}
    with torch.inference_mode():
        for rows, ids in equal_length_batches(twin, posts, size):
            probabilities = twin(ids)
            scores = FeatureAblation(twin).attribute(
                ids, UNKNOWN_ID, probabilities.argmax(dim=1), perturbations_per_eval=perturbations
            )
            found |= dict(
                zip(rows, zip(probabilities.numpy(), scores.numpy(), strict=True), strict=True)
            )
    return [found[row] for row in range(len(posts))]


def gradients(
    twin: Twin, posts: Sequence[Post], steps: int | None, size: int = 16
) -> list[np.ndarray]:
    """Integrated gradients from ``<unk>``, or with no steps, gradient times input."""
    twin.requires_grad_(False)
    found = {}
    for rows, ids in equal_length_batches(twin, posts, size):
        inputs, target = twin.embedding(ids).requires_grad_(), twin(ids).argmax(dim=1)
        if steps is None:
            scores = InputXGradient(twin.from_embeddings).attribute(inputs, target)
        else:
            baseline = twin.embedding(torch.full_like(ids, UNKNOWN_ID))
            method = IntegratedGradients(twin.from_embeddings)
            scores = method.attribute(inputs, baseline, target, n_steps=steps)
        found |= dict(zip(rows, scores.detach().sum(dim=2).numpy(), strict=True))
    return [found[row] for row in range(len(posts))]


def main(path: str, size: str = "128", perturbations: str = "4") -> None:
    entries = stream_entries(Request(Path(path), labelled=False))
    twin, posts = Twin(), [tokenize(each.text, version=1) for each in entries]
    results = occlusion(twin, posts, int(size), int(perturbations))
    for post, (probabilities, scores) in zip(posts, results, strict=True):
        label = twin.labels[probabilities.argmax()]
        record = {
            "text": post.text,
            "tokens": post.tokens,
            "offsets": post.offsets,
            "label": label,
            "probabilities": dict(zip(twin.labels, probabilities.tolist(), strict=True)),
            "target": label,
            "method": "occlusion",
            "scores": scores.astype(float).round(7).tolist(),
        }
        print(json.dumps(record))


if __name__ == "__main__":
    main(*sys.argv[1:])
