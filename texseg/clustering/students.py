"""A Student t distribution for each of several labelled groups: a Gaussian that an odd point cannot upset."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from texseg.arrays import Array, Doubles, Floats, Labels
from texseg.clustering.gmm import mahalanobis


@dataclass(frozen=True)
class Moments:
    """For each group, the sum of v vᵀ over its points v with a 1 put first. Those of a union are the sum."""

    sums: Doubles
    """Shape (groups, 1 + features, 1 + features)."""

    @classmethod
    def of(cls, points: Array, labels: Labels, groups: int) -> Self:
        """`points` has shape (points, features), and values near 0. A label outside 0…`groups` - 1 is left out."""
        sums = np.empty((groups, points.shape[1] + 1, points.shape[1] + 1))
        for label, total in enumerate(sums):
            members = points.compress(labels == label, axis=0)
            total[0, 0] = len(members)
            total[0, 1:] = total[1:, 0] = np.ones(len(members), np.float32) @ members
            total[1:, 1:] = members.T @ members
        return cls(sums)

    @property
    def sizes(self) -> Doubles:
        return self.sums[:, 0, 0]

    @property
    def means(self) -> Doubles:
        return self.sums[:, 0, 1:] / np.maximum(self.sizes, 1)[:, None]

    @property
    def scatters(self) -> Doubles:
        return self.sums[:, 1:, 1:] - self.sums[:, 1:, :1] * self.means[:, None]

    def pooled(self, ridge: float) -> Doubles:
        """The covariance within groups, with `ridge` added to each variance."""
        return np.asarray(self.scatters.sum(axis=0) / self.sizes.sum() + ridge * np.eye(self.sums.shape[1] - 1))

    def covariances(self, prior: Doubles, weight: float) -> Doubles:
        """Each group's covariance, as if it also had `weight` points whose covariance is `prior`."""
        return (self.scatters + weight * prior) / (self.sizes + weight)[:, None, None]


@dataclass(frozen=True)
class Students:
    means: Floats
    """Shape (groups, features)."""
    whiteners: Floats
    """The inverse of each covariance's Cholesky factor; or just one, which all groups share."""
    freedom: float
    """Degrees of freedom: the fewer, the heavier the tails."""

    @classmethod
    def of(cls, means: Array, covariances: Array, freedom: float) -> Self:
        whiteners = np.linalg.inv(np.linalg.cholesky(covariances))
        return cls(means.astype(np.float32), whiteners.astype(np.float32), freedom)

    def costs(self, points: Floats) -> Floats:
        """Negative log densities, up to one constant, of shape (points, groups) and stored a group at a time."""
        costs = mahalanobis(points, self.means, self.whiteners)
        costs += np.float32(self.freedom)
        np.log(costs, out=costs)
        costs *= np.float32((self.freedom + self.means.shape[1]) / 2)
        costs -= np.log(np.diagonal(self.whiteners, axis1=1, axis2=2)).sum(axis=1)
        return costs
