"""The cells of one or more images as a Markov random field, in which each class is a Student t distribution."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from texseg.arrays import Array, Bools, Floats, Ints
from texseg.clustering.students import Moments, Students
from texseg.features.cells import smooth
from texseg.labelling.graphs import Graph, grid_graph, merged_graph
from texseg.labelling.potts import expand

# Costs are negative log densities of one cell.
SMOOTHNESS = 8.0
MOST_COST = 12.0
"""Above a cell's best. A blemish then weighs no more than any other cell."""
FREEDOM = 20.0
PRIOR_CELLS = 300
"""A class with fewer cells than this has mostly the covariance of all classes."""
RIDGE = 1e-3
_LEAST_DEVIATION = 0.05  # a feature that varies less says nothing


@dataclass(frozen=True)
class Cells:
    """One image's features, of shape (rows, columns, features), and which cells count."""

    features: Floats
    valid: Bools


class Field:
    """The valid cells of `grids`, in order. A labelling has a number from 0 for each, and skips none."""

    def __init__(self, grids: Sequence[Cells], smoothness: float = SMOOTHNESS) -> None:
        self.grids = grids
        raw = np.concatenate([grid.features[grid.valid] for grid in grids])
        self.origin = raw.mean(axis=0, dtype=np.float64).astype(np.float32)
        raw -= self.origin
        self.scale = np.maximum(np.sqrt(np.einsum("ij,ij->j", raw, raw) / len(raw)), np.float32(_LEAST_DEVIATION))
        self.points = raw / self.scale
        self.graph = _joined([_cell_graph(grid.valid, smoothness) for grid in grids], grids)

        # The search moves blocks of 2×2 cells, which is several times faster and finds the same regions.
        self._blocks = _blocks(grids)
        self._block_graph = merged_graph(self.graph, self._blocks)
        self._pooling = sparse.csr_array((np.ones(len(raw), np.float32), (self._blocks, np.arange(len(raw)))))
        self._corners = self._pooling.indices[self._pooling.indptr[:-1]]

    def smoothed(self, sigma: float) -> Floats:
        """The points under a Gaussian of `sigma` cells."""
        blurred = np.concatenate([smooth(grid.features, sigma)[grid.valid] for grid in self.grids])
        return (blurred - self.origin) / self.scale

    def moments(self, labels: Ints) -> Moments:
        return Moments.of(self.points, labels, int(labels.max()) + 1)

    def textures(self, labels: Ints) -> Students:
        moments = self.moments(labels)
        return Students.of(moments.means, moments.covariances(moments.pooled(RIDGE), PRIOR_CELLS), FREEDOM)

    def relabel(self, labels: Ints) -> Ints:
        """Fit each class to its cells, and let the classes compete for them. Some may vanish."""
        costs = capped(self.textures(labels).costs(self.points))
        return renumbered(expand(self.graph, costs, labels, cycles=1))

    def relabel_blocks(self, labels: Ints) -> Ints:
        """As `relabel`, but roughly."""
        costs = self._pooling @ capped(self.textures(labels).costs(self.points))
        return renumbered(expand(self._block_graph, costs, labels[self._corners], cycles=1))[self._blocks]

    def on_grids(self, labels: Ints) -> list[Ints]:
        """A map of each grid's labels, with -1 where a cell is not valid."""
        maps, start = [np.full(grid.valid.shape, -1, np.int32) for grid in self.grids], 0
        for grid, filled in zip(self.grids, maps, strict=True):
            stop = start + np.count_nonzero(grid.valid)
            filled[grid.valid], start = labels[start:stop], stop
        return maps


def capped(costs: Floats, most: float = MOST_COST) -> Floats:
    """Change `costs`, of shape (cells, classes), in place to run from 0 up to `most` in each cell."""
    costs -= costs.min(axis=1, keepdims=True)
    return np.minimum(costs, np.float32(most), out=costs)


def renumbered(labels: Array) -> Ints:
    return (np.cumsum(np.bincount(labels) > 0, dtype=np.int32) - 1)[labels]


def _cell_graph(valid: Bools, smoothness: float) -> Graph:
    graph = grid_graph(valid.shape, smoothness)
    if valid.all():
        return graph
    kept = valid.ravel()[graph.ends].all(axis=1)
    return Graph((np.cumsum(valid, dtype=np.int32) - 1)[graph.ends[kept]], graph.weights[kept])


def _joined(graphs: Sequence[Graph], grids: Sequence[Cells]) -> Graph:
    starts = np.cumsum([0, *(np.count_nonzero(grid.valid) for grid in grids[:-1])], dtype=np.int32)
    ends = [graph.ends + start for graph, start in zip(graphs, starts, strict=True)]
    return Graph(np.concatenate(ends), np.concatenate([graph.weights for graph in graphs]))


def _blocks(grids: Sequence[Cells]) -> Ints:
    blocks, start = [], 0
    for grid in grids:
        rows, columns = np.nonzero(grid.valid)
        blocks.append(start + rows // 2 * grid.valid.shape[1] + columns // 2)
        start += grid.valid.size
    return renumbered(np.concatenate(blocks))
