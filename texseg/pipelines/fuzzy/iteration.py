"""The one iteration of fuzzy c-means (Bezdek, 1981) that every published variant is a case of.

A pixel i lies at ``P[k, i] = floor[i] + Σ_r weights[r, i] · |points[r, i] - centres[k, r]|²`` from centre k, or at
``1 - exp(-P / bandwidth)``. Its neighbours j add ``Σ_j neighbours[j, i] · (1 - u[k, j])^m · P[k, j]``.
"""

from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array, Floats
from texseg.clustering.clusterers import fuzzy_memberships
from texseg.kernels import kernel
from texseg.pipelines.fuzzy.filters import padded

ROUNDS = 8
"""Of memberships passing between neighbours, once the centres are fixed."""

_ITERATIONS = 100
_SETTLED = 1e-4  # the greatest move of a centre: a fortieth of a grey level
_TINY = np.float32(1e-12)


@dataclass(frozen=True)
class Terms:
    """What a variant makes of an image. The last two axes of each array are the image's."""

    points: Floats
    """Shape (places, channels, …): one place, or the nine of a patch."""
    weights: Floats | None = None
    """Shape (places, …)."""
    floor: Floats | None = None
    neighbours: Floats | None = None
    """Shape (8, …), in the order of `NEIGHBOURS`."""
    bandwidth: float | None = None


@dataclass(frozen=True)
class Centres:
    values: Floats
    """Shape (classes, places, channels)."""
    iterations: int
    converged: bool


def fit_centres(terms: Terms, counts: Array, start: Array, fuzziness: float) -> Centres:
    """Update memberships and centres in turn, from a colour for each class. A pixel counts `counts` times."""
    places, channels = terms.points.shape[:2]
    centres = np.repeat(start[:, None], places, axis=1).astype(np.float32, order="C")
    counted = counts.astype(np.float32) * (np.ones((1, 1, 1), np.float32) if terms.weights is None else terms.weights)
    weighted_points = (terms.points * counted[:, None]).reshape(places * channels, -1)
    memberships = None
    for iteration in range(1, _ITERATIONS + 1):
        distances = distances_to(terms, centres)
        memberships = next_memberships(terms, distances, memberships, fuzziness)
        pulls = memberships**fuzziness
        if terms.bandwidth is not None:
            pulls *= 1 - distances
        pulls = pulls.reshape(len(centres), -1)
        totals = (pulls @ counted.reshape(places, -1).T)[..., None]
        means = (pulls @ weighted_points.T).reshape(centres.shape) / np.maximum(totals, _TINY)
        before, centres = centres, np.where(totals > _TINY, means, centres)
        if np.abs(centres - before).max() < _SETTLED:
            return Centres(centres, iteration, True)
    return Centres(centres, _ITERATIONS, False)


def memberships_of(terms: Terms, centres: Floats, fuzziness: float) -> Floats:
    """Shape (classes, height, width)."""
    distances = distances_to(terms, centres)
    memberships = _by_rule(distances, fuzziness)
    for _ in range(0 if terms.neighbours is None else ROUNDS):
        memberships = next_memberships(terms, distances, memberships, fuzziness)
    return memberships


def distances_to(terms: Terms, centres: Floats) -> Floats:
    places, channels, height, width = terms.points.shape
    weights = np.ones((1, height * width), np.float32) if terms.weights is None else terms.weights.reshape(places, -1)
    points = terms.points.reshape(places, channels, -1)
    distances = _weighted_squares(points, weights, np.array(centres, order="C")).reshape(-1, height, width)
    if terms.floor is not None:
        distances += terms.floor
    return distances if terms.bandwidth is None else 1 - np.exp(np.maximum(distances / -terms.bandwidth, -30))


def next_memberships(terms: Terms, distances: Floats, previous: Floats | None, fuzziness: float) -> Floats:
    if terms.neighbours is None:
        return _by_rule(distances, fuzziness)
    doubt = np.abs(1 - (_by_rule(distances, fuzziness) if previous is None else previous))
    doubt **= fuzziness
    doubt *= distances
    return _by_rule(_add_neighbours(distances, padded(doubt), terms.neighbours), fuzziness)


def _by_rule(distances: Floats, fuzziness: float) -> Floats:
    if fuzziness != 2:
        return fuzzy_memberships(distances.reshape(len(distances), -1).T, fuzziness).T.reshape(distances.shape)
    nearness = 1 / (distances + _TINY)  # the usual exponent needs no logarithms, and is several times faster
    nearness /= nearness.sum(axis=0)
    return nearness


@kernel
def _weighted_squares(points: Floats, weights: Floats, centres: Floats) -> Floats:
    distances = np.zeros((len(centres), points.shape[2]), np.float32)
    for k in range(len(centres)):
        for place in range(points.shape[0]):
            for channel in range(points.shape[1]):
                centre = centres[k, place, channel]
                for i in range(points.shape[2]):
                    gap = points[place, channel, i] - centre
                    distances[k, i] += weights[place, i] * gap * gap
    return distances


@kernel
def _add_neighbours(distances: Floats, penalties: Floats, weights: Floats) -> Floats:
    totals = distances.copy()
    for k in range(len(totals)):
        for row in range(totals.shape[1]):
            for neighbour in range(len(weights)):
                place = neighbour + (neighbour >= 4)  # in the window, whose middle is skipped
                sums, gains = totals[k, row], weights[neighbour, row]
                values = penalties[k, row + place // 3, place % 3 :]
                for column in range(len(sums)):
                    sums[column] += gains[column] * values[column]
    return totals
