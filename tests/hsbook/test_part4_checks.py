"""Part IV's checks name the typical mistakes, and accept right answers however they are written."""

from functools import partial

import numpy as np
import pytest
from scipy.linalg import orth, sqrtm
from scipy.optimize import brentq
from scipy.special import expit, logit
from scipy.stats import rankdata

from hsinterp.course import CheckError, check


def effects(grid):
    return np.diff(grid, axis=0).mean(), np.diff(grid).mean(), np.diff(np.diff(grid), axis=0).item()


def slid(vectors, has_it, centre, power=1):
    step = vectors[has_it].mean(axis=0) - vectors[~has_it].mean(axis=0)
    return vectors - np.outer((vectors - centre) @ step / (step @ step) ** power, step)


def as_blocks(x, c):
    return x + x.mean(0) - np.array([x[c == side].mean(0) for side in c])


def rival(chances, labels):
    return np.array([np.delete(row, own).max() for row, own in zip(chances, labels, strict=True)])


def shifted(chances, old, new):
    return expit(logit(chances) - logit(old) + logit(new))


def settled(chances, old):
    def gap(share):
        return shifted(chances, old, share).mean() - share

    return brentq(gap, 1e-9, 1 - 1e-9) if gap(1e-9) * gap(1 - 1e-9) < 0 else float(gap(0.5) > 0)


def compounded(chances, old):
    for _ in range(50):
        chances, old = shifted(chances, old, chances.mean()), old
    return chances.mean()


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def one_by_one(vectors, directions):
    for each in unit(directions):
        vectors -= np.outer(vectors @ each, each)
    return vectors


def by_qr(vectors, directions):
    basis = np.linalg.qr(directions.T)[0]
    return vectors - vectors @ basis @ basis.T


def whitened(vectors, values, others, centre=None, whiten=True, turn=lambda matrix: matrix):
    """LEACE as its paper writes it: whiten, project, and undo the whitening."""
    root = sqrtm(np.cov(vectors.T, bias=True)) if whiten else np.eye(vectors.shape[1])
    inverse, centred = np.linalg.inv(root), vectors - vectors.mean(0)
    basis = orth(inverse @ centred.T @ np.eye(values.max() + 1)[values], 1e-9)
    centre = vectors.mean(0) if centre is None else centre
    return others - (others - centre) @ turn(inverse @ basis @ basis.T @ root)


def along(values, sources, direction):
    return values + (sources - values) @ np.outer(unit(direction), unit(direction))


def f1(codes, has_it, threshold, combine=lambda p, r: np.nan_to_num(2 * p * r / (p + r))):
    hits = (codes > threshold).T @ has_it.astype(int)
    return combine(np.nan_to_num(hits / (codes > threshold).sum(0)), hits / has_it.sum())


def supplied(codes, decoder, probe):
    return np.einsum("nf,fd,d->f", codes, decoder, probe)


def fall(rows, labels, weights, penalty, text, is_removed, firm=lambda r: r | ~r, ridge=1):
    p = expit(rows @ weights)
    hessian = sum(
        q * (1 - q) * np.outer(x, x)
        for q, x in zip(p[firm(is_removed)], rows[firm(is_removed)], strict=True)
    )
    inverse = np.linalg.inv(hessian + ridge * penalty * np.eye(len(text)))
    return ((labels - p) * (rows @ inverse @ text))[is_removed].sum()


newton = partial(fall, firm=np.logical_not)

