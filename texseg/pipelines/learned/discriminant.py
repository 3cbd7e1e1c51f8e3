"""Fisher's linear discriminant between classes of cells. It has a closed form, so refitting costs next to nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from texseg.arrays import Array, Bools, Bytes, Doubles, Floats
from texseg.features.cells import smooth, valid_cells
from texseg.pipelines.learned.words import CELL
from texseg.scene import Scene
from texseg.uniformity import is_uniform

_RIDGE = 0.1
_DRIFT_SIGMA = 1.5  # cells
_MOST_CELLS = 8000  # for the covariance
_LEAST_VARIANCE = 1e-4
_ABSENT = -1e6


@dataclass(frozen=True)
class Page:
    """The features of a picture's cells, of shape (rows, columns, features), and those pooled with their neighbours."""

    features: Floats
    pooled: Floats

    @classmethod
    def of(cls, features: Floats) -> Self:
        return cls(features, smooth(features, _DRIFT_SIGMA))


@dataclass(frozen=True)
class Textures:
    """Each class's mean, and the variation about it that all classes share."""

    counts: Floats
    means: Floats
    variances: Floats
    """Of single cells."""
    drift: Floats
    """The covariance of pooled cells. Smoothing averages the rest away, so this is what misleads."""

    @classmethod
    def of(cls, marked: Sequence[tuple[Page, Bytes]], classes: int) -> Self:
        """From pages, each with a class from 1, or else 0, for every cell."""
        members = [(marks.ravel() == np.arange(1, classes + 1)[:, None]).astype(np.float32) for _, marks in marked]
        counts = np.sum([member.sum(axis=1) for member in members], axis=0)
        sums = [m @ page.features.reshape(m.shape[1], -1) for m, (page, _) in zip(members, marked, strict=True)]
        means = np.sum(sums, axis=0) / np.maximum(counts, 1)[:, None]
        step, single, pooled = int(counts.sum() // _MOST_CELLS) + 1, [], []
        for page, marks in marked:
            cells = tuple(axis[::step] for axis in np.nonzero(marks))
            centres = means[marks[cells] - 1]
            single.append(page.features[cells] - centres)
            pooled.append(page.pooled[cells] - centres)
        errors, drifts = np.concatenate(single), np.concatenate(pooled)
        size = max(len(errors), 1)
        return cls(counts, means, np.einsum("ij,ij->j", errors, errors) / size, drifts.T @ drifts / size)

    def towards(self, other: "Textures", cells: float) -> "Textures":
        """These textures brought up to date by `other`, against which each mean weighs as much as `cells` cells."""
        share = (other.counts / (other.counts + cells))[:, None]
        means = self.means + share * (other.means - self.means)
        return Textures(self.counts, means, (self.variances + other.variances) / 2, (self.drift + other.drift) / 2)

    def covariance(self, ridge: float = _RIDGE) -> Doubles:
        """The drift, made safe to invert by adding `ridge` times as much again in features taken one by one."""
        variances = self.variances.astype(np.float64) + _LEAST_VARIANCE
        typical = max(float(np.mean(np.diag(self.drift) / variances)), 0.1)
        return np.asarray(self.drift + np.diag(ridge * typical * variances))

    def weights(self, ridge: float = _RIDGE) -> Floats:
        """Shape (features + 1, classes), with the biases last. They give log likelihoods, but for a constant."""
        centre = self.counts.astype(np.float64) @ self.means / max(self.counts.sum(), 1)
        slopes = np.linalg.solve(self.covariance(ridge), (self.means - centre).T)
        biases = -np.einsum("kf,fk->k", self.means + centre, slopes) / 2
        return np.vstack([slopes, np.where(self.counts > 0, biases, _ABSENT)]).astype(np.float32)


def scores_of(features: Floats, weights: Floats) -> Floats:
    """Shape (rows, columns, classes)."""
    flat = features.reshape(-1, features.shape[2]) @ weights[:-1] + weights[-1]
    return np.asarray(flat.reshape(*features.shape[:2], -1), np.float32)


def interior(cells: Array, scene: Scene) -> Bools:
    """The valid cells that are far enough from any other label to show one texture alone."""
    inside = is_uniform(cells, 2)
    return inside if scene.valid is None else inside & valid_cells(scene.valid, CELL)
