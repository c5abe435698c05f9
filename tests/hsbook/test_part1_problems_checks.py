from collections import Counter

import numpy as np
import pytest
from scipy.special import softmax

from hsinterp.course import CheckError, check


def normalised(values, axis=-1):
    return values / values.sum(axis=axis, keepdims=True)


def tallies(votes, beliefs):
    return np.array([beliefs.T @ np.eye(beliefs.shape[1])[column] for column in votes.T])


def hardened(beliefs):
    return beliefs == beliefs.max(axis=1, keepdims=True)


def chances(votes, confusions):
    return np.array([each[:, column].T for each, column in zip(confusions, votes.T, strict=True)])


def marginal(average):
    def answer(predict, tokens, substitutes):
        def filled(at):
            return predict([[*tokens[:at], word, *tokens[at + 1 :]] for word in substitutes[at]])

        counts = [np.array(list(each.values())) for each in substitutes]
        return [predict([tokens])[0] - average(filled(at), n) for at, n in enumerate(counts)]

    return answer


def purity(count=lambda kinds: max(Counter(kinds).values()), sign=-1):
    return lambda values, kinds, k: np.array(
        [count(kinds[np.argsort(sign * column)[:k]]) / k for column in values.T]
    )


def components(table, *, corrected=True, freedom=None, divisors=None):
    words, templates = table.shape
    of_rows, of_columns = table.mean(axis=1).var(ddof=1), table.mean(axis=0).var(ddof=1)
    explained = templates * (words - 1) * of_rows + words * (templates - 1) * of_columns
    rest = (table.var() * table.size - explained) / (freedom or (words - 1) * (templates - 1))
    first, second = corrected * rest / np.array(divisors or (templates, words))
    return of_rows - first, of_columns - second, rest


@pytest.mark.parametrize(
    ("exercise", "answer"),
    [
        ("annotator-confusions", lambda v, b: normalised(tallies(v, b) + 1)),
        ("class-beliefs", lambda v, c, shares: normalised(shares * chances(v, c).prod(axis=0))),
        ("reweighted", lambda p, counts, alpha: softmax(np.log(p) - alpha * np.log(counts), 1)),
        ("marginal-scores", marginal(lambda p, n: np.average(p, weights=n))),
        ("unmixed-weights", lambda weights, mixing: np.linalg.inv(mixing) @ weights),
        ("top-purity", purity()),
        ("variance-components", components),
    ],
)
def test_an_answer_written_another_way_is_right(exercise, answer, capsys):
    check(exercise, answer)
    assert capsys.readouterr().out.startswith("Correct")


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize(
    ("exercise", "answer", "advice"),
    [
        ("annotator-confusions", lambda v, b: normalised(tallies(v, b)), "count at one"),
        ("annotator-confusions", lambda v, b: normalised(tallies(v, hardened(b)) + 1), "likeliest"),
        ("annotator-confusions", lambda v, b: normalised(tallies(v, b) + 1, 1), "sum to one"),
        ("annotator-confusions", lambda v, b: tallies(v, b) + 1, "are counts"),
        ("class-beliefs", lambda v, c, s: normalised(chances(v, c).prod(0)), "prior"),
        ("class-beliefs", lambda v, c, s: s * chances(v, c).prod(0), "its total"),
        ("class-beliefs", lambda v, c, s: normalised(s * chances(v, c).sum(0)), "multiply"),
        (
            "class-beliefs",
            lambda v, c, s: normalised(s * chances(v, c.swapaxes(1, 2)).prod(0)),
            "true class first",
        ),
        ("reweighted", lambda p, n, alpha: normalised(p * n**alpha), "rare class should gain"),
        ("reweighted", lambda p, n, alpha: p * n**-alpha, "sums to one"),
        ("reweighted", lambda p, n, alpha: normalised(p / n), "not always 1"),
        ("reweighted", lambda p, n, alpha: normalised(p * n**-alpha, 0), "not each column"),
        ("marginal-scores", marginal(lambda p, n: p.mean()), "by its count"),
        ("marginal-scores", marginal(lambda p, n: p @ n), "do not sum to one"),
        ("marginal-scores", marginal(lambda p, n: p[n.argmax()]), "every substitute"),
        ("marginal-scores", lambda predict, tokens, _: predict(tokens), "list of texts"),
        ("unmixed-weights", lambda weights, mixing: mixing.T @ weights, "only a rotation"),
        ("unmixed-weights", lambda weights, mixing: mixing @ weights, "second time"),
        ("unmixed-weights", lambda w, mixing: np.linalg.inv(mixing).T @ w, "its transpose"),
        ("top-purity", purity(sign=1), "lowest"),
        ("top-purity", purity(lambda kinds: sum(kinds == kinds[0])), "commonest"),
        ("top-purity", lambda *given: purity()(*given).mean(), "not their mean"),
        ("variance-components", lambda t: components(t, corrected=False), "Subtract that"),
        ("variance-components", lambda t: components(t.T), "swapped"),
        ("variance-components", lambda t: components(t, freedom=t.size), "degrees of freedom"),
        ("variance-components", lambda t: components(t, divisors=t.shape), "by their number"),
    ],
)
def test_a_typical_mistake_gets_its_own_advice(exercise, answer, advice):
    with pytest.raises(CheckError, match=advice):
        check(exercise, answer)
