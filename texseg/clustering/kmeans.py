"""k-means (Lloyd, 1982) from greedy k-means++ starts (Arthur and Vassilvitskii, 2007)."""

from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array, Doubles, Floats, Ints
from texseg.kernels import inlined, kernel

_BLOCK = 256  # points whose distances are summed together, in vector registers and the first cache
_TOLERANCE = 1e-4  # the share by which the inertia must still fall


@dataclass(frozen=True)
class Partition:
    centres: Floats
    """Shape (clusters, features)."""
    labels: Ints
    """Each point's nearest centre, from 0."""
    inertia: float
    """The sum of squared distances to them."""


def kmeans(
    points: Array, count: int, rng: np.random.Generator, *, restarts: int = 4, iterations: int = 100
) -> Partition:
    """The best of `restarts` partitions of `points`, of shape (points, features), into `count` clusters.

    No cluster is empty, so there are fewer if there are fewer distinct points. Time grows with the number of points:
    fit on `sample_of` many, and label the rest with `nearest`.
    """
    columns, trials = _by_feature(points), 2 + int(np.log(count))
    starts = (_spread_centres(columns, rng.random((count, trials))) for _ in range(restarts))
    tries = (kmeans_from(columns.T, centres, iterations=iterations) for centres in starts)
    return min(tries, key=lambda found: found.inertia)


def kmeans_from(points: Array, centres: Array, *, iterations: int = 100) -> Partition:
    """Lloyd's iterations from given `centres`."""
    centres = np.array(centres, np.float32, order="C")
    labels, inertia = _lloyd(_by_feature(points), centres, iterations)
    used = np.bincount(labels, minlength=len(centres)) > 0
    return Partition(centres[used], (np.cumsum(used, dtype=np.int32) - 1)[labels], inertia)


def nearest(points: Array, centres: Array) -> Ints:
    """The index of each point's nearest centre."""
    labels, distances = np.empty(len(points), np.int32), np.empty(len(points), np.float32)
    _assign(_by_feature(points), np.require(centres, np.float32, ["C", "W"]), labels, distances)
    return labels


def squared_distances(points: Array, centres: Array) -> Floats:
    """Shape (points, centres), stored a centre at a time so that reductions over the centres are fast."""
    return _all_distances(_by_feature(points), np.require(centres, np.float32, ["C", "W"])).T


def sample_of(points: Array, most: int, rng: np.random.Generator) -> Array:
    """At most `most` of `points`, in their order."""
    return points if len(points) <= most else points[np.sort(rng.choice(len(points), most, replace=False))]


def _by_feature(points: Array) -> Floats:
    return np.require(points.T, np.float32, ["C", "W"])


@inlined
def _distances_from(columns: Floats, first: int, centre: Floats, out: Floats) -> None:
    out[:] = 0
    for feature in range(len(centre)):
        values, coordinate = columns[feature, first : first + len(out)], centre[feature]
        for i in range(len(out)):
            gap = values[i] - coordinate
            out[i] += gap * gap


@kernel
def _all_distances(columns: Floats, centres: Floats) -> Floats:
    distances = np.empty((len(centres), columns.shape[1]), np.float32)
    for first in range(0, columns.shape[1], _BLOCK):
        for k in range(len(centres)):
            _distances_from(columns, first, centres[k], distances[k, first : first + _BLOCK])
    return distances


@kernel
def _assign(columns: Floats, centres: Floats, labels: Ints, distances: Floats) -> None:
    scratch = np.empty(_BLOCK, np.float32)
    for first in range(0, len(labels), _BLOCK):
        best, least = labels[first : first + _BLOCK], distances[first : first + _BLOCK]
        found = scratch[: len(best)]
        best[:], least[:] = 0, np.inf
        for k in range(len(centres)):
            _distances_from(columns, first, centres[k], found)
            for i in range(len(best)):
                best[i] = k if found[i] < least[i] else best[i]
                least[i] = min(found[i], least[i])


@kernel
def _spread_centres(columns: Floats, draws: Doubles) -> Floats:
    """Draw candidates in proportion to their squared distance from the centres so far, and keep the most useful."""
    features, size = columns.shape
    centres, candidate = np.empty((len(draws), features), np.float32), np.empty((1, features), np.float32)
    least, cumulative = np.full(size, np.inf, np.float32), np.arange(1.0, size + 1)
    for k in range(len(draws)):
        lowest, kept = np.inf, least
        for draw in draws[k, : draws.shape[1] if k else 1]:
            point = min(np.searchsorted(cumulative, draw * cumulative[-1], "right"), size - 1)
            for feature in range(features):
                candidate[0, feature] = columns[feature, point]
            distances, total = _all_distances(columns, candidate)[0], 0.0
            for i in range(size):
                distances[i] = min(distances[i], least[i])
                total += distances[i]
            if total <= lowest:
                lowest, kept = total, distances
                for feature in range(features):
                    centres[k, feature] = candidate[0, feature]
        if lowest == 0:
            return centres[: k + 1]
        least, total = kept, 0.0
        for i in range(size):
            total += least[i]
            cumulative[i] = total
    return centres


@kernel
def _lloyd(columns: Floats, centres: Floats, iterations: int) -> tuple[Ints, float]:
    """Move `centres` in place. The sums are updated only for the points that change cluster."""
    features, size = columns.shape
    labels, before = np.empty(size, np.int32), np.full(size, len(centres), np.int32)
    distances = np.empty(size, np.float32)
    sums, counts = np.zeros((len(centres) + 1, features)), np.zeros(len(centres) + 1)  # the last row is "none yet"
    inertia = np.inf
    for iteration in range(iterations + 1):
        _assign(columns, centres, labels, distances)
        previous, inertia = inertia, 0.0
        for i in range(size):
            inertia += distances[i]
        if iteration == iterations or inertia >= previous * (1 - _TOLERANCE):
            break
        for i in range(size):
            if labels[i] != before[i]:
                counts[labels[i]] += 1
                counts[before[i]] -= 1
                for feature in range(features):
                    sums[labels[i], feature] += columns[feature, i]
                    sums[before[i], feature] -= columns[feature, i]
                before[i] = labels[i]
        for k in range(len(centres)):
            if counts[k]:
                for feature in range(features):
                    centres[k, feature] = sums[k, feature] / counts[k]
            else:  # an empty cluster moves to the worst-fitted point
                worst = distances.argmax()
                distances[worst] = 0
                for feature in range(features):
                    centres[k, feature] = columns[feature, worst]
    return labels, inertia
