"""Describe each cell by how much it shows of small patterns learnt from the marks (after Coates and Ng, 2011).

Unlike Gabor energies, these tell a bright line from a dark one, and a spot from an edge.
Stored models were fitted on this description: changing it changes what those models predict.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from texseg.arrays import Array, Floats
from texseg.clustering.kmeans import kmeans, squared_distances
from texseg.features.cells import smooth
from texseg.features.colour import lightness, perceptual
from texseg.features.gabor import Bank, feature_count, gabor_features
from texseg.kernels import kernel

CELL, SCALES, SIDE = 4, 3, 5
BANK = Bank(frequencies=(0.06, 0.11, 0.2, 0.36), angles=6, bandwidth=0.5, cell=CELL)
"""For new vocabularies; each stores its own."""

_PATTERNS, _COLOURS = 32, 16
_SAMPLES = 4000
_WHITENING_RIDGE = 0.1
_ROWS_AT_ONCE = 8


@dataclass(frozen=True)
class Vocabulary:
    filters: Floats
    """Shape (`SCALES`, `SIDE` squared + 1, patterns), with the biases last."""
    colours: Floats
    """Shape (colours, channels), on the scale of `perceptual`."""
    bank: Bank = BANK

    @classmethod
    def learn(cls, pictures: Sequence[Floats], rng: np.random.Generator) -> Self:
        """From pictures of shape (height, width, channels), from 0 to 1."""
        each, pixels, patches = _SAMPLES // len(pictures), [], []
        for channels in map(_whole_cells, pictures):
            pixels.append(_drawn(channels, each, rng))
            patches.append([_drawn(_windows(plane), each, rng) for plane in _scales(channels)])
        filters = [_filters(np.concatenate(scale), rng) for scale in zip(*patches, strict=True)]
        return cls(np.stack(filters), kmeans(np.concatenate(pixels), _COLOURS, rng, restarts=1, iterations=5).centres)

    @property
    def size(self) -> int:
        colours, channels = self.colours.shape
        return int(feature_count(self.bank, channels) + 2 * SCALES * self.filters.shape[2] + colours)

    def describe(self, unit: Floats) -> Floats:
        """Features of shape (rows, columns, `size`) for pixels of shape (height, width, channels), from 0 to 1."""
        channels = _whole_cells(unit)
        counts = [_pattern_counts(plane, self.filters[n], CELL >> n) for n, plane in enumerate(_scales(channels))]
        shares = [np.sqrt(smooth(part, 0.6)) for part in (*counts, self._colour_counts(channels))]
        return np.dstack([smooth(gabor_features(unit, self.bank), 0.5), *shares])

    def _colour_counts(self, channels: Floats) -> Floats:
        half = _halved(channels)
        nearness = 1 / np.square(squared_distances(half.reshape(-1, channels.shape[2]), self.colours).T + 25)
        nearness /= nearness.sum(axis=0)
        return np.dstack([_halved(plane.reshape(half.shape[:2])) for plane in nearness])


def _whole_cells(unit: Floats) -> Floats:
    height, width, _ = unit.shape
    return perceptual(np.pad(unit, ((0, -height % CELL), (0, -width % CELL), (0, 0)), "symmetric"))


def _windows(plane: Floats) -> Floats:
    return sliding_window_view(np.pad(plane, SIDE // 2, "reflect"), (SIDE, SIDE))


def _drawn(image: Floats, count: int, rng: np.random.Generator) -> Floats:
    rows, columns = rng.integers(image.shape[:2], size=(count, 2)).T
    return np.reshape(image[rows, columns], (count, -1))


def _halved(image: Array) -> Floats:
    return np.asarray((image[::2, ::2] + image[::2, 1::2] + image[1::2, ::2] + image[1::2, 1::2]) / 4, np.float32)


def _scales(channels: Floats) -> list[Array]:
    full = lightness(channels) / np.float32(255)
    half = _halved(cv2.GaussianBlur(full, (3, 3), 0.6))
    return [full, half, cv2.GaussianBlur(_halved(half), (3, 3), 0.4)]


def _filters(samples: Floats, rng: np.random.Generator) -> Floats:
    """The directions in which whitened patches cluster, whatever their sign."""
    centring = np.eye(SIDE**2) - 0.8 / SIDE**2  # leaves a little of a patch's brightness
    patches = (samples - samples.mean()) @ centring
    patches /= np.sqrt(patches.std(axis=1, keepdims=True) + 0.01)
    variances, axes = np.linalg.eigh(patches.T @ patches / len(patches))
    whitening = axes / np.sqrt(variances + _WHITENING_RIDGE * variances.mean() + 1e-6)
    points = _unit_rows(patches @ whitening) * np.where(patches[:, [SIDE**2 // 2]] < 0, -1, 1)
    centres = kmeans(points, _PATTERNS, rng, restarts=1, iterations=6).centres
    filters = centring @ whitening @ _unit_rows(np.resize(centres, (_PATTERNS, SIDE**2))).T
    return np.vstack([filters, -samples.mean() * filters.sum(axis=0)]).astype(np.float32)


def _unit_rows(rows: Array) -> Array:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9))


def _pattern_counts(plane: Floats, filters: Floats, cell: int) -> Floats:
    height, width = plane.shape
    padded = np.pad(plane, SIDE // 2, "reflect")
    counts = np.zeros((height // cell, width // cell, 2 * filters.shape[1]), np.float32)
    for top in range(0, height, _ROWS_AT_ONCE):
        responses = _patches(padded[top : top + _ROWS_AT_ONCE + SIDE - 1]).T @ filters
        _pool(responses, cell, counts[top // cell :])
    return counts


@kernel
def _patches(padded: Floats) -> Floats:
    """A column for each pixel: its patch, and a one for the bias."""
    height, width = padded.shape[0] - SIDE + 1, padded.shape[1] - SIDE + 1
    patches = np.ones((SIDE * SIDE + 1, height * width), np.float32)
    for tap in range(SIDE * SIDE):
        for y in range(height):
            source, out = padded[y + tap // SIDE, tap % SIDE :], patches[tap, y * width :]
            for x in range(width):
                out[x] = source[x]
    return patches


@kernel
def _pool(responses: Floats, cell: int, counts: Floats) -> None:
    """Average over each cell how far a response, of either sign, stands out from the others at its pixel."""
    patterns, width, zero = responses.shape[1], counts.shape[1] * cell, np.float32(0)
    for y in range(len(responses) // width):
        for column in range(counts.shape[1]):
            positive, negative = counts[y // cell, column, :patterns], counts[y // cell, column, patterns:]
            for x in range(column * cell, (column + 1) * cell):
                response, typical = responses[y * width + x], zero
                for i in range(patterns):
                    typical += abs(response[i])
                typical /= np.float32(patterns)
                gain = np.float32(1) / (np.float32(cell * cell) * np.sqrt(typical + np.float32(0.02)))
                for i in range(patterns):
                    positive[i] += max(response[i] - typical, zero) * gain
                    negative[i] += max(-response[i] - typical, zero) * gain
