import numpy as np
import pytest

from hsinterp.course import CheckError, check


def deletion(edit=lambda t, i: t[:i] + t[i + 1 :], finish=lambda s: s, column=lambda p, c: c):
    def answer(predict, tokens, target):
        after = np.array([predict(edit(tokens, i)) for i in range(len(tokens))])
        return finish((predict(tokens) - after)[:, column(predict(tokens), target)])

    return answer


def removed(tokens, i):
    copy = list(tokens)
    copy.remove(tokens[i])
    return copy


def popping(predict, tokens, target):
    return [predict(tokens)[target] - (tokens.pop(), predict(tokens))[1][target] for _ in tokens[:]]


@pytest.mark.parametrize(
    ("exercise", "answer", "advice"),
    [
        ("unanimous-share", lambda votes: (votes.max(axis=1) == 3).mean(), "three annotators"),
        ("unanimous-share", lambda votes: (votes.max(axis=1) >= 3).mean(), "need not be everyone"),
        ("unanimous-share", lambda votes: (votes.min(axis=1) == 0).mean(), "One empty class"),
        ("unanimous-share", lambda votes: (votes.max(1) == votes.sum(1)).sum(), "a count"),
        ("unanimous-share", lambda votes: (votes.max(1) < votes.sum(1)).mean(), "disagreed"),
        ("masked-max", lambda states, mask: states.max(axis=0), "Padding won"),
        ("masked-max", lambda states, mask: (states * mask[:, None]).max(axis=0), "-inf"),
        ("masked-max", lambda states, mask: states[:-1].max(axis=0), "not always the last"),
        ("masked-max", lambda states, mask: states[: mask.sum()].max(axis=0), "come first"),
        ("masked-max", lambda states, mask: states[mask].max(axis=1), "axis 0"),
        ("deletion-scores", deletion(finish=np.negative), "sign is reversed"),
        ("deletion-scores", deletion(finish=np.abs), "Keep the sign"),
        ("deletion-scores", deletion(column=lambda p, c: 0), "not the first class"),
        ("deletion-scores", deletion(column=lambda p, c: p.argmax()), "not the predicted"),
        ("deletion-scores", deletion(lambda t, i: [*t[:i], "<unk>", *t[i + 1 :]]), "replaces"),
        ("deletion-scores", deletion(removed), "first use"),
        ("deletion-scores", deletion(lambda t, i: [w for w in t if w != t[i]]), "everywhere"),
        ("deletion-scores", deletion(lambda t, i: " ".join(t[:i] + t[i + 1 :])), "Do not join"),
        ("deletion-scores", lambda f, t, c: [f([w])[c] - f([])[c] for w in t], "each word alone"),
        ("deletion-scores", popping, "changed the list"),
        ("top-rows", lambda values, k: values.argsort(axis=0)[:k].T, "lowest"),
        ("top-rows", lambda values, k: values.argsort(axis=0)[-k:].T, "highest first"),
        ("top-rows", lambda values, k: (-values).argsort(axis=0)[:k], "Transpose"),
        ("top-rows", lambda values, k: (-abs(values)).argsort(axis=0)[:k].T, "absolute"),
        ("top-rows", lambda values, k: -np.sort(-values, axis=0)[:k].T, "Return the indices"),
        ("top-rows", lambda values, k: (-values).argsort(axis=0)[:2].T, "shape should be"),
        ("top-rows", lambda values, k: None, "returned nothing"),
        ("lexicon-recall", lambda found, known, _: len(found & known) / len(found), "precision"),
        ("lexicon-recall", lambda found, known, _: len(found & known) / len(known), "Count only"),
        ("lexicon-recall", lambda found, known, all_: len(found & known) / len(all_), "every word"),
    ],
)
def test_a_typical_mistake_gets_its_own_advice(exercise, answer, advice):
    with pytest.raises(CheckError, match=advice):
        check(exercise, answer)


@pytest.mark.parametrize(
    ("exercise", "answer"),
    [
        ("unanimous-share", lambda votes: np.mean(np.count_nonzero(votes, axis=1) == 1)),
        ("masked-max", lambda states, mask: states[mask].max(axis=0)),
        ("masked-max", lambda states, mask: np.where(mask[:, None], states, -1).max(axis=0)),
        ("deletion-scores", deletion(lambda tokens, i: np.delete(tokens, i))),
        ("top-rows", lambda values, k: [each.argsort()[::-1][:k] for each in values.T]),
        (
            "lexicon-recall",
            lambda found, known, words: np.mean([w in found for w in known & words]),
        ),
    ],
)
def test_an_answer_written_another_way_is_right(exercise, answer, capsys):
    check(exercise, answer)
    assert capsys.readouterr().out.startswith("Correct")
