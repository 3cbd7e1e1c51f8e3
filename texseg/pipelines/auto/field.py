"""The blocks of one or more images as a Markov random field, in which each class is a Student t distribution."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from texseg.arrays import Array, Bools, Floats, Ints
from texseg.clustering.students import Moments, Students
from texseg.features.cells import smooth
from texseg.labelling import potts
from texseg.labelling.graphs import Graph, grid_graph
from texseg.pipelines.auto.grids import Grid

# Costs are negative log densities of one block.
SMOOTHNESS = 4.0
MOST_COST = 12.0
"""Above a block's best, so that a blemish weighs no more than any other block."""
FREEDOM = 20.0

_RIDGE = 0.03**2  # added to each variance, so that a texture without noise does not make much of nothing
_LEAST_SMOOTHNESS = 0.3  # the share of it that is left on the sharpest edge
_PRIOR_BLOCKS = 200  # a class with fewer has mostly the covariance of all classes


class Field:
    """The valid places of `grids`, in order. A labelling has a number from 0 for each, and skips none."""

    def __init__(self, grids: Sequence[Grid], smoothness: float) -> None:
        self._grids = grids
        self.points = np.concatenate([grid.features[grid.valid] for grid in grids])
        self.origin = self.points.mean(axis=0, dtype=np.float64).astype(np.float32)
        self.points -= self.origin
        self._neighbours = _neighbours([grid.valid for grid in grids])
        self.graph = _following_edges(self._neighbours, self.points, smoothness)

    @cached_property
    def blurred(self) -> Floats:
        """The points, averaged with their neighbours."""
        blurred = np.concatenate([smooth(grid.features, 1)[grid.valid] for grid in self._grids])
        return np.asarray(blurred - self.origin)

    @cached_property
    def places(self) -> Floats:
        """Each point's row and column, in sides of a square as large as the field."""
        places = np.concatenate([np.argwhere(grid.valid) for grid in self._grids])
        return np.asarray(places / np.sqrt(len(places)), np.float32)

    @cached_property
    def sides(self) -> Array:
        """The pairs of points that share a side, of shape (2, pairs)."""
        return np.ascontiguousarray(self.graph.ends[self._neighbours.weights == 1].T, np.intp)

    def moments(self, labels: Ints) -> Moments:
        return Moments.of(self.points, labels, int(labels.max()) + 1)

    def textures(self, labels: Ints, *, tied: bool = False) -> Students:
        """Each class's distribution. If `tied` they share one covariance, which is quicker when they are many."""
        moments = self.moments(labels)
        return Students.of(moments.means, moments.pooled(_RIDGE)[None] if tied else covariances_of(moments), FREEDOM)

    def relabel(self, labels: Ints, *, tied: bool = False) -> Ints:
        """Fit each class to its blocks, and let the classes compete for them. Some may vanish."""
        costs = capped(self.textures(labels, tied=tied).costs(self.points))
        return renumbered(potts.expand(self.graph, costs, labels, cycles=1))

    def energy(self, labels: Ints) -> float:
        """The cost of the borders, and half that of the blocks, each of which repeats much of its neighbours."""
        return potts.energy(self.graph, self.textures(labels).costs(self.points) * np.float32(0.5), labels)


def covariances_of(moments: Moments, prior: float = _PRIOR_BLOCKS) -> Array:
    return moments.covariances(moments.pooled(0), prior) + _RIDGE * np.eye(moments.means.shape[1])


def capped(costs: Floats, most: float = MOST_COST) -> Floats:
    """Change `costs`, of shape (places, classes), in place to run from 0 up to `most` in each place."""
    costs -= costs.min(axis=1, keepdims=True)
    return np.fmin(costs, np.float32(most), out=costs)


def renumbered(labels: Array) -> Ints:
    return (np.cumsum(np.bincount(labels) > 0, dtype=np.int32) - 1)[labels]


def _neighbours(masks: Sequence[Bools]) -> Graph:
    ends, weights, start = [], [], 0
    for valid in masks:
        graph = grid_graph(valid.shape)
        if not valid.all():
            kept = valid.ravel()[graph.ends].all(axis=1)
            graph = Graph((np.cumsum(valid, dtype=np.int32) - 1)[graph.ends[kept]], graph.weights[kept])
        ends.append(graph.ends + np.int32(start))
        weights.append(graph.weights)
        start += int(np.count_nonzero(valid))
    return Graph(np.concatenate(ends), np.concatenate(weights))


def _following_edges(graph: Graph, points: Floats, smoothness: float) -> Graph:
    """Make a border cheap where the features step, and as dear as `smoothness` at a usual step."""
    sample = graph.ends[::7]
    usual = float(np.square(points[sample[:, 0]] - points[sample[:, 1]]).sum()) / max(len(sample), 1) + _RIDGE
    alike = graph.with_contrast(points, math.log(2) / usual).weights
    shares = _LEAST_SMOOTHNESS * graph.weights + 2 * (1 - _LEAST_SMOOTHNESS) * alike
    return Graph(graph.ends, np.asarray(smoothness * shares, np.float32))
