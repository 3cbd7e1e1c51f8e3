"""Find texture regions: split the cells into too many classes, then merge those that are alike."""

import numpy as np

from texseg.arrays import Bools, Floats, Ints
from texseg.clustering.kmeans import kmeans, nearest, sample_of
from texseg.clustering.students import Moments
from texseg.labelling.graphs import merged_graph
from texseg.pipelines.auto.field import PRIOR_CELLS, RIDGE, SMOOTHNESS, Cells, Field, renumbered

_SEEDS = 24
_SEED_SIGMA = 2.5
_RELABEL_AFTER = 0.72


def find_regions(
    features: Floats,
    rng: np.random.Generator,
    *,
    valid: Bools | None = None,
    count: int | None = None,
    detail: float = 0,
) -> Ints:
    """Group the cells of one image by texture.

    Parameters
    ----------
    features : array of shape (rows, columns, features)
        As from `gabor_features`. Time grows with the number of cells: take every n-th of more than about 256×256.
    valid : array of shape (rows, columns)
        The cells that count.
    count : int
        The most classes to return. By default it is estimated.
    detail : float
        Above 0 for more classes than the image plainly has, and below 0 for fewer.

    Returns
    -------
    labels : int32 array of shape (rows, columns)
        From 0, the largest class, to the smallest; -1 where a cell is not valid. A class may lie in several places.
    """
    field = Field([Cells(features, np.ones(features.shape[:2], np.bool_) if valid is None else valid)])
    return field.on_grids(find_classes(field, rng, count, detail))[0]


def find_classes(field: Field, rng: np.random.Generator, count: int | None, detail: float) -> Ints:
    blurred = field.smoothed(_SEED_SIGMA)
    seeds = kmeans(sample_of(blurred, 4096, rng), max(_SEEDS, 2 * (count or 0) + 4), rng, restarts=1, iterations=10)
    labels = field.relabel_blocks(renumbered(nearest(blurred, seeds.centres)))
    due = (labels.max() + 1) * _RELABEL_AFTER
    while labels.max() + 1 > (count or 1):
        moments = field.moments(labels)
        sizes, pooled = moments.sizes, moments.pooled(RIDGE)
        i, j = np.triu_indices(len(sizes), 1)
        own, both = (
            np.linalg.slogdet(m.covariances(pooled, PRIOR_CELLS))[1] * m.sizes / 2
            for m in (moments, Moments(moments.sums[i] + moments.sums[j]))
        )
        touching, borders = merged_graph(field.graph, labels), np.zeros((len(sizes), len(sizes)))
        borders[tuple(touching.ends.T)] = touching.weights / (2 * SMOOTHNESS)
        m = sizes[i] * sizes[j] / (sizes[i] + sizes[j])
        cost = (both - own[i] - own[j]) / (1 + borders[i, j] / np.sqrt(m))
        best = np.argmin(cost / m ** (0.1 if count else 0.5))
        if not count and cost[best] / np.sqrt(m[best]) > 25 * 2**-detail:
            break
        labels = renumbered(np.where(labels == j[best], i[best], labels))
        if labels.max() + 1 <= due:
            labels = field.relabel_blocks(labels)
            due = (labels.max() + 1) * _RELABEL_AFTER
    labels = field.relabel(labels)
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable")).astype(np.int32)[labels]
