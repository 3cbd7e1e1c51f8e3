"""Six ways to cluster points. Each is a `Clusterer`; all but mean-shift start from k-means."""

from collections.abc import Callable
from functools import partial

import numpy as np

from texseg.arrays import Array, Floats
from texseg.clustering.clusters import Clustering, Clusters
from texseg.clustering.gmm import Covariance, gmm_from, softmax
from texseg.clustering.kmeans import kmeans, squared_distances
from texseg.clustering.meanshift import strongest_modes

_RESTARTS = 6
_ITERATIONS = 100
_SETTLED = 1e-3  # the greatest change of a membership
_GMM_RIDGE = 0.3  # a share of the variance within clusters; less lets one broad component take all the borders
_SUBSPACE_RIDGE = 1.0  # the same share; less lets one nearly constant feature take all the weight
_TINY = 1e-12


def k_means(points: Floats, count: int, rng: np.random.Generator) -> Clustering:
    return Clustering(Clusters.around(kmeans(points, count, rng, restarts=_RESTARTS).centres))


def gaussian_mixture(
    points: Floats, count: int, rng: np.random.Generator, covariance: Covariance = "tied"
) -> Clustering:
    start = kmeans(points, count, rng, restarts=_RESTARTS)
    ridge = _GMM_RIDGE * start.inertia / points.size
    mixture = gmm_from(points, start.labels, covariance=covariance, ridge=ridge)
    clusters = Clusters.around(mixture.means, mixture.whiteners, -2 * mixture.log_peaks)
    return Clustering(clusters, softmax(-clusters.costs(points) / 2)[0])


def fuzzy_c_means(points: Floats, count: int, rng: np.random.Generator, fuzziness: float = 1.3) -> Clustering:
    """Bezdek (1981). Among many features, the usual `fuzziness` of 2 draws the centres together."""
    start = kmeans(points, count, rng, restarts=_RESTARTS)
    return _alternate(points, start.centres, partial(fuzzy_memberships, fuzziness=fuzziness), fuzziness)


def maximum_entropy(points: Floats, count: int, rng: np.random.Generator) -> Clustering:
    """Rose, Gurewitz and Fox (1990), at the temperature of the k-means clusters' own spread."""
    start = kmeans(points, count, rng, restarts=_RESTARTS)
    # Above twice the greatest variance, every centre would fall into the grand mean.
    temperature = max(min(2 * start.inertia / points.size, float(points.var(axis=0).max())), _TINY)
    return _alternate(points, start.centres, partial(entropic_memberships, temperature=temperature), 1)


def fuzzy_subspace(points: Floats, count: int, rng: np.random.Generator) -> Clustering:
    """Gan and Wu (2008), with exponent 2: labels are hard, and each cluster weighs the features for itself."""
    start = kmeans(points, count, rng, restarts=_RESTARTS)
    ridge, labels = _SUBSPACE_RIDGE * start.inertia / start.centres.size + _TINY, start.labels
    for _ in range(_ITERATIONS):
        members = (np.unique(labels)[:, None] == labels).astype(np.float64)
        sizes = members.sum(axis=1, keepdims=True)
        centres = members @ points / sizes
        scatters = np.maximum(members @ np.square(points) - sizes * np.square(centres), 0)
        weights = subspace_weights(scatters + ridge)
        clusters = Clusters.around(centres, weights[:, None] * np.eye(points.shape[1]))
        before, labels = labels, clusters.costs(points).argmin(axis=1).astype(np.int32)
        if np.mean(labels != before) < _SETTLED:
            break
    return Clustering(clusters)


def mean_shift(points: Floats, count: int, rng: np.random.Generator, radius: float | None = None) -> Clustering:
    """Comaniciu and Meer (2002). Without a `radius`, it shrinks until there are `count` modes."""
    return Clustering(Clusters.around(strongest_modes(points, count, rng, radius)))


def fuzzy_memberships(distances: Floats, fuzziness: float) -> Floats:
    """In proportion to squared `distances`, of shape (points, clusters), to the power -1 / (fuzziness - 1)."""
    return softmax(np.log(np.maximum(distances, _TINY)) / np.float32(1 - fuzziness))[0]


def entropic_memberships(distances: Floats, temperature: float) -> Floats:
    return softmax(distances / np.float32(-temperature))[0]


def subspace_weights(scatters: Array) -> Array:
    """Each cluster's weights of the features: inverse to its sums of squares along them, and adding up to 1."""
    return np.asarray(1 / scatters / (1 / scatters).sum(axis=1, keepdims=True))


def _alternate(points: Floats, centres: Floats, rule: Callable[[Floats], Floats], exponent: float) -> Clustering:
    """Update centres and memberships in turn."""
    points = np.asfortranarray(points)  # as the distances read them
    memberships = rule(squared_distances(points, centres))
    for _ in range(_ITERATIONS):
        weights = np.maximum(memberships, _TINY ** (1 / exponent)).T ** exponent
        centres = weights @ points / weights.sum(axis=1, keepdims=True)
        before, memberships = memberships, rule(squared_distances(points, centres))
        if np.abs(memberships - before).max() < _SETTLED:
            break
    return Clustering(Clusters.around(centres), memberships)
