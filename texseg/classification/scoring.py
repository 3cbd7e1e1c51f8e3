"""How well each class of a library fits a descriptor: by kernel regression, or by the nearest exemplar."""

import numpy as np
from scipy.linalg import solve

from texseg.arrays import Arrays, Floats
from texseg.classification.descriptors import COLOUR_LENGTH
from texseg.classification.exemplars import Exemplars

_KERNEL_WIDTH = 18  # a squared distance: about that between two unrelated textures
_RIDGE = 2e-3
_REMOTENESS_WEIGHT = 0.25
# The more views a class has, the better its own textures score, and the more strangers lie near one of them.
_VIEWS, _TOLERANCES = (7, 30, 120), (0.68, 0.6, 0.46)
_DISTANCE_RATIO = 0.75  # of the nearest class to the next


def fit_regression(known: Exemplars, classes: int, *, coloured: bool) -> Arrays:
    """Kernel ridge regression onto each class's indicator: without colour and then, if there is any, with it."""
    targets, weights = known.owners[:, None] == np.arange(classes), []
    for columns in (np.s_[:-COLOUR_LENGTH], np.s_[:])[: 1 + coloured]:
        vectors = known.descriptors[:, columns].astype(np.float64) * np.sqrt(2 / _KERNEL_WIDTH)
        similarities = vectors @ vectors.T
        halves = similarities.diagonal() / 2
        similarities -= halves
        similarities -= halves[:, None]
        np.exp(similarities, out=similarities)
        similarities[np.diag_indices(len(vectors))] += _RIDGE
        weights.append(solve(similarities.T, targets.astype(np.float64), assume_a="pos", overwrite_a=True))
    tolerances = np.interp(np.log(targets.sum(axis=0)), np.log(_VIEWS), _TOLERANCES)
    fitted = {"weights": weights, "kernel_width": [_KERNEL_WIDTH], "tolerances": tolerances}
    return {name: np.array(values, np.float32) for name, values in fitted.items()}


def regression_scores(arrays: Arrays, descriptor: Floats, noise: float, *, coloured: bool) -> tuple[Floats, bool]:
    """Each class's score, about 1 for the right one and 0 for the others, and whether the best is recognised.

    `noise` is the part of every squared distance that comes from the texture being seen through a small window.
    """
    known, columns = Exemplars.stored_in(arrays), np.s_[:] if coloured else np.s_[:-COLOUR_LENGTH]
    gaps = known.descriptors[:, columns] - descriptor[columns]
    distances = np.einsum("ij,ij->i", gaps, gaps)
    distances -= min(noise, distances.min())
    scores = np.exp(-distances / arrays["kernel_width"]) @ arrays["weights"][int(coloured)]
    # A stranger may lie near an exemplar, but seldom scores both 1 for a single class and 0 for all the others.
    best, remoteness = scores.argmax(), (distances / known.reaches).min()
    doubt = np.linalg.norm(scores - (np.arange(len(scores)) == best)) + _REMOTENESS_WEIGHT * remoteness
    return scores, bool(remoteness <= 1 and doubt <= arrays["tolerances"][best])


def fit_neighbours(classes: int) -> Arrays:
    return {"tolerances": np.full(classes, _DISTANCE_RATIO, np.float32)}


def neighbour_scores(arrays: Arrays, descriptor: Floats, classes: int) -> tuple[Floats, bool]:
    """1 / (1 + d) for each class's nearest exemplar, with d in the library's deviations.

    The best is recognised if an exemplar is near, and the next class is clearly further.
    """
    known = Exemplars.stored_in(arrays)
    gaps, deviations = known.descriptors - descriptor, known.descriptors.std(axis=0)
    varies = deviations > 1e-5
    distances = np.linalg.norm(gaps[:, varies] / deviations[varies] if varies.any() else gaps, axis=1)
    nearest = np.full(classes + 1, np.inf, np.float32)  # one more, so that a lone class has a runner-up
    np.minimum.at(nearest, known.owners, distances)
    best, runner_up = np.argsort(nearest)[:2]
    stands_out = nearest[best] / arrays["tolerances"][best] < nearest[runner_up]
    scores = np.reciprocal(1 + nearest[:-1], dtype=np.float32)
    return scores, bool(stands_out and (np.square(gaps).sum(axis=1) <= known.reaches).any())
