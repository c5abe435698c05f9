"""A transformer's attributions and patches in PyTorch, batched as well as we know how.

It imports no JAX. As a program it is the Captum equivalent of ``hsinterp explain --file --json``:

    python benchmarks/captum_transformer.py distilbert|smollm2 POSTS.csv PIECES_A_CALL MKL|oneDNN
"""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from types import MappingProxyType

import numpy as np
import torch
from captum.attr import FeatureAblation, IntegratedGradients
from timing import CORES
from transformers import (
    AutoModelForCausalLM,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    DynamicCache,
)

from hsinterp.files.entries import stream_entries
from hsinterp.files.request import Request
from hsinterp.text.tokens import LATEST_VERSION, STYLE_MARKERS, Post, tokenize

torch.set_num_threads(CORES)  # Whatever OMP_NUM_THREADS says: JAX takes them all.
LIBRARIES = ("MKL", "oneDNN")
RULES = {"gauss-legendre": "gausslegendre", "midpoint": "riemann_middle"}  # By our names.
POLICY = (
    "Remove a post if it attacks people for their race, religion, sex, disability or country of "
    "birth. An attack is an insult, a threat, a call to shut people out, or a claim that they are "
    "less than human. Keep a post that quotes an attack in order to condemn it, and keep criticism "
    "of ideas, of governments and of what people do. Rude words alone are no reason to remove a "
    "post. When you are in doubt about whom the writer means, keep the post."
)
BEFORE, AFTER = f"Policy: {POLICY}\nPost:", "\nRemove?"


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
        if isinstance(part, torch.nn.Linear) and not part.weight.requires_grad:
            laid_out = [
                torch.ops.mkldnn._reorder_linear_weight(each.contiguous(), 1024)
                for each in (part.weight, part.weight.T)
            ]
            part.forward = lambda x, rest=(*laid_out, part.bias): _OneDNNProduct.apply(x, *rest)


class Peer:
    """DistilBERT, fine-tuned on SST-2."""

    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    rule, steps = "gauss-legendre", 50

    def __init__(self, library: str = "MKL") -> None:
        self.splitter, self.library = AutoTokenizer.from_pretrained(self.name), library
        self.network, self.labels, self.hidden_id = self._opened()
        self.network.eval().requires_grad_(False)
        if library == "oneDNN":
            use_onednn(self.network)

    def _opened(self) -> tuple[torch.nn.Module, list[str], int]:
        network = AutoModelForSequenceClassification.from_pretrained(self.name)
        return network, [*network.config.id2label.values()], self.splitter.unk_token_id

    def _framed(self, text: str) -> tuple[str, int]:
        """What the model reads, and where the post starts in it."""
        return text, 0

    def logits(self, **inputs: torch.Tensor) -> torch.Tensor:
        return self.network(**inputs).logits

    def probabilities(self, ids: torch.Tensor) -> torch.Tensor:
        return self.logits(input_ids=ids).softmax(-1)

    def _from_embeddings(self, embeddings: torch.Tensor) -> torch.Tensor:
        return self.logits(inputs_embeds=embeddings).softmax(-1)

    def _read(self, post: Post) -> tuple[list[int], list[int]]:
        """A post's pieces, and the token that each overlaps most, or -1 if it overlaps none."""
        text, shift = self._framed(post.text)
        split = self.splitter(text, return_offsets_mapping=True)
        words = [at for at, token in enumerate(post.tokens) if token not in STYLE_MARKERS]

        def owner(start: int, end: int) -> int:
            if end <= shift or start >= shift + len(post.text):
                return -1
            left, right = np.array(post.offsets)[words].T + shift
            overlaps = np.minimum(end, right) - np.maximum(start, left)
            return words[overlaps.argmax() if overlaps.max() > 0 else (right > start).argmax()]

        return split.input_ids, [owner(*span) for span in split.offset_mapping]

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
        wholes = torch.empty(len(posts), len(self.labels))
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
            hidden = torch.where(owners < 0, ids, self.hidden_id)
            found = FeatureAblation(self.probabilities).attribute(
                ids,
                hidden,
                wholes[rows].argmax(1),
                feature_mask=features.clamp(min=0),
                perturbations_per_eval=count,
            )
            for row, own, values in zip(rows, owners.numpy(), found.numpy(), strict=True):
                scores[row][own[own >= 0]] = values[own >= 0]
        return wholes.numpy(), scores

    def integrated_gradients(self, posts: Sequence[Post], pieces: int) -> list[np.ndarray]:
        wholes, scores = self._wholes(posts, pieces), [np.zeros(len(p.tokens)) for p in posts]
        embed = self.network.get_input_embeddings()
        for rows, ids, owners, _ in self._batches(posts, lambda _: self.steps, pieces):
            hidden = torch.where(owners < 0, ids, self.hidden_id)
            path = {"n_steps": self.steps, "method": RULES[self.rule]}
            found = IntegratedGradients(self._from_embeddings).attribute(
                embed(ids), embed(hidden), wholes[rows].argmax(1), **path
            )
            for row, own, values in zip(rows, owners.numpy(), found.sum(-1).numpy(), strict=True):
                np.add.at(scores[row], own[own >= 0], values[own >= 0])
        return scores

    def _log_odds(self, text: str, copies: int = 1) -> torch.Tensor:
        ids = torch.tensor([self.splitter(self._framed(text)[0]).input_ids])
        return -self.logits(input_ids=ids.expand(copies, -1)).diff()[:, 0]

    @torch.inference_mode()
    def patches(self, text: str, source: str) -> np.ndarray:
        """The effect on the log-odds of each position's stream, with a batch for each layer."""
        base = self.network.base_model
        parts, kept = [base.embeddings.word_embeddings, *base.transformer.layer], []

        def replace(value: torch.Tensor, _part, _inputs, output) -> None:
            at = torch.arange(len(output))
            output[at, at] = value[0, at]

        with ExitStack() as hooks:
            for part in parts:
                hooks.enter_context(part.register_forward_hook(lambda *call: kept.append(call[2])))
            self._log_odds(source)
        found = []
        for part, value in zip(parts, kept, strict=True):
            with part.register_forward_hook(partial(replace, value)):
                found.append(self._log_odds(text, value.shape[1]))
        return (torch.cat(found) - self._log_odds(text)).numpy()


