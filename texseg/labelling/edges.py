"""The loops over edges with which `graphs` builds its graphs."""

import numpy as np
from numpy.typing import NDArray

from texseg.arrays import Floats, Ints
from texseg.kernels import kernel

Indices = NDArray[np.uint32]  # unsigned, so that kernels need not look for negative indices

_FORWARD = ((0, 1), (1, 0), (1, -1), (1, 1))  # each pair of neighbours once; the axial ones first


@kernel
def grid_edges(rows: int, columns: int, step_weights: Floats) -> tuple[Ints, Floats]:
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
def border_edges(labels: Ints, step_weights: Floats) -> tuple[Ints, Floats]:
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
def band_edges(pixels: Ints, rows: int, columns: int, step_weights: Floats) -> tuple[Ints, Floats, Ints, Ints, Floats]:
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
def charge_for_differing(costs: Floats, nodes: Ints, labels: Ints, weights: Floats) -> None:
    for edge in range(len(nodes)):
        for label in range(costs.shape[1]):
            if label != labels[edge]:
                costs[nodes[edge], label] += weights[edge]


@kernel
def squared_steps(values: Floats, ends: Ints) -> Floats:
    squares = np.empty(len(ends), np.float32)
    for edge in range(len(ends)):
        one, other, total = np.uint32(ends[edge, 0]), np.uint32(ends[edge, 1]), np.float32(0)
        for channel in range(values.shape[1]):
            step = values[one, channel] - values[other, channel]
            total += step * step
        squares[edge] = total
    return squares


@kernel
def sum_parallel_edges(ends: Ints, weights: Floats, groups: Ints, nodes: int) -> tuple[Ints, Floats]:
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
def sort_by_node(ends: Indices, weights: Floats, nodes: int) -> tuple[Indices, Indices, Indices, Floats]:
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
