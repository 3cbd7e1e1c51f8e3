"""The graphs that are labelled: all pixels, whole regions, or the pixels of a narrow band."""

from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from texseg.arrays import Array, Floats, Ints, Labels
from texseg.kernels import kernel

Indices = NDArray[np.uint32]  # unsigned, so that kernels need not look for negative indices

DIAGONAL = 0.5**0.5
"""The share of the weight on diagonal pairs that makes a border cost about the same in every direction."""
_CONTRAST_SAMPLE_SIDE = 256
_FORWARD = ((0, 1), (1, 0), (1, -1), (1, 1))  # each pair of neighbours once; the axial ones first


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
            ends = np.require(self.ends, np.int32, "CW").reshape(-1, 2).view(np.uint32)
            if len(ends) != len(self.weights) or (ends.size and ends.max() >= nodes):
                raise ValueError(f"each edge needs a weight, and two ends among the {nodes} nodes")
            self._arcs[nodes] = Arcs(*_sort_by_node(ends, np.require(self.weights, np.float32, "CW"), nodes))
        return self._arcs[nodes]

    def with_contrast(self, values: Array, beta: float) -> "Graph":
        """Weaken each edge by exp(-beta d²), where d is the distance between the `values` of its ends."""
        table = np.require(values, np.float32, "CW").reshape(len(values), -1 if len(values) else 1)
        return Graph(self.ends, self.weights * np.exp(np.float32(-beta) * _squared_steps(table, self.ends)))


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
    graph = Graph(*_grid_edges(shape[0], shape[1], _step_weights(weight, diagonal)))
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
    regions = np.require(labels, np.int32, "CW")
    pairs = _guided(Graph(*_border_edges(regions, _step_weights(weight, diagonal))), guide, beta, np.s_[:])
    return merged_graph(pairs, regions.ravel())


def merged_graph(graph: Graph, groups: Labels) -> Graph:
    """The graph in which node p has become part of node `groups[p]`."""
    ends, weights = np.require(graph.ends, np.int32, "CW"), np.require(graph.weights, np.float32, "CW")
    return Graph(*_sum_parallel_edges(ends, weights, np.require(groups, np.int32, "CW"), int(groups.max()) + 1))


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
    free = np.require(pixels, np.int32, "CW")
    ends, weights, rim_nodes, rim_pixels, rim_weights = _band_edges(
        free, labels.shape[0], labels.shape[1], _step_weights(weight, diagonal)
    )
    graph, rim = Graph(ends, weights), Graph(np.stack([free[rim_nodes], rim_pixels], 1), rim_weights)
    if guide is not None:
        beta = contrast_scale(guide) if beta is None else beta
        graph = _guided(graph, guide, beta, free)
        in_pairs = np.arange(rim.ends.size, dtype=np.int32).reshape(-1, 2)
        rim = _guided(Graph(in_pairs, rim_weights), guide, beta, rim.ends.ravel())
    folded = np.array(costs, np.float32, order="C")
    _charge_for_differing(folded, rim_nodes, labels.ravel()[rim_pixels].astype(np.int32), rim.weights)
    return graph, folded


def near_borders(labels: Labels, radius: int) -> Ints:
    """The flat indices of the pixels that have another label within `radius` rows and columns."""
    image = labels if labels.dtype in (np.uint8, np.uint16) else labels.astype(np.float32)
    square = np.ones((2 * radius + 1, 2 * radius + 1), np.uint8)
    return np.flatnonzero(cv2.dilate(image, square) != cv2.erode(image, square)).astype(np.int32)


