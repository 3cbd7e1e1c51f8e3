"""What every clusterer returns, so that one rule labels new points whichever of them was used."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array, Floats
from texseg.clustering.gmm import mahalanobis


@dataclass(frozen=True)
class Clusters:
    """A point x belongs to the cluster k with the least cost, ``|whiteners[k] @ (x - centres[k])|² + offsets[k]``."""

    centres: Floats
    """Shape (clusters, features)."""
    whiteners: Floats
    """Shape (clusters, features, features), or (1, features, features) if they share one."""
    offsets: Floats
    """Shape (clusters,); none is negative."""

    @classmethod
    def around(cls, centres: Array, whiteners: Array | None = None, offsets: Array | None = None) -> "Clusters":
        """By default, the cost is the squared Euclidean distance."""
        whiteners = np.eye(centres.shape[1])[None] if whiteners is None else whiteners
        offsets = np.zeros(len(centres)) if offsets is None else offsets - offsets.min()
        return cls(centres.astype(np.float32), whiteners.astype(np.float32), offsets.astype(np.float32))

    def costs(self, points: Array) -> Floats:
        """Shape (points, clusters)."""
        return mahalanobis(points, self.centres, self.whiteners) + self.offsets

    def take(self, order: Array) -> "Clusters":
        """These clusters only, in this order."""
        whiteners = self.whiteners if len(self.whiteners) == 1 else self.whiteners[order]
        return Clusters(self.centres[order], whiteners, self.offsets[order])


@dataclass(frozen=True)
class Clustering:
    clusters: Clusters
    memberships: Floats | None = None
    """Of the fitted points, with shape (points, clusters); None from a clusterer whose labels are hard."""


Clusterer = Callable[[Floats, int, np.random.Generator], Clustering]
"""Finds at most so many clusters among points of shape (points, features)."""
