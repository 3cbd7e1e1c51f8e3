"""A texture in a dozen numbers: its mean, variance, signal-to-noise ratio and Haar bands (after Barot and Nagmode)."""

import math
from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array, Bools, Doubles

LEVELS = 3
DIRECTIONS = ("x", "y", "xy")
"""The direction of change that each band of a level responds to."""

_FLOOR = 1e-12  # keeps the logarithms of a flat image finite


@dataclass(frozen=True)
class Descriptor:
    mean: float
    variance: float
    bands: Doubles
    """The root mean square of each detail band, of shape (levels, `DIRECTIONS`), finest first."""

    @property
    def snr(self) -> float:
        """The squared mean over the variance, in decibels."""
        return 10 * math.log10(max(self.mean**2, _FLOOR) / self.variance)

    def vector(self) -> Doubles:
        """The mean, then the logarithms of the deviation and of each band."""
        return np.array([self.mean, math.log(self.variance) / 2, *np.log(self.bands).flat])


def describe(grey: Array, valid: Bools | None = None, levels: int = LEVELS) -> Descriptor:
    """Describe the `valid` pixels of a 2-D image.

    The bands are averaged over every position of a block, so that they do not change when the texture shifts.
    A level whose blocks do not fit among the valid pixels reads as flat.
    """
    counted = grey if valid is None else grey[valid]
    mean, variance = float(counted.mean(dtype=np.float64)), float(counted.var(dtype=np.float64))
    smooth = np.asarray(grey, np.float32) - np.float32(mean)
    whole = np.ones(grey.shape, np.bool_) if valid is None else valid
    bands = np.zeros((levels, len(DIRECTIONS)))
    for level in range(levels):
        whole = np.logical_and.reduce(_corners(whole, 2**level))
        if not whole.any():
            break
        a, b, c, d = _corners(smooth, 2**level)
        bands[level] = [_rms(a - b + c - d, whole) / 2, _rms(a + b - c - d, whole) / 2, _rms(a - b - c + d, whole) / 2]
        smooth = (a + b + c + d) / 2
    return Descriptor(mean, max(variance, _FLOOR), np.maximum(bands, _FLOOR))


def _corners(image: Array, step: int) -> tuple[Array, Array, Array, Array]:
    return image[:-step, :-step], image[:-step, step:], image[step:, :-step], image[step:, step:]


def _rms(band: Array, where: Bools) -> float:
    return math.sqrt(np.square(band[where]).mean(dtype=np.float64))
