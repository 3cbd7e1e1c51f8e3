"""What each superpixel looks like, as numbers and as shares of the words of small vocabularies."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from texseg.arrays import Array, Bytes, Floats, Ints
from texseg.clustering.kmeans import kmeans, nearest, sample_of, squared_distances
from texseg.kernels import kernel
from texseg.superpixels.colours import PER_LAB_UNIT

_OCTAVES = 3
_GRAIN_FLOOR = 0.5
"""Contrast below this many grey levels a pixel counts as no texture."""
_COLOUR_WORDS = 96
_VAGUENESS = 0.3
"""Words nearer than this share their points, so that a plain image has no needless distinctions."""
_SAMPLED = 1000
_WORD_SCALE = np.array([0.6, PER_LAB_UNIT, PER_LAB_UNIT], np.float32)
"""Lightness counts for less than hue in naming a colour, since shading changes it within one object."""


@dataclass(frozen=True)
class Appearance:
    """A row for each superpixel."""

    areas: Floats
    centres: Floats
    """x and y."""
    means: Floats
    """The mean colour."""
    textures: Floats
    """The log contrast along four directions and in spots, at each of three octaves."""

    @classmethod
    def of(cls, colours: Bytes, regions: Ints) -> Self:
        height, width = regions.shape
        count, planes = int(regions.max()) + 1, np.ones((height, width, 6), np.float32)
        planes[..., 1], planes[..., 2], planes[..., 3:] = np.arange(width), np.arange(height)[:, None], colours
        sums = _sum_over(regions, count, planes, 0)
        areas, lightness, contrasts = sums[:, :1], colours[..., 0].astype(np.float32), []
        for octave in range(_OCTAVES):
            contrasts.append(_sum_over(regions, count, _contrasts(lightness), octave) / areas)
            lightness = np.asarray(cv2.pyrDown(lightness), np.float32)
        textures = np.log(np.hstack(contrasts) + np.float32(_GRAIN_FLOOR))
        return cls(areas[:, 0], sums[:, 1:3] / areas, sums[:, 3:] / areas, textures)


def in_word_space(colours: Array) -> Floats:
    return np.asarray(colours.reshape(-1, 3) * _WORD_SCALE, np.float32)


def colour_words(colours: Bytes, regions: Ints, count: int) -> tuple[Floats, Floats]:
    """A palette for the image, and the share of each of `count` superpixels that each of its colours takes."""
    points = in_word_space(colours[::2, ::2])
    palette = _vocabulary(points, _COLOUR_WORDS)
    pairs = regions[::2, ::2].ravel() * len(palette) + nearest(points, palette)
    counts = np.bincount(pairs, minlength=count * len(palette)).reshape(count, -1).astype(np.float32)
    return palette, counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)


def soft_words(points: Floats, words: int) -> Floats:
    """How much each point belongs to each of about `words` clusters."""
    distances = squared_distances(points, _vocabulary(points, words))
    least = distances.min(axis=1, keepdims=True)
    shares = np.exp(np.maximum((least - distances) / (1.2 * least.mean() + _VAGUENESS), -20))
    return np.ascontiguousarray(shares / shares.sum(axis=1, keepdims=True), np.float32)


def word_odds(shares: Floats, areas: Floats, of_object: Array, of_background: Array, doubt: float) -> Floats:
    """The log of how much more of the object than of the background each word makes up.

    Each superpixel counts towards the two by the given amounts, and `doubt` of the whole image is added to both.
    """
    counts = np.array([(areas * amount).astype(np.float32) @ shares for amount in (of_object, of_background, 1)])
    in_object, in_background, overall = counts / (counts.sum(axis=1, keepdims=True) + np.float32(1e-6))
    floor = doubt * overall + np.float32(1e-7)
    return np.asarray(np.log((in_object + floor) / (in_background + floor)), np.float32)


def _vocabulary(points: Floats, words: int) -> Floats:
    rng = np.random.default_rng(0)  # what is prepared serves every request, whatever its seed
    return kmeans(sample_of(points, _SAMPLED, rng), min(words, len(points)), rng, restarts=1, iterations=3).centres


def _contrasts(lightness: Floats) -> Floats:
    across, down = (cv2.Sobel(lightness, -1, dx, 1 - dx, scale=1 / 8) for dx in (1, 0))
    spots = cv2.Laplacian(lightness, -1, scale=1 / 4)
    diagonals = (cv2.addWeighted(across, 0.5**0.5, down, sign * 0.5**0.5, 0) for sign in (1, -1))
    # The blur keeps a superpixel that lies along one stripe like the one that lies along the next.
    return np.asarray(cv2.blur(np.abs(cv2.merge([across, down, *diagonals, spots])), (3, 3)), np.float32)


@kernel
def _sum_over(regions: Ints, count: int, planes: Floats, octave: int) -> Floats:
    """Each region's total of `planes`, which have been halved in size `octave` times."""
    sums = np.zeros((count, planes.shape[2]), np.float32)
    for y in range(regions.shape[0]):
        for x in range(regions.shape[1]):
            region, row, column = np.uint32(regions[y, x]), np.uint32(y >> octave), np.uint32(x >> octave)
            for plane in range(planes.shape[2]):
                sums[region, plane] += planes[row, column, plane]
    return sums
