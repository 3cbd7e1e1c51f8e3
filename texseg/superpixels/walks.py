"""Shortest paths and diffusion over a graph of regions."""

import heapq
from typing import NamedTuple

import numpy as np

from texseg.arrays import Array, Bools, Floats, Ints
from texseg.kernels import kernel
from texseg.labelling.graphs import Arcs

_OWN_WEIGHT = 0.01
"""Keeps a node that is cut off from its neighbours as it is."""
_TOLERANCE = 1e-9


class Paths(NamedTuple):
    """The shortest path to each node from the nearest source."""

    lengths: Floats
    """Infinite where there is none."""
    previous: Ints
    """The node before this one; a source, or a node out of reach, names itself."""
    order: Ints
    """The nodes in reach, nearest first."""

    def lowest(self, values: Floats) -> Floats:
        """The least of `values` along each path."""
        return _running_minimum(values.copy(), self.previous, self.order)


def shortest_paths(arcs: Arcs, sources: Bools) -> Paths:
    """Dijkstra's search, in which an arc is as long as its weight."""
    return Paths(*_search(arcs, sources))


def diffuse(arcs: Arcs, values: Floats, steps: int) -> Floats:
    """Replace each node's row of `values`, `steps` times, by the weighted mean of itself and its neighbours."""
    table = np.array(values, np.float32, order="C").reshape(len(values), -1)
    return _diffuse(arcs, table, steps).reshape(values.shape)


def settle(arcs: Arcs, anchors: Array, targets: Array, steps: int) -> Floats:
    """The x that minimises Σ anchor (x − target)² + Σ weight (x − x')² over the nodes and the edges.

    With strong anchors at some nodes, this is the random walker of Grady (2006). It is approached by at most `steps`
    of conjugate gradients. Every anchor must be above 0.
    """
    return _conjugate_gradients(arcs, anchors.astype(np.float32), targets.astype(np.float32), steps)


@kernel
def _search(arcs: Arcs, sources: Bools) -> tuple[Floats, Ints, Ints]:
    nodes = len(sources)
    lengths = np.where(sources, np.float32(0), np.float32(np.inf))
    previous, order, reached = np.arange(nodes, dtype=np.int32), np.empty(nodes, np.int32), 0
    queue = [(np.float32(0), np.uint32(node)) for node in range(nodes) if sources[node]]
    while queue:
        length, node = heapq.heappop(queue)
        if length > lengths[node]:
            continue
        order[reached] = node
        reached += 1
        for arc in range(arcs.first[node], arcs.first[node + 1]):
            other, onward = arcs.head[arc], length + arcs.weight[arc]
            if onward < lengths[other]:
                lengths[other], previous[other] = onward, node
                heapq.heappush(queue, (onward, other))
    return lengths, previous, order[:reached]


@kernel
def _running_minimum(values: Floats, previous: Ints, order: Ints) -> Floats:
    for node in order:
        values[node] = min(values[node], values[previous[node]])
    return values


@kernel
def _diffuse(arcs: Arcs, values: Floats, steps: int) -> Floats:
    mixed, width = np.empty_like(values), values.shape[1]
    for _ in range(steps):
        for node in range(len(values)):
            total = np.float32(_OWN_WEIGHT)
            for column in range(width):
                mixed[node, column] = total * values[node, column]
            for arc in range(arcs.first[node], arcs.first[node + 1]):
                other, weight = arcs.head[arc], arcs.weight[arc]
                total += weight
                for column in range(width):
                    mixed[node, column] += weight * values[other, column]
            for column in range(width):
                mixed[node, column] /= total
        values, mixed = mixed, values
    return values


@kernel
def _conjugate_gradients(arcs: Arcs, anchors: Floats, targets: Floats, steps: int) -> Floats:
    nodes = len(anchors)
    diagonal, residual = anchors.copy(), anchors * targets
    solution, direction, image = np.zeros(nodes, np.float32), np.zeros(nodes, np.float32), np.empty(nodes, np.float32)
    for node in range(nodes):
        for arc in range(arcs.first[node], arcs.first[node + 1]):
            diagonal[node] += arcs.weight[arc]
    error = np.float32(1)
    for _ in range(steps):
        before, error, curvature = error, np.float32(0), np.float32(0)
        for node in range(nodes):
            error += residual[node] * residual[node] / diagonal[node]
        if error < _TOLERANCE:
            break
        for node in range(nodes):
            direction[node] = residual[node] / diagonal[node] + error / before * direction[node]
        for node in range(nodes):
            total = diagonal[node] * direction[node]
            for arc in range(arcs.first[node], arcs.first[node + 1]):
                total -= arcs.weight[arc] * direction[arcs.head[arc]]
            image[node] = total
            curvature += total * direction[node]
        if curvature <= 0:
            break
        for node in range(nodes):
            solution[node] += error / curvature * direction[node]
            residual[node] -= error / curvature * image[node]
    return solution
