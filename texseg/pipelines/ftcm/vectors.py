"""The vector that stands for a pixel: a linear function of the values in a small window around it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from texseg.arrays import Array, Floats
from texseg.pipelines.base import Example
from texseg.scene import Scene

REACH = 2
_SQUARE = [(down, across) for down in range(-REACH, REACH + 1) for across in range(-REACH, REACH + 1)]
_OFFSETS = {
    "square": _SQUARE,
    "star": [(down, across) for down, across in _SQUARE if abs(down) + abs(across) != 3],
    "diamond": [(down, across) for down, across in _SQUARE if abs(down) + abs(across) <= 2],
}
_MID_GREY = 0.5  # brightness counts from here: from black, all atoms would be nearly parallel
_KEPT_MEAN = 0.5  # the share of a window's mean that stays, since lighting changes it more than texture does
_COLOUR_WEIGHT = 1.5
_CONSTANT = 0.1  # a sparse model fits x and 2x alike; beside a constant entry, they differ
_GAIN, _SHIFT = 0.15, 0.25  # deviations, in `relit`: of the log of the contrast, and as a share of the contrast


class Window(NamedTuple):
    """A pixel's vector is `values @ projection + shift`, where `values` lists each channel at each of the `offsets`."""

    offsets: Floats
    projection: Floats
    shift: Floats

    @classmethod
    def named(cls, name: str, channels: int) -> "Window":
        """The brightness at each offset, the mean colour, and a constant."""
        offsets = np.array(_OFFSETS[name], np.float32)
        count = len(offsets)
        brightness = np.kron(np.eye(count) - (1 - _KEPT_MEAN) / count, np.full((channels, 1), 1 / channels))
        hues = np.linalg.svd(np.ones((1, channels)))[2][1:].T  # orthonormal, and at right angles to grey
        colour = np.tile(hues * _COLOUR_WEIGHT / count, (count, 1))  # one pixel's own is mostly noise
        projection = np.hstack([brightness, colour, np.zeros((count * channels, 1))]).astype(np.float32)
        shift = np.zeros(projection.shape[1], np.float32)
        shift[:count], shift[-1] = -_KEPT_MEAN * _MID_GREY, _CONSTANT
        return cls(offsets, projection, shift)

    def at(self, scene: Scene, pixels: Array) -> Floats:
        """The vectors at flat indices. The image is mirrored at its edges."""
        (rows, columns), (down, across) = np.divmod(pixels[:, None], scene.shape[1]), self._steps
        places = _mirrored(rows + down, scene.shape[0]), _mirrored(columns + across, scene.shape[1])
        return self._project(scene.unit(places))

    def over(self, scene: Scene, rows: Array, columns: Array) -> Floats:
        """As `at`, but quicker, for the block of these consecutive rows and columns."""
        spans = (np.arange(span[0] - REACH, span[-1] + REACH + 1) for span in (rows, columns))
        padded = scene.unit(np.ix_(*map(_mirrored, spans, scene.shape)))
        shifted = sliding_window_view(padded, (len(rows), len(columns)), axis=(0, 1))
        down, across = self._steps + REACH
        return self._project(shifted[down, across].reshape(len(self.projection), -1).T)

    @property
    def _steps(self) -> Array:
        return self.offsets.T.astype(np.intp)

    def _project(self, values: Floats) -> Floats:
        vectors = values.reshape(len(values), len(self.projection)) @ self.projection
        vectors += self.shift
        return vectors


def training_vectors(
    examples: Sequence[Example], label: int, window: Window, most: int, rng: np.random.Generator
) -> Floats:
    """Up to `most` vectors, drawn evenly from all the pixels that are marked `label`."""
    marked = [(example.scene, example.marks) for example in examples if example.marks is not None]
    counts = np.array([np.count_nonzero(marks == label) for _, marks in marked])
    shares = rng.multivariate_hypergeometric(counts, min(most, int(counts.sum())))
    return np.concatenate(
        [
            window.at(scene, rng.choice(np.flatnonzero(marks == label), share, replace=False))
            for (scene, marks), share in zip(marked, shares, strict=True)
            if share
        ]
    )


def relit(vectors: Floats, window: Window, rng: np.random.Generator) -> Floats:
    """One class's `vectors`, each at a slightly different contrast and brightness, as the class may have elsewhere.

    The changes are in proportion to the class's own contrast, so that flat classes stay apart.
    """
    result = vectors.copy()
    greys = result[:, : len(window.offsets)]
    detail = greys - greys.mean(axis=1, keepdims=True)
    gains, shifts = rng.standard_normal((2, len(vectors), 1), np.float32)
    greys += np.expm1(_GAIN * gains) * detail + _SHIFT * detail.std() * shifts
    return result


def _mirrored(places: Array, length: int) -> Array:
    return np.asarray(length - 1 - np.abs(length - 1 - np.abs(places)))
