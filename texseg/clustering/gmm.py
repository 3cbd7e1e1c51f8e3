"""Gaussian mixtures, fitted by expectation-maximisation (Dempster, Laird and Rubin, 1977)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from texseg.arrays import Array, Doubles, Floats
from texseg.clustering.kmeans import kmeans, squared_distances

Covariance = Literal["full", "tied", "diagonal"]

_TOLERANCE = 1e-3  # the gain in mean log-likelihood at which a fit has settled
_NEGLIGIBLE = -30  # a log probability; smaller ones would make denormal numbers, which are slow


@dataclass(frozen=True)
class Mixture:
    weights: Doubles
    """Shape (components,)."""
    means: Doubles
    """Shape (components, features)."""
    covariances: Doubles
    """Shape (components, features, features), whatever their kind; (1, features, features) if they are tied."""

    @cached_property
    def whiteners(self) -> Doubles:
        """The inverse Cholesky factor of each covariance."""
        return np.asarray(np.linalg.inv(np.linalg.cholesky(self.covariances)), np.float64)

    @property
    def log_peaks(self) -> Doubles:
        """The log of each component's weight times its density at its mean."""
        diagonals = np.diagonal(self.whiteners, axis1=1, axis2=2)
        return np.asarray(np.log(self.weights) + np.log(diagonals / np.sqrt(2 * np.pi)).sum(axis=1))

    def log_joint(self, points: Array) -> Floats:
        """The log of each component's weight times its density, of shape (points, components)."""
        return self.log_peaks.astype(np.float32) - mahalanobis(points, self.means, self.whiteners) / np.float32(2)


def mahalanobis(points: Array, means: Array, whiteners: Array) -> Floats:
    """Squared distances of shape (points, means), after each mean's own matrix, or after one that they share."""
    columns, distances = np.asarray(points, np.float32).T, []
    for whitener, group in zip(whiteners.astype(np.float32), np.split(means, len(whiteners)), strict=True):
        distances.append(squared_distances((whitener @ columns).T, group @ whitener.T).T)
    return np.vstack(distances).T


def softmax(scores: Array) -> tuple[Floats, Floats]:
    """Probabilities from log `scores` of shape (points, classes), and the log of each point's total."""
    scores = np.asfortranarray(scores)  # NumPy reduces a short contiguous axis slowly
    highest = scores.max(axis=1, keepdims=True)
    shares = np.exp(np.maximum(scores - highest, _NEGLIGIBLE))
    totals = shares.sum(axis=1, keepdims=True)
    return shares / totals, (highest + np.log(totals))[:, 0]


def fit_gmm(
    points: Array,
    count: int,
    rng: np.random.Generator,
    *,
    covariance: Covariance = "full",
    ridge: float | None = None,
    iterations: int = 100,
) -> Mixture:
    """Fit at most `count` components to `points`, of shape (points, features), starting from k-means.

    `ridge` is added to every variance. By default it is a ten-thousandth of the features' mean variance.
    """
    start = kmeans(points, count, rng)
    return gmm_from(points, start.labels, covariance=covariance, ridge=ridge, iterations=iterations)


def gmm_from(
    points: Array, labels: Array, *, covariance: Covariance = "full", ridge: float | None = None, iterations: int = 100
) -> Mixture:
    """As `fit_gmm`, starting from a label for each point. A component that loses all its points is dropped."""
    origin = points.mean(axis=0, dtype=np.float64)
    centred = np.asarray(points - origin, np.float32, order="F")
    # Below a millionth of the variance, single precision could leave a covariance that is not positive.
    variance = float(np.square(centred).mean())
    ridge = max(1e-4 * variance if ridge is None else ridge, 1e-6 * variance, 1e-12)
    mixture = _maximise(centred, (np.unique(labels)[:, None] == labels).astype(np.float32).T, covariance, ridge)
    likelihood = -np.inf
    for _ in range(iterations):
        responsibilities, totals = softmax(mixture.log_joint(centred))
        mixture = _maximise(centred, responsibilities, covariance, ridge)
        previous, likelihood = likelihood, float(totals.mean(dtype=np.float64))
        if likelihood - previous < _TOLERANCE:
            break
    return Mixture(mixture.weights, mixture.means + origin, mixture.covariances)


def _maximise(points: Floats, responsibilities: Floats, covariance: Covariance, ridge: float) -> Mixture:
    sizes = responsibilities.sum(axis=0, dtype=np.float64)
    shares, sizes = responsibilities.T[sizes > 1e-3], sizes[sizes > 1e-3]
    means = shares @ points / sizes[:, None]
    if covariance == "tied":
        precise = points.astype(np.float64)
        means = shares @ precise / sizes[:, None]
        covariances = (precise.T @ precise - (means.T * sizes) @ means)[None] / len(points)
    else:
        weighted = (
            (points.T - mean[:, None].astype(np.float32)) * np.sqrt(share)
            for mean, share in zip(means, shares, strict=True)
        )
        scatters = [
            gaps @ gaps.T if covariance == "full" else np.diag(np.square(gaps).sum(axis=1)) for gaps in weighted
        ]
        covariances = np.stack(scatters) / sizes[:, None, None]
    return Mixture(sizes / sizes.sum(), means, covariances + ridge * np.eye(points.shape[1]))
