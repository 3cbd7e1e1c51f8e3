"""The graphs that are labelled: all pixels, whole regions, or the pixels of a narrow band."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from texseg.arrays import Array, Floats, Ints, Labels
from texseg.labelling import edges
from texseg.labelling.edges import Indices
from texseg.uniformity import is_uniform

DIAGONAL = 0.5**0.5
"""The share of the weight on diagonal pairs that makes a border cost about the same in every direction."""
_CONTRAST_SAMPLE_SIDE = 256


class Arcs(NamedTuple):
    """Each edge in both directions. Those that leave node p are `first[p]` up to `first[p + 1]`."""

    first: Indices
    head: Indices
    reverse: Indices
    weight: Floats


@dataclass(frozen=True)
class Graph:
    """Undirected edges between distinct nodes, which are numbered from 0."""

    ends: Ints
    """Shape (edges, 2)."""
    weights: Floats
    """What each edge costs if its ends have different labels: finite, and not negative."""
    _arcs: dict[int, Arcs] = field(default_factory=dict, init=False, repr=False, compare=False)

    def arcs(self, nodes: int) -> Arcs:
        """The edges sorted by node. They are kept, so leave the graph's arrays unchanged from then on."""
        if nodes not in self._arcs:
            ends = for_kernel(self.ends, np.int32).reshape(-1, 2).view(np.uint32)
            if len(ends) != len(self.weights) or (ends.size and ends.max() >= nodes):
                raise ValueError(f"each edge needs a weight, and two ends among the {nodes} nodes")
            self._arcs[nodes] = Arcs(*edges.sort_by_node(ends, for_kernel(self.weights, np.float32), nodes))
        return self._arcs[nodes]

    def with_contrast(self, values: Array, beta: float) -> "Graph":
        """Weaken each edge by exp(-beta d²), where d is the distance between the `values` of its ends."""
        table = for_kernel(values, np.float32).reshape(len(values), -1 if len(values) else 1)
        squares = edges.squared_steps(table, for_kernel(self.ends, np.int32))
        return Graph(self.ends, self.weights * np.exp(np.float32(-beta) * squares))


def grid_graph(
    shape: tuple[int, ...],
    weight: float = 1.0,
    diagonal: float = DIAGONAL,
    *,
    guide: Array | None = None,
    beta: float | None = None,
) -> Graph:
    """Join each pixel, numbered row by row, to its neighbours.

    Parameters
    ----------
    weight, diagonal
        Axial pairs cost `weight`, and diagonal ones `diagonal` times as much. With 0 a pixel has four neighbours.
    guide, beta
        An image of any type, (rows, columns) or (rows, columns, channels), across whose edges a border is cheaper:
        see `Graph.with_contrast`. By default `beta` is `contrast_scale(guide)`.
    """
    graph = Graph(*edges.grid_edges(shape[0], shape[1], _step_weights(weight, diagonal)))
    return _guided(graph, guide, beta, np.s_[:])


def region_graph(
    labels: Labels,
    weight: float = 1.0,
    diagonal: float = DIAGONAL,
    *,
    guide: Array | None = None,
    beta: float | None = None,
) -> Graph:
    """Join the regions, numbered from 0 in `labels`, that touch. An edge weighs as much as all its pairs of pixels."""
    regions = for_kernel(labels, np.int32)
    pairs = _guided(Graph(*edges.border_edges(regions, _step_weights(weight, diagonal))), guide, beta, np.s_[:])
    return merged_graph(pairs, regions.ravel())


def merged_graph(graph: Graph, groups: Labels) -> Graph:
    """The graph in which node p has become part of node `groups[p]`."""
    ends, weights = for_kernel(graph.ends, np.int32), for_kernel(graph.weights, np.float32)
    return Graph(*edges.sum_parallel_edges(ends, weights, for_kernel(groups, np.int32), int(groups.max()) + 1))


def band_graph(
    labels: Labels,
    pixels: Labels,
    costs: Floats,
    weight: float = 1.0,
    diagonal: float = DIAGONAL,
    *,
    guide: Array | None = None,
    beta: float | None = None,
) -> tuple[Graph, Floats]:
    """The graph and costs for relabelling only `pixels`, in time and memory that follow their number.

    `pixels` holds rising flat indices, as from `near_borders` or `np.flatnonzero`, and `costs` has a row for each.
    Every other pixel keeps its label, from 0, in the image `labels`; the new costs include the borders with those.
    """
    free = for_kernel(pixels, np.int32)
    ends, weights, rim_nodes, rim_pixels, rim_weights = edges.band_edges(
        free, labels.shape[0], labels.shape[1], _step_weights(weight, diagonal)
    )
    graph = Graph(ends, weights)
    if guide is not None:
        beta = contrast_scale(guide) if beta is None else beta
        graph = _guided(graph, guide, beta, free)
        rim = np.stack([free[rim_nodes], rim_pixels], axis=1)
        apart = Graph(np.arange(rim.size, dtype=np.int32).reshape(-1, 2), rim_weights)
        rim_weights = _guided(apart, guide, beta, rim.ravel()).weights
    folded = np.array(costs, np.float32, order="C")
    edges.charge_for_differing(folded, rim_nodes, labels.ravel()[rim_pixels].astype(np.int32), rim_weights)
    return graph, folded


def near_borders(labels: Labels, radius: int) -> Ints:
    """The flat indices of the pixels that have another label within `radius` rows and columns."""
    return np.flatnonzero(~is_uniform(labels, radius)).astype(np.int32)


def contrast_scale(guide: Array) -> float:
    """1 / (2 mean d²) over a sample of neighbouring pixels (Boykov and Jolly, 2001); 0 for a flat image."""
    down, across = (-(-length // _CONTRAST_SAMPLE_SIDE) for length in guide.shape[:2])
    pairs = (guide[1::down, ::across], guide[:-1:down, ::across]), (guide[::down, 1::across], guide[::down, :-1:across])
    total = sum(float(np.square(one.astype(np.float32) - other).sum(dtype=np.float64)) for one, other in pairs)
    count = sum(one.shape[0] * one.shape[1] for one, _ in pairs)
    return count / (2 * total) if total else 0.0


def for_kernel(array: Array, dtype: DTypeLike) -> Array:
    """The array in the one form for which kernels are compiled; a copy only if need be."""
    return np.require(array, dtype, ("C", "W"))


def _step_weights(weight: float, diagonal: float) -> Floats:
    return np.array([weight, weight, weight * diagonal, weight * diagonal][: 4 if diagonal else 2], np.float32)


def _guided(graph: Graph, guide: Array | None, beta: float | None, pixels: Ints | slice) -> Graph:
    if guide is None:
        return graph
    values = guide.reshape(guide.shape[0] * guide.shape[1], -1)
    values = values[pixels] if isinstance(pixels, slice) else values.take(pixels, axis=0)
    return graph.with_contrast(values, contrast_scale(guide) if beta is None else beta)
