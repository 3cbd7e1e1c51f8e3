"""Look again for classes that have a sample but were not found, since a sample may differ much from its region.

Two regions that plainly differ from each other are unlikely to be one class, even if both resemble its sample most.
"""

import numpy as np
from scipy import linalg
from scipy.optimize import linear_sum_assignment

from texseg.arrays import Array, Bytes, Doubles
from texseg.pipelines.auto.pipeline import Auto
from texseg.pipelines.auto.spec import AutoSpec
from texseg.pipelines.base import Guidance
from texseg.pipelines.learned.discriminant import Page, Textures, interior
from texseg.pipelines.learned.words import CELL
from texseg.scene import Scene

# As shares of the area that each class would have if all were equal.
_MISSING = 0.25
_SMALLEST_PART = 0.1
_SAMPLE_WEIGHT = 0.03

_MOST_PARTS = 64
_FEWEST_CELLS = 30


def renamed(scene: Scene, page: Page, cells: Bytes, samples: Textures, seed: int) -> Bytes:
    """`cells`, from 0, with regions that `auto` tells apart given to missing classes where that fits better."""
    classes = len(samples.means)
    share = cells.size / classes
    missing = np.bincount(cells.ravel(), minlength=classes) < _MISSING * share
    if not missing.any():
        return cells
    auto = Auto(AutoSpec(seed=seed))
    regions = auto.label(scene, auto.prepare(scene), Guidance()).labels[::CELL, ::CELL]
    pairs = regions.astype(np.uint16) * np.uint16(classes) + cells
    inside = interior(pairs, scene)
    sizes = np.bincount(pairs[inside], minlength=int(pairs.max()) + 1)
    kept = np.argsort(-sizes, kind="stable")[:_MOST_PARTS]
    kept = kept[sizes[kept] >= max(_SMALLEST_PART * share, _FEWEST_CELLS)]
    if len(kept) < 2:
        return cells

    numbers = np.zeros(len(sizes), np.uint8)
    numbers[kept] = 1 + np.arange(len(kept))
    parts = Textures.of([(page, numbers[pairs] * inside)], len(kept))
    whitening = np.linalg.cholesky((parts.covariance() + samples.covariance()) / 2)
    points, centres = (linalg.solve_triangular(whitening, each.means.T, lower=True).T for each in (parts, samples))
    names = np.arange(len(sizes)) % classes
    names[kept] = best_names(points, sizes[kept] / sizes[kept].sum(), centres, names[kept])
    return np.asarray(names.astype(np.uint8)[pairs])


def best_names(parts: Doubles, shares: Doubles, samples: Doubles, names: Array) -> Array:
    """Improve `names`, the class of each part, by bringing one more class into use for as long as that helps.

    `parts` and `samples` hold whitened mean features, and `shares` how much of the image each part covers.
    The cost is the scatter of the parts within each class, plus the distance of each class in use from its sample.
    """
    count, classes = len(parts), len(samples)
    points = np.vstack([parts, samples]) - samples.mean(axis=0)
    products, trust = points @ points.T, _SAMPLE_WEIGHT / classes

    def judged(groups: Array) -> tuple[float, Array]:
        members = (groups == np.arange(classes)[:, None]) * shares
        sizes = members.sum(axis=1)
        members /= np.maximum(sizes, 1e-9)[:, None]
        along = members @ products[:count]
        squares = np.einsum("kp,kp->k", along[:, :count], members)
        distances = squares[:, None] - 2 * along[:, count:] + np.diag(products)[count:]
        costs = (trust * sizes / (trust + sizes))[:, None] * distances
        order = linear_sum_assignment(costs)[1]
        return float(costs[np.arange(classes), order].sum() - sizes @ squares), order[groups]

    cost, names = judged(names)
    while len(unused := np.setdiff1d(np.arange(classes), names)):
        moves = (np.where(np.arange(count) == part, unused[0], names) for part in range(count))
        lowest, moved = min(map(judged, moves), key=lambda outcome: outcome[0])
        if lowest > cost - 1e-6:
            break
        cost, names = lowest, moved
    return names
