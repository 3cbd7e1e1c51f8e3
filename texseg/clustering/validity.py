"""Scores of a clustering that need no truth. Points are (points, features), and memberships (points, clusters)."""

import math

import numpy as np
from scipy.special import entr

from texseg.arrays import Array
from texseg.clustering.kmeans import squared_distances


def partition_coefficient(memberships: Array) -> float:
    """Bezdek's mean sum of squared memberships: 1 when they are crisp, and 1/clusters when they are all equal."""
    return float(np.square(memberships).sum(dtype=np.float64)) / len(memberships)


def partition_entropy(memberships: Array) -> float:
    """The memberships' mean entropy in nats: 0 when they are crisp."""
    return float(entr(memberships).sum(dtype=np.float64)) / len(memberships)


def xie_beni(points: Array, centres: Array, memberships: Array, fuzziness: float = 2) -> float:
    """The mean weighted squared distance to the centres, over that between the closest two. Lower is better."""
    gaps = squared_distances(centres, centres)[np.triu_indices(len(centres), 1)]
    spread = float((memberships**fuzziness * squared_distances(points, centres)).sum(dtype=np.float64)) / len(points)
    return spread / float(gaps.min()) if gaps.size and gaps.min() > 0 else math.inf


def calinski_harabasz(points: Array, labels: Array) -> float:
    """The variance between clusters over that within them. Higher is better; NaN for a single cluster."""
    between, within, count = _scatters(points, labels)
    if count < 2:
        return math.nan
    return between / (count - 1) / (within / (len(points) - count)) if within else math.inf


def explained_variation(points: Array, labels: Array) -> float:
    """The share of the points' variance that lies between clusters."""
    between, within, _ = _scatters(points, labels)
    return between / (between + within) if within else 1.0


def _scatters(points: Array, labels: Array) -> tuple[float, float, int]:
    """The sums of squares between and within clusters, and the number of clusters."""
    _, dense, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    centred = points - points.mean(axis=0, dtype=np.float64)
    means = np.stack([np.bincount(dense, column) for column in centred.T], axis=1) / sizes[:, None]
    return float(sizes @ np.square(means).sum(axis=1)), float(np.square(centred - means[dense]).sum()), len(sizes)
