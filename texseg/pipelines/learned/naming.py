"""Name regions by comparing them with each other, since a sample may differ from its region as much as a look-alike.

Two regions that plainly differ are unlikely to be one class, and two that are alike are unlikely to be two.
"""

from itertools import product

import cv2
import numpy as np
from scipy import linalg

from texseg.arrays import Array, Bytes, Doubles, Ints
from texseg.pipelines.auto.pipeline import Auto
from texseg.pipelines.auto.spec import AutoSpec
from texseg.pipelines.base import Guidance
from texseg.pipelines.learned.discriminant import Page, Textures, interior
from texseg.pipelines.learned.words import CELL
from texseg.scene import Scene

# As shares of the area that each class would have if all were equal.
_MISSING = 0.25
_SMALLEST_PART = 0.1
_TRUST_TO_FIND, _TRUST_TO_JOIN = 0.03, 1.0
"""What a sample weighs: little when its class is missing, for then it has misled already."""

_MOST_PARTS = 32
_FEWEST_CELLS = 30


def renamed(scene: Scene, page: Page, cells: Bytes, samples: Textures) -> Bytes:
    """`cells`, from 0, with missing classes sought among `auto`'s regions, and stray pieces joined to their like."""
    classes = len(samples.means)
    missing = np.flatnonzero(np.bincount(cells.ravel(), minlength=classes) < _MISSING * cells.size / classes)
    if len(missing):
        auto = Auto(AutoSpec())
        regions = auto.label(scene, auto.prepare(scene), Guidance()).labels[::CELL, ::CELL]
        parts = regions.astype(np.int32) * classes + cells
        cells = _regrouped(scene, page, cells, samples, parts, missing, _TRUST_TO_FIND)
    return _regrouped(scene, page, cells, samples, pieces(cells), np.unique(cells), _TRUST_TO_JOIN)


def pieces(cells: Bytes) -> Ints:
    """Number the connected regions of each label, from 1."""
    numbers = np.zeros(cells.shape, np.int32)
    for own in (cells == label for label in np.unique(cells)):
        numbers[own] = numbers.max() + cv2.connectedComponents(own.view(np.uint8))[1][own]
    return numbers


def _regrouped(
    scene: Scene, page: Page, cells: Bytes, samples: Textures, parts: Ints, offered: Array, trust: float
) -> Bytes:
    """Let each of the larger `parts`, which subdivide `cells`, take one of the `offered` names."""
    inside = interior(parts, scene)
    sizes = np.bincount(parts[inside], minlength=parts.max() + 1)
    large = np.argsort(-sizes, kind="stable")[:_MOST_PARTS]
    large = large[sizes[large] >= max(_SMALLEST_PART * cells.size / len(samples.means), _FEWEST_CELLS)]
    names, numbers = np.zeros((2, len(sizes)), np.uint8)
    names[parts], numbers[large] = cells, 1 + np.arange(len(large))
    if len(np.unique(names[large])) == len(large):
        return cells
    found = Textures.of([(page, numbers[parts] * inside)], len(large))
    whitening = np.linalg.cholesky((found.covariance() + samples.covariance()) / 2)
    points, centres = (linalg.solve_triangular(whitening, each.means.T, lower=True).T for each in (found, samples))
    names[large] = best_names(points, sizes[large] / sizes[large].sum(), centres, names[large], offered, trust)
    return np.asarray(names[parts], np.uint8)


def best_names(parts: Doubles, shares: Doubles, samples: Doubles, names: Array, offered: Array, trust: float) -> Array:
    """Improve `names`, the class of each part, by giving one part an `offered` name for as long as that helps.

    `parts` and `samples` hold whitened mean features, and `shares` how much of the image each part covers.
    The cost is the scatter within each class of its parts and its sample, which weighs `trust` even shares.
    """
    points = np.vstack([parts, samples]) - samples.mean(axis=0)
    products, classes = points @ points.T, np.arange(len(samples))
    weights = np.r_[shares, np.full(len(samples), trust / len(samples))]

    def cost(trial: Array) -> float:
        members = (np.r_[trial, classes] == classes[:, None]) * weights
        return -float(np.sum((members @ products * members).sum(axis=1) / members.sum(axis=1)))

    while True:
        # The only part of a class stays: to merge two classes is not for this step to decide.
        movable = np.flatnonzero(np.bincount(names)[names] > 1)
        moves = (np.where(np.arange(len(names)) == part, name, names) for part, name in product(movable, offered))
        best = min(moves, key=cost, default=names)
        if cost(best) > cost(names) - 1e-6:
            return names
        names = best
