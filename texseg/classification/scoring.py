"""How well each class of a library fits a descriptor: by kernel regression, or by the nearest exemplar."""

import numpy as np
from scipy.linalg import solve

from texseg.arrays import Arrays, Floats
from texseg.classification.descriptors import COLOUR_LENGTH
from texseg.classification.exemplars import Exemplars

_KERNEL_WIDTH = 18  # a squared distance: about that between two unrelated textures
_RIDGE = 2e-3
_CLEAR_SCORE = 0.6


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
    return {"weights": np.array(weights, np.float32), "kernel_width": np.array([_KERNEL_WIDTH], np.float32)}


def regression_scores(arrays: Arrays, descriptor: Floats, noise: float, *, coloured: bool) -> tuple[Floats, bool]:
    """Each class's score, about 1 for the right one and 0 for the others, and whether any exemplar is near.

    `noise` is the part of every squared distance that comes from the texture being seen through a small window.
    """
    known, columns = Exemplars.stored_in(arrays), np.s_[:] if coloured else np.s_[:-COLOUR_LENGTH]
    gaps = known.descriptors[:, columns] - descriptor[columns]
    distances = np.einsum("ij,ij->i", gaps, gaps)
    distances -= min(noise, distances.min())
    scores = np.exp(-distances / arrays["kernel_width"]) @ arrays["weights"][int(coloured)]
    # At the edge of an exemplar's reach, a texture must also stand out as one class.
    reaches = known.reaches if scores.max() >= _CLEAR_SCORE else known.reaches / 2
    return scores, bool((distances <= reaches).any())


def neighbour_scores(arrays: Arrays, descriptor: Floats, classes: int) -> tuple[Floats, bool]:
    """1 / (1 + d) for each class's nearest exemplar, with d in the library's deviations; and whether any is near."""
    known = Exemplars.stored_in(arrays)
    gaps, deviations = known.descriptors - descriptor, known.descriptors.std(axis=0)
    varies = deviations > 1e-5
    distances = np.linalg.norm(gaps[:, varies] / deviations[varies] if varies.any() else gaps, axis=1)
    scores = np.zeros(classes, np.float32)
    np.maximum.at(scores, known.owners, 1 / (1 + distances))
    return scores, bool((np.square(gaps).sum(axis=1) <= known.reaches).any())
