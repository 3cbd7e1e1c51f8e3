"""Turn clusters of pixels into connected regions."""

import numpy as np

from texseg.arrays import Bools, Bytes, Floats, Ints
from texseg.kernels import inlined, kernel

_SMALLEST = 0.1
"""A piece under this share of the mean area never stands alone."""
_MAIN_PIECE = 2
_AREA = 3  # the column of a table of totals that follows the sums of colour


def connect(labels: Ints, colours: Bytes, count: int) -> Ints:
    """Keep the `count` largest 4-connected pieces, and join each other piece to the neighbour closest in colour.

    The result, which overwrites `labels`, is numbered from 0 in reading order.
    """
    starts, pieces, touching = _split(labels)
    totals = _sum_colours(colours.reshape(-1, 3), starts, pieces)
    areas = totals[:, _AREA].copy()
    merits = _favouring_main_pieces(areas, labels.take(starts[:-1]), pieces)
    largest = np.argpartition(-merits, min(count, len(areas)) - 1)[:count]
    kept = np.zeros(len(areas), np.bool_)
    kept[largest] = areas[largest] >= min(_SMALLEST * labels.size / count, areas.max())
    _paint(labels.reshape(-1), starts, _absorb(totals, pieces[touching], kept)[pieces])
    return labels


@kernel
def _favouring_main_pieces(areas: Floats, clusters: Ints, pieces: Ints) -> Floats:
    """The areas, raised for one largest piece of each cluster: where texture cuts all up, those kept are then spread.

    `clusters` and `pieces` say which each run is in.
    """
    main, merits = np.full(clusters.max() + 1, -1, np.int32), areas.copy()
    for run, cluster in enumerate(clusters):
        if main[cluster] < 0 or areas[pieces[run]] > areas[main[cluster]]:
            main[cluster] = pieces[run]
    for piece in main:
        if piece >= 0:
            merits[piece] *= _MAIN_PIECE
    return merits


@inlined
def _root(parents: Ints, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel
def _number_sets(parents: Ints) -> Ints:
    """Replace each parent, which must not come after its child, by the number of its set."""
    sets = 0
    for node in range(len(parents)):
        if parents[node] == node:
            parents[node] = sets
            sets += 1
        else:
            parents[node] = parents[parents[node]]
    return parents


@kernel
def _split(labels: Ints) -> tuple[Ints, Ints, Ints]:
    """Cut the rows into runs of one label.

    Returns where each run starts in the flattened image, and then its size; each run's piece; and the pairs of runs
    that touch across a border.
    """
    height, width = labels.shape
    # Pages that are never written take no memory.
    starts, parents = np.empty(labels.size + 1, np.int32), np.empty(labels.size, np.int32)
    touching = np.empty((2 * labels.size, 2), np.int32)
    flat, runs, pairs, above = labels.reshape(-1), 0, 0, 0
    for y in range(height):
        first, previous = runs, -1
        for x in range(width):
            starts[runs] = y * width + x
            runs += labels[y, x] != previous
            previous = labels[y, x]
        starts[runs] = (y + 1) * width
        for run in range(first, runs):
            parents[run] = run
            if run > first:
                touching[pairs, 0], touching[pairs, 1] = run - 1, run
                pairs += 1
            while above < first and starts[above] + width < starts[run + 1]:
                if flat[starts[above]] == flat[starts[run]]:
                    one, other = _root(parents, above), _root(parents, run)
                    parents[max(one, other)] = min(one, other)
                else:
                    touching[pairs, 0], touching[pairs, 1] = above, run
                    pairs += 1
                if starts[above + 1] + width > starts[run + 1]:
                    break
                above += 1
    return starts[: runs + 1], _number_sets(parents[:runs]), touching[:pairs]


@kernel
def _sum_colours(colours: Bytes, starts: Ints, pieces: Ints) -> Floats:
    totals = np.zeros((pieces.max() + 1, 4), np.float32)
    for run, piece in enumerate(pieces):
        lightness = a = b = 0
        for pixel in range(np.uint32(starts[run]), np.uint32(starts[run + 1])):
            lightness, a, b = lightness + colours[pixel, 0], a + colours[pixel, 1], b + colours[pixel, 2]
        totals[piece, 0] += lightness
        totals[piece, 1] += a
        totals[piece, 2] += b
        totals[piece, _AREA] += starts[run + 1] - starts[run]
    return totals


@kernel
def _absorb(totals: Floats, touching: Ints, kept: Bools) -> Ints:
    """The region of each piece. Each round joins every group that has no kept piece to another, halving them."""
    pieces, pairs = len(totals), len(touching)
    parents = np.arange(pieces, dtype=np.int32)
    closest, least = np.empty(pieces, np.int32), np.empty(pieces, np.float32)
    while pairs:
        least[:] = np.inf
        undecided = 0
        for pair in range(pairs):
            one, other = _root(parents, touching[pair, 0]), _root(parents, touching[pair, 1])
            if one == other or (kept[one] and kept[other]):
                continue
            touching[undecided, 0], touching[undecided, 1] = one, other
            undecided += 1
            difference = _squared_difference(totals, one, other)
            if difference < least[one]:
                closest[one], least[one] = other, difference
            if difference < least[other]:
                closest[other], least[other] = one, difference
        pairs = undecided
        for piece in range(pieces):
            if least[piece] < np.inf and not kept[_root(parents, piece)]:
                one, other = _root(parents, piece), _root(parents, closest[piece])
                if one != other:
                    early, late = min(one, other), max(one, other)
                    parents[late], kept[early] = early, kept[other]
                    for column in range(4):
                        totals[early, column] += totals[late, column]
    return _number_sets(parents)


@inlined
def _squared_difference(totals: Floats, one: int, other: int) -> np.float32:
    total = np.float32(0)
    for channel in range(3):
        step = totals[one, channel] / totals[one, _AREA] - totals[other, channel] / totals[other, _AREA]
        total += step * step
    return total


@kernel
def _paint(flat: Ints, starts: Ints, values: Ints) -> None:
    for run, value in enumerate(values):
        for pixel in range(np.uint32(starts[run]), np.uint32(starts[run + 1])):
            flat[pixel] = value
