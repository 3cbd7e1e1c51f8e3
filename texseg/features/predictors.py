"""Textures at the scale of single pixels: how well each class predicts a pixel from its neighbours on one side.

A window that is centred on a pixel straddles any border near it. Of the four half windows, one does not.
"""

import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from texseg.arrays import Array, Floats, Labels
from texseg.clustering.students import Moments
from texseg.features.colour import perceptual
from texseg.scene import Scene

ABOVE, BELOW, LEFT, RIGHT, ALONE = range(5)
"""What a pixel is predicted from. `ALONE` is from nothing but its class."""
REACH = 2

_MOST_PLANES = 3
_PLACES = 30_000  # that are looked at for samples
_SAMPLES = 1000  # for each class
_PRIOR_SAMPLES = 10  # a class with fewer than this is mostly like the others
_NOISE_VARIANCE = 0.5  # on an 8-bit scale
_FREEDOM = 5


@dataclass(frozen=True)
class Predictors:
    """A linear predictor for each class and side, with Student t errors."""

    taps: Array
    """The row, column and plane of each value in a window. The pixel's own come first."""
    means: Floats
    """Shape (classes, taps)."""
    filters: Floats
    """Shape (classes, sides, planes, taps). They give errors of unit variance."""

    @classmethod
    def fit(cls, scene: Scene, labels: Labels, classes: int) -> Self:
        """Learn classes 0…`classes` - 1 from windows spread over the valid pixels."""
        rows, columns = _sample_places(scene, labels, classes)
        offsets = np.arange(-REACH, REACH + 1)
        down = (rows[:, None] + offsets).clip(0, scene.shape[0] - 1)
        across = (columns[:, None] + offsets).clip(0, scene.shape[1] - 1)
        windows = planes_of(scene.unit((down.repeat(len(offsets), axis=1), np.tile(across, len(offsets)))))
        planes = windows.shape[2]
        taps = _taps(planes)
        points = windows[:, (taps[:, 0] + REACH) * len(offsets) + taps[:, 1] + REACH, taps[:, 2]]
        origin = points.mean(axis=0)
        moments = Moments.of(points.astype(np.float64) - origin, labels[rows, columns], classes)
        covariances = moments.covariances(moments.pooled(0), _PRIOR_SAMPLES) + _NOISE_VARIANCE * np.eye(len(taps))

        filters = np.zeros((classes, ALONE + 1, planes, len(taps)), np.float32)
        sides = taps[:, 0] < 0, taps[:, 0] > 0, taps[:, 1] < 0, taps[:, 1] > 0, np.zeros(len(taps), np.bool_)
        for side, known in enumerate(sides):
            # The last rows of a whitening matrix give the error of the last values, given those before them.
            order = np.r_[np.flatnonzero(known), :planes]
            whiteners = np.linalg.inv(np.linalg.cholesky(covariances[:, order[:, None], order]))
            filters[:, side][..., order] = whiteners[:, -planes:]
        return cls(taps, (moments.means + origin).astype(np.float32), filters)

    def windows(self, planes: Floats, pixels: Array) -> Floats:
        """The values around the flat indices `pixels` of `planes`, of shape (pixels, taps)."""
        _, width, count = planes.shape
        padded = cv2.copyMakeBorder(planes, REACH, REACH, REACH, REACH, cv2.BORDER_REFLECT_101).ravel()
        corners = (pixels + pixels // width * 2 * REACH).astype(np.intp) * count
        starts = ((self.taps[:, 0] + REACH) * (width + 2 * REACH) + self.taps[:, 1] + REACH) * count + self.taps[:, 2]
        return np.stack([padded[start:].take(corners) for start in starts], axis=1)

    def costs(self, label: int, windows: Floats) -> Floats:
        """Negative log densities under one class, up to a constant, of shape (sides, pixels)."""
        filters = self.filters[label]
        sides, planes, taps = filters.shape
        errors = (filters.reshape(-1, taps) @ windows.T).reshape(sides, planes, -1)
        errors -= (filters @ self.means[label])[..., None]
        log_scales = np.log(np.diagonal(filters, axis1=1, axis2=2)).sum(axis=1, keepdims=True)
        return np.asarray((_FREEDOM + planes) / 2 * np.log(_FREEDOM + np.square(errors).sum(axis=1)) - log_scales)


def planes_of(unit: Floats) -> Floats:
    """The `perceptual` channels of an image; if there are many, the means of three runs of them."""
    channels = perceptual(unit)
    if channels.shape[2] <= _MOST_PLANES:
        return channels
    return np.dstack([run.mean(axis=2) for run in np.array_split(channels, _MOST_PLANES, axis=2)])


def _taps(planes: int) -> Array:
    """A disc in the first plane, which carries most of the texture, and a small square in the others."""
    around = [(y, x) for y in range(-REACH, REACH + 1) for x in range(-REACH, REACH + 1) if y or x]
    disc = [(y, x, 0) for y, x in around if math.hypot(y, x) < REACH + 0.5]
    squares = [(y, x, plane) for y, x in around if math.hypot(y, x) < 1.5 for plane in range(1, planes)]
    return np.array([(0, 0, plane) for plane in range(planes)] + disc + squares)


def _sample_places(scene: Scene, labels: Labels, classes: int) -> tuple[Array, Array]:
    """Rows and columns at random, since a lattice could fall in step with a weave."""
    places = np.random.default_rng(0).integers(labels.size, size=min(_PLACES, labels.size))
    if scene.valid is not None and (valid := scene.valid.ravel()[places]).any():
        places = places[valid]
    found = labels.ravel()[places]
    return np.divmod(np.concatenate([places[found == label][:_SAMPLES] for label in range(classes)]), scene.shape[1])