RIGHT = [
    ("two-by-two", effects),
    ("plain-eraser", lambda x, c: slid(x, c, x.mean(0)).tolist()),
    ("patch-estimate", lambda v, s, g: np.diag((s - v) @ g.T)),
    ("top-k", lambda s, k: np.maximum(s, 0) * (rankdata(-s, axis=1) <= k)),
    ("margin", lambda p, y: rival(p, y) - np.choose(y, p.T)),
    ("new-prior", shifted),
    ("likeliest-share", settled),
    ("without-span", lambda x, d: x - np.linalg.lstsq(d.T, x.T)[0].T @ d),
    ("many-sided-leace", whitened),
    ("patch-along", along),
    ("strongest-direction", lambda v, s, w: unit(unit((s - v).sum(0)) + unit(w))),
    ("strongest-direction", lambda v, s, w: list(unit(unit((v - s).sum(0)) - unit(w)))),
    ("detector-f1", f1),
    ("carried-share", lambda z, d, p: supplied(z, d, p) / (z @ d @ p).sum()),
    ("summed-influence", fall),
    ("newton-fall", newton),
]
UNNAMED = "^For "
WRONG = [
    ("two-by-two", lambda grid: effects(grid.T), "swapped"),
    ("two-by-two", lambda g: (g[1, 0] - g[0, 0], g[0, 1] - g[0, 0], effects(g)[2]), "one compar"),
    ("two-by-two", lambda grid: np.multiply(effects(grid), [2, 2, 1]), "sums"),
    ("two-by-two", lambda grid: np.multiply(effects(grid), [1, 1, -1]), "wrong sign"),
    ("two-by-two", lambda grid: np.multiply(effects(grid), [1, 1, 0.5]), "halve"),
    ("two-by-two", lambda grid: np.abs(effects(grid)), "Keep the signs"),
    ("two-by-two", lambda grid: dict(zip("abc", effects(grid), strict=True)), "the dict"),
    ("plain-eraser", lambda x, c: slid(x, c, 0), "not from zero"),
    ("plain-eraser", lambda x, c: slid(x - x.mean(0), c, 0), "not added back"),
    ("plain-eraser", lambda x, c: slid(x, c, (x[c].mean(0) + x[~c].mean(0)) / 2), "halfway"),
    ("plain-eraser", lambda x, c: slid(x, c, x.mean(0), power=0), "too far"),
    ("plain-eraser", lambda x, c: slid(x, c, x.mean(0), power=0.5), "not by its length"),
    ("plain-eraser", as_blocks, "as a block"),
    ("plain-eraser", lambda x, c: 0 * x + x.mean(0), UNNAMED),
    ("patch-estimate", lambda v, s, g: np.einsum("pf,pf->p", v - s, g), "flipped"),
    ("patch-estimate", lambda v, s, g: np.einsum("pf,pf->p", s, g), "the source times"),
    ("patch-estimate", lambda v, s, g: np.einsum("pf,pf->p", v, g), "the value times"),
    ("patch-estimate", lambda v, s, g: np.einsum("pf,pf->f", s - v, g), "over positions"),
    ("patch-estimate", lambda v, s, g: ((s - v) * g).mean(1), "a mean"),
    ("patch-estimate", lambda v, s, g: abs(np.einsum("pf,pf->p", s - v, g)), "either way"),
    ("patch-estimate", lambda v, s, g: abs((s - v) * g).sum(1), "can cancel"),
    ("top-k", lambda s, k: s * ((-s).argsort().argsort() < k), "negative"),
    ("top-k", lambda s, k: s * ((-abs(s)).argsort().argsort() < k), "largest in size"),
    ("top-k", lambda s, k: s.clip(0) * ((-s).argsort(0).argsort(0) < k), "each column"),
    ("top-k", lambda s, k: s.clip(0), "Every positive"),
    ("top-k", lambda s, k: s.clip(0) * (s > np.sort(s)[:, [-k]]), UNNAMED),
    ("top-k", lambda s, k: s.clip(0) * ((-s).argsort() < k), UNNAMED),
    ("margin", lambda p, y: p.max(1) - np.choose(y, p.T), "another label"),
    ("margin", lambda p, y: 1 - np.choose(y, p.T), "best rival's"),
    ("margin", lambda p, y: 1 - 2 * np.choose(y, p.T), "all the rivals"),
    ("margin", lambda p, y: np.choose(y, p.T) - rival(p, y), "flipped"),
    ("margin", lambda p, y: np.sort(p)[:, -1] - np.sort(p)[:, -2], "top two"),
    ("new-prior", lambda p, old, new: p * new / old, "sum to 1"),
    ("new-prior", lambda p, old, new: shifted(p, new, old), "swapped"),
    ("new-prior", lambda p, old, new: shifted(p, 0.5, new), "Divide it out"),
    ("new-prior", lambda p, old, new: p * new / (p * new + (1 - p) * old), "harmless side"),
    ("likeliest-share", lambda p, old: p.mean(), "first step"),
    ("likeliest-share", lambda p, old: (p > 0.5).mean(), "share flagged"),
    ("likeliest-share", lambda p, old: settled(p, 0.5), "Divide it out"),
    ("likeliest-share", lambda p, old: shifted(p, old, p.mean()).mean(), UNNAMED),
    ("likeliest-share", compounded, UNNAMED),
    ("without-span", lambda x, d: x @ np.linalg.pinv(d, 1e-9) @ d, "inside the span"),
    ("without-span", lambda x, d: x - x @ d.T @ d, "length 1"),
    ("without-span", lambda x, d: x - x @ unit(d).T @ unit(d), "twice"),
    ("without-span", one_by_one, "puts back"),
    ("without-span", by_qr, UNNAMED),
    ("many-sided-leace", partial(whitened, centre=0), "not from zero"),
    ("many-sided-leace", lambda x, z, o: whitened(x, z, o) - x.mean(0), "not added back"),
    ("many-sided-leace", lambda x, z, o: whitened(x, z, o, o.mean(0)), "was fitted"),
    ("many-sided-leace", partial(whitened, whiten=False), "covariance is missing"),
    ("many-sided-leace", partial(whitened, turn=np.transpose), "transposed"),
    ("many-sided-leace", lambda x, z, o: whitened(x, z.clip(max=1), o), UNNAMED),
    ("patch-along", lambda v, s, d: v + np.outer((s - v) @ d, d), "not of length 1"),
    ("patch-along", lambda v, s, d: v + np.outer((s - v) @ unit(d), d), "squared length"),
    ("patch-along", lambda v, s, d: along(s, v, d), "swapped"),
    ("patch-along", lambda v, s, d: along(v, s, d) - v, "only the change"),
    ("patch-along", lambda v, s, d: v + np.outer(s @ unit(d), unit(d)), "own component"),
    ("strongest-direction", lambda v, s, w: unit(w), "output reads"),
    ("strongest-direction", lambda v, s, w: unit((s - v).mean(0)), "texts differ"),
    ("strongest-direction", lambda v, s, w: unit((s - v).mean(0) + w), "longer vector"),
    ("strongest-direction", lambda v, s, w: unit(unit((v - s).mean(0)) + unit(w)), "lowers"),
    ("strongest-direction", lambda v, s, w: unit((s - v).mean(0)) + unit(w), "have length 1"),
    ("strongest-direction", lambda v, s, w: unit(s - v), "shape"),
    ("detector-f1", partial(f1, combine=lambda p, r: p), "is precision"),
    ("detector-f1", partial(f1, combine=lambda p, r: r), "is recall"),
    ("detector-f1", partial(f1, combine=lambda p, r: 2 * p * r / (p + r)), "0 / 0"),
    ("detector-f1", lambda z, c, t: f1(z, c, t - 1e-9), "equals the threshold"),
    ("detector-f1", lambda z, c, t: f1(z, c, 0), "not used"),
    ("carried-share", supplied, "amounts"),
    ("carried-share", lambda *given: abs(each := supplied(*given)) / abs(each).sum(), "signs"),
    ("carried-share", lambda z, d, p: d @ p / (d @ p).sum(), "how much"),
    ("carried-share", lambda z, d, p: z.sum(0) / z.sum(), "reads from it"),
    ("summed-influence", lambda *given: -fall(*given), "the rise"),
    ("summed-influence", partial(fall, ridge=0), "penalty is missing"),
    ("summed-influence", partial(fall, ridge=2), "not doubled"),
    ("summed-influence", newton, "all the rows"),
    ("newton-fall", fall, "still in the Hessian"),
    ("newton-fall", partial(fall, firm=lambda is_removed: is_removed), "that remain"),
    ("newton-fall", partial(newton, ridge=0), "penalty is missing"),
]


@pytest.mark.parametrize(("exercise", "answer"), RIGHT, ids=[name for name, _ in RIGHT])
def test_a_right_answer_in_another_form_passes(exercise, answer, capsys):
    check(exercise, answer)
    assert capsys.readouterr().out == f"Correct: {exercise}.\n"


@pytest.mark.parametrize(("exercise", "answer", "advice"), WRONG)
def test_a_wrong_answer_gets_its_own_advice_or_none(exercise, answer, advice):
    with pytest.raises(CheckError, match=advice):
        check(exercise, answer)
