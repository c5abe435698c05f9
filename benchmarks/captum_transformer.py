"""A transformer's attributions and patches in PyTorch, batched as well as we know how.

It imports no JAX. As a program it is the Captum equivalent of ``hsinterp explain --file --json``:

    python benchmarks/captum_transformer.py MODEL POSTS.csv PIECES_A_CALL MKL|oneDNN
"""

import json
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from captum.attr import FeatureAblation, IntegratedGradients
from timing import CORES
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from hsinterp.files.entries import stream_entries
from hsinterp.files.request import Request
from hsinterp.text.tokens import LATEST_VERSION, STYLE_MARKERS, Post, tokenize

torch.set_num_threads(CORES)  # Whatever OMP_NUM_THREADS says: JAX takes them all.
STEPS = 50


class _OneDNNProduct(torch.autograd.Function):
    """A frozen linear layer, by the routine that ``torch.compile`` calls."""

    @staticmethod
    def forward(context, inputs, weight, transposed, bias):
        context.transposed = transposed
        return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")

    @staticmethod
    def backward(context, slopes):
        found = torch.ops.mkldnn._linear_pointwise(slopes, context.transposed, None, "none", [], "")
        return found, None, None, None


def use_onednn(network: torch.nn.Module) -> None:
    """PyTorch multiplies with Intel's MKL, which on some of AMD's processors runs at half speed."""
    for part in network.modules():
        if isinstance(part, torch.nn.Linear):
            laid_out = [
                torch.ops.mkldnn._reorder_linear_weight(each.contiguous(), 1024)
                for each in (part.weight, part.weight.T)
            ]
            part.forward = lambda x, rest=(*laid_out, part.bias): _OneDNNProduct.apply(x, *rest)


class Peer:
    def __init__(self, name: str, library: str = "MKL") -> None:
        self.splitter = AutoTokenizer.from_pretrained(name)
        self.network = AutoModelForSequenceClassification.from_pretrained(name)
        self.network.eval().requires_grad_(False)
        if library == "oneDNN":
            use_onednn(self.network)

    def probabilities(self, ids: torch.Tensor) -> torch.Tensor:
        return self.network(ids).logits.softmax(-1)

    def _from_embeddings(self, embeddings: torch.Tensor) -> torch.Tensor:
        return self.network(inputs_embeds=embeddings).logits.softmax(-1)

    def _read(self, post: Post) -> tuple[list[int], list[int]]:
        """A post's pieces, and the token that each overlaps most, or -1 for a special piece."""
        split = self.splitter(post.text, return_offsets_mapping=True)
        words = [at for at, token in enumerate(post.tokens) if token not in STYLE_MARKERS]

        def overlap(start: int, end: int, word: int) -> int:
            return min(end, post.offsets[word][1]) - max(start, post.offsets[word][0])

        owners = [max(words, key=partial(overlap, *span)) for span in split.offset_mapping[1:-1]]
        return split.input_ids, [-1, *owners, -1]

    def _batches(self, posts: Sequence[Post], copies, pieces: int) -> Iterator[tuple]:
        """Batches with no padding, whose copies come to about so many pieces."""
        read = [self._read(post) for post in posts]
        shapes = [(len(ids), copies(owners)) for ids, owners in read]
        for (length, count), group in groupby(
            sorted(range(len(posts)), key=shapes.__getitem__), shapes.__getitem__
        ):
            rows, size = list(group), max(1, pieces // (length * count))
            for start in range(0, len(rows), size):
                batch = rows[start : start + size]
                ids, owners = (torch.tensor([read[at][part] for at in batch]) for part in (0, 1))
                yield batch, ids, owners, count

    def _wholes(self, posts: Sequence[Post], pieces: int) -> torch.Tensor:
        wholes = torch.empty(len(posts), self.network.config.num_labels)
        for rows, ids, _, _ in self._batches(posts, lambda _: 1, pieces):
            wholes[rows] = self.probabilities(ids).float()
        return wholes

    @torch.inference_mode()
    def occlusion(self, posts: Sequence[Post], pieces: int) -> tuple[np.ndarray, list[np.ndarray]]:
        """The probabilities, and FeatureAblation's score for each token."""
        wholes, scores = self._wholes(posts, pieces), [np.zeros(len(p.tokens)) for p in posts]
        for rows, ids, owners, count in self._batches(posts, lambda o: len(set(o)) - 1, pieces):
            # A special piece joins the first word's feature, and is its own baseline.
            features = torch.stack([row.unique(return_inverse=True)[1] - 1 for row in owners])
            hidden = torch.where(owners < 0, ids, self.splitter.unk_token_id)
            found = FeatureAblation(self.probabilities).attribute(
                ids,
                hidden,
                wholes[rows].argmax(1),
                feature_mask=features.clamp(min=0),
                perturbations_per_eval=count,
            )
            for row, own, values in zip(rows, owners.numpy(), found.numpy(), strict=True):
                scores[row][own[1:-1]] = values[1:-1]
        return wholes.numpy(), scores

    def integrated_gradients(self, posts: Sequence[Post], pieces: int) -> list[np.ndarray]:
        wholes, scores = self._wholes(posts, pieces), [np.zeros(len(p.tokens)) for p in posts]
        embed = self.network.get_input_embeddings()
        for rows, ids, owners, _ in self._batches(posts, lambda _: STEPS, pieces):
            hidden = torch.where(owners < 0, ids, self.splitter.unk_token_id)
            found = IntegratedGradients(self._from_embeddings).attribute(
                embed(ids), embed(hidden), wholes[rows].argmax(1), n_steps=STEPS
            )
            for row, own, values in zip(rows, owners.numpy(), found.sum(-1).numpy(), strict=True):
                np.add.at(scores[row], own[1:-1], values[1:-1])
        return scores

    @torch.inference_mode()
    def patches(self, text: str, source: str, together: bool) -> np.ndarray:
        """Each patch's effect on the log-odds, with a run for each patch or for each layer."""
        base = self.network.base_model
        parts, kept = [base.embeddings.word_embeddings, *base.transformer.layer], []
        ids, other = (torch.tensor([self.splitter(each).input_ids]) for each in (text, source))

        def log_odds(ids: torch.Tensor) -> torch.Tensor:
            return -self.network(ids).logits.diff()[:, 0]

        def replace(value: torch.Tensor, at: torch.Tensor, _part, _inputs, output) -> None:
            output[torch.arange(len(at)), at] = value[0, at]

        hooks = [part.register_forward_hook(lambda *call: kept.append(call[2])) for part in parts]
        log_odds(other)
        for hook in hooks:
            hook.remove()
        positions, found = torch.arange(ids.shape[1]), []
        for part, value in zip(parts, kept, strict=True):
            for at in positions.split(len(positions) if together else 1):
                with part.register_forward_hook(partial(replace, value, at)):
                    found.append(log_odds(ids.expand(len(at), -1)))
        return (torch.cat(found) - log_odds(ids)).numpy()


def main(name: str, path: str, pieces: str, library: str) -> None:
    peer = Peer(name, library)
    labels = list(peer.network.config.id2label.values())
    entries = stream_entries(Request(Path(path), labelled=False))
    posts = [tokenize(each.text, version=LATEST_VERSION) for each in entries]
    for post, whole, scores in zip(posts, *peer.occlusion(posts, int(pieces)), strict=True):
        record = {"text": post.text, "tokens": post.tokens, "offsets": post.offsets}
        record["probabilities"] = dict(zip(labels, whole.tolist(), strict=True))
        print(json.dumps(record | {"scores": scores.round(7).tolist()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
