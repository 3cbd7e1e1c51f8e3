"""How many clusters there are, by the simplified silhouette (Hruschka, de Castro and Campello, 2004)."""

import numpy as np

from texseg.arrays import Floats
from texseg.clustering.kmeans import kmeans, sample_of, squared_distances

_MOST_POINTS = 1024
_POINTS_A_CLUSTER = 16  # with fewer, any partition looks clean
_LEAST_SILHOUETTE = 0.35  # cutting up one cloud of many dimensions scores less
_PATIENCE = 5  # counts to try beyond the best so far


def estimate_count(points: Floats, most: int, rng: np.random.Generator) -> int:
    """The count, from 1 to `most`, whose k-means clusters stand apart most clearly."""
    points = np.asfortranarray(sample_of(points, _MOST_POINTS, rng))
    best, highest = 1, _LEAST_SILHOUETTE
    for count in range(2, min(most, max(len(points) // _POINTS_A_CLUSTER, 2)) + 1):
        centres = kmeans(points, count, rng, restarts=3).centres
        if len(centres) < count or (best > 1 and count > best + _PATIENCE):
            break
        own, other = np.sort(squared_distances(points, centres), axis=1)[:, :2].T
        if (silhouette := 1 - float(np.sqrt(own / np.maximum(other, 1e-30)).mean())) > highest:
            best, highest = count, silhouette
    return best