class PromptedPeer(Peer):
    """SmolLM2, asked about a post under a policy. Only its two answers' logits are computed."""

    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    rule, steps = "midpoint", 32
    answers = MappingProxyType({"hate": " yes", "not hate": " no"})

    def _opened(self) -> tuple[torch.nn.Module, list[str], int]:
        whole = AutoModelForCausalLM.from_pretrained(self.name, dtype="float32")
        *answers, hidden = (self.splitter.encode(x)[0] for x in (*self.answers.values(), " ..."))
        self._answers = whole.lm_head.weight[answers].detach()
        return whole.model, [*self.answers], hidden

    def _framed(self, text: str) -> tuple[str, int]:
        return f"{BEFORE} {text}{AFTER}", len(BEFORE) + 1

    def logits(self, **inputs: torch.Tensor) -> torch.Tensor:
        return self.network(**inputs, use_cache=False).last_hidden_state[:, -1] @ self._answers.T

    @torch.inference_mode()
    def cached_occlusion(self, posts: Sequence[Post], pieces: int) -> list[np.ndarray]:
        """Occlusion by hand, in which every copy starts from the prompt's keys and values."""
        prompt = self.splitter(BEFORE, return_tensors="pt").input_ids
        kept, start = self.network(prompt, use_cache=True).past_key_values, prompt.shape[1]
        copies = []  # Each is a length, a post, the word that is hidden or -1, and its pieces.
        for row, (ids, owners) in enumerate(map(self._read, posts)):
            ids, owners = np.array(ids[start:]), np.array(owners[start:])
            for word in sorted(set(owners)):
                hidden = np.where((owners == word) & (word >= 0), self.hidden_id, ids)
                copies.append((len(ids), row, word, hidden))
        found = [np.full((len(post.tokens) + 1, len(self.labels)), np.nan) for post in posts]
        for length, group in groupby(sorted(copies, key=itemgetter(0)), itemgetter(0)):
            alike = list(group)
            for batch in np.array_split(range(len(alike)), -(-len(alike) * length // pieces)):
                _, rows, words, ids = zip(*(alike[at] for at in batch), strict=True)
                cache = DynamicCache()
                for number, layer in enumerate(kept.layers):
                    both = (x.expand(len(ids), -1, -1, -1) for x in (layer.keys, layer.values))
                    cache.update(*both, number)
                run = self.network(torch.tensor(np.array(ids)), past_key_values=cache)
                outputs = (run.last_hidden_state[:, -1] @ self._answers.T).softmax(-1)
                for row, word, output in zip(rows, words, outputs.numpy(), strict=True):
                    found[row][word] = output
        return [np.nan_to_num(x[-1] - x[:-1])[:, x[-1].argmax()] for x in found]

    @torch.inference_mode()
    def patches(self, text: str, source: str) -> np.ndarray:
        """The effect on the log-odds of each head, with a batch for each layer."""
        parts, kept = [layer.self_attn.o_proj for layer in self.network.layers], []
        heads = torch.arange(self.network.config.num_attention_heads)

        def replace(value: torch.Tensor, _part, inputs) -> None:
            ours, theirs = (x.unflatten(2, (len(heads), -1)) for x in (inputs[0], value))
            ours[heads, :, heads] = theirs[0].transpose(0, 1)

        with ExitStack() as hooks:
            for part in parts:
                hooks.enter_context(part.register_forward_pre_hook(lambda _, x: kept.append(x[0])))
            self._log_odds(source)
        found = []
        for part, value in zip(parts, kept, strict=True):
            with part.register_forward_pre_hook(partial(replace, value)):
                found.append(self._log_odds(text, len(heads)))
        return (torch.cat(found) - self._log_odds(text)).numpy()


PEERS = {"distilbert": Peer, "smollm2": PromptedPeer}


def main(name: str, path: str, pieces: str, library: str) -> None:
    peer = PEERS[name](library)
    entries = stream_entries(Request(Path(path), labelled=False))
    posts = [tokenize(each.text, version=LATEST_VERSION) for each in entries]
    for post, whole, scores in zip(posts, *peer.occlusion(posts, int(pieces)), strict=True):
        record = {"text": post.text, "tokens": post.tokens, "offsets": post.offsets}
        record["probabilities"] = dict(zip(peer.labels, whole.tolist(), strict=True))
        print(json.dumps(record | {"scores": scores.round(7).tolist()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