def contrast_scale(guide: Array) -> float:
    """1 / (2 mean d²) over a sample of neighbouring pixels (Boykov and Jolly, 2001); 0 for a flat image."""
    down, across = (-(-length // _CONTRAST_SAMPLE_SIDE) for length in guide.shape[:2])
    pairs = (guide[1::down, ::across], guide[:-1:down, ::across]), (guide[::down, 1::across], guide[::down, :-1:across])
    total = sum(float(np.square(one.astype(np.float32) - other).sum(dtype=np.float64)) for one, other in pairs)
    count = sum(one.shape[0] * one.shape[1] for one, _ in pairs)
    return count / (2 * total) if total else 0.0


def _step_weights(weight: float, diagonal: float) -> Floats:
    return np.array([weight, weight, weight * diagonal, weight * diagonal][: 4 if diagonal else 2], np.float32)


def _guided(graph: Graph, guide: Array | None, beta: float | None, pixels: Ints | slice) -> Graph:
    if guide is None:
        return graph
    values = guide.reshape(guide.shape[0] * guide.shape[1], -1)
    values = values[pixels] if isinstance(pixels, slice) else values.take(pixels, axis=0)
    return graph.with_contrast(values, contrast_scale(guide) if beta is None else beta)


@kernel
def _grid_edges(rows: int, columns: int, step_weights: Floats) -> tuple[Ints, Floats]:
    most = rows * columns * len(step_weights)
    ends, weights = np.empty((most, 2), np.int32), np.empty(most, np.float32)
    count = 0
    for row in range(rows):
        for column in range(columns):
            for step in range(len(step_weights)):
                down, across = _FORWARD[step]
                if row + down < rows and 0 <= column + across < columns:
                    ends[count, 0] = row * columns + column
                    ends[count, 1] = (row + down) * columns + column + across
                    weights[count] = step_weights[step]
                    count += 1
    return ends[:count], weights[:count]


@kernel
def _border_edges(labels: Ints, step_weights: Floats) -> tuple[Ints, Floats]:
    rows, columns = labels.shape
    most = rows * columns * len(step_weights)  # pages that are never written take no memory
    ends, weights = np.empty((most, 2), np.int32), np.empty(most, np.float32)
    count = 0
    for row in range(rows):
        for step in range(len(step_weights)):
            down, across = _FORWARD[step]
            if row + down == rows:
                continue
            for column in range(max(-across, 0), columns - max(across, 0)):
                if labels[row, column] != labels[row + down, column + across]:
                    ends[count, 0] = row * columns + column
                    ends[count, 1] = (row + down) * columns + column + across
                    weights[count] = step_weights[step]
                    count += 1
    return ends[:count], weights[:count]


@kernel
def _band_edges(pixels: Ints, rows: int, columns: int, step_weights: Floats) -> tuple[Ints, Floats, Ints, Ints, Floats]:
    """The edges within the band, and then the node, fixed pixel and weight of each edge that leaves it."""
    nodes, steps = len(pixels), len(step_weights)
    ends, weights = np.empty((nodes * steps, 2), np.int32), np.empty(nodes * steps, np.float32)
    rim_nodes, rim_pixels = np.empty(2 * nodes * steps, np.int32), np.empty(2 * nodes * steps, np.int32)
    rim_weights = np.empty(2 * nodes * steps, np.float32)
    cursors = np.zeros((steps, 2), np.int64)  # the neighbours in one direction rise as the pixels do
    inner = outer = 0
    for node in range(nodes):
        row, column = divmod(pixels[node], columns)
        for step in range(steps):
            for backward in range(2):
                down, across = _FORWARD[step]
                if backward:
                    down, across = -down, -across
                if not (0 <= row + down < rows and 0 <= column + across < columns):
                    continue
                neighbour, other = pixels[node] + down * columns + across, cursors[step, backward]
                while other < nodes - 1 and pixels[other] < neighbour:
                    other += 1
                cursors[step, backward] = other
                if pixels[other] != neighbour:
                    rim_nodes[outer], rim_pixels[outer], rim_weights[outer] = node, neighbour, step_weights[step]
                    outer += 1
                elif not backward:
                    ends[inner, 0], ends[inner, 1], weights[inner] = node, other, step_weights[step]
                    inner += 1
    return ends[:inner], weights[:inner], rim_nodes[:outer], rim_pixels[:outer], rim_weights[:outer]


@kernel
def _charge_for_differing(costs: Floats, nodes: Ints, labels: Ints, weights: Floats) -> None:
    for edge in range(len(nodes)):
        for label in range(costs.shape[1]):
            if label != labels[edge]:
                costs[nodes[edge], label] += weights[edge]


@kernel
def _squared_steps(values: Floats, ends: Ints) -> Floats:
    squares = np.empty(len(ends), np.float32)
    for edge in range(len(ends)):
        one, other, total = np.uint32(ends[edge, 0]), np.uint32(ends[edge, 1]), np.float32(0)
        for channel in range(values.shape[1]):
            step = values[one, channel] - values[other, channel]
            total += step * step
        squares[edge] = total
    return squares


@kernel
def _sum_parallel_edges(ends: Ints, weights: Floats, groups: Ints, nodes: int) -> tuple[Ints, Floats]:
    """One edge for each pair of distinct groups, the lower first."""
    merged, sums = np.empty_like(ends), np.empty_like(weights)
    latest, earlier = np.full(nodes, -1, np.int32), np.empty(len(ends), np.int32)  # a chain of each node's edges
    count = 0
    for edge in range(len(ends)):
        one, other = groups[np.uint32(ends[edge, 0])], groups[np.uint32(ends[edge, 1])]
        low, high = np.uint32(min(one, other)), np.uint32(max(one, other))
        if low == high:
            continue
        found = latest[high]
        while found >= 0 and merged[found, 0] != low:
            found = earlier[found]
        if found < 0:
            found, count = count, count + 1
            merged[found, 0], merged[found, 1], sums[found] = low, high, 0
            earlier[found], latest[high] = latest[high], found
        sums[found] += weights[edge]
    return merged[:count], sums[:count]


@kernel
def _sort_by_node(ends: Indices, weights: Floats, nodes: int) -> tuple[Indices, Indices, Indices, Floats]:
    first = np.zeros(nodes + 1, np.uint32)
    for edge in range(len(ends)):
        first[ends[edge, 0] + 1] += 1
        first[ends[edge, 1] + 1] += 1
    for node in range(nodes):
        first[node + 1] += first[node]
    filled = first.copy()
    head, reverse = np.empty(ends.size, np.uint32), np.empty(ends.size, np.uint32)
    weight = np.empty(ends.size, np.float32)
    for edge in range(len(ends)):
        one, other = ends[edge, 0], ends[edge, 1]
        out = filled[one]
        filled[one] += 1
        back = filled[other]
        filled[other] += 1
        head[out], reverse[out], weight[out] = other, back, weights[edge]
        head[back], reverse[back], weight[back] = one, out, weights[edge]
    return first, head, reverse, weight
