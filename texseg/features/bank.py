"""A bank of log-Gabor filters (Field, 1987), applied in the frequency domain.

Each filter passes only a patch of the spectrum. The inverse transform of that patch alone is the filter's response
at every `step`-th pixel, times a wave that its magnitude ignores: a transform `step` squared times smaller.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from texseg.arrays import Array, Floats
from texseg.kernels import kernel

Spectrum = NDArray[np.complex64]

_ANGULAR_WIDTH = 0.6  # sigma, as a share of the angle between neighbouring filters
_PATCH_WIDTH = 1.3  # the least side of a filter's patch, as a multiple of its frequency
_TAPER = 0.12  # the share of a patch's side that fades out at each end, so that the filter does not ring


@dataclass(frozen=True)
class Bank:
    """Filters at each frequency and angle, and the cells that their magnitudes are averaged over."""

    frequencies: tuple[float, ...] = (0.06, 0.11, 0.2, 0.36)
    """In cycles a pixel."""
    angles: int = 6
    """Evenly spaced over half a turn. The first answers to vertical stripes."""
    bandwidth: float = 0.5
    """Sigma, in octaves."""
    cell: int = 4
    """Pixels a side."""

    @property
    def filters(self) -> int:
        return len(self.frequencies) * self.angles

    @property
    def reach(self) -> int:
        """How far a filter sees, in pixels: about three sigmas of its envelope, in whole cells."""
        return self.cell * math.ceil(1.5 / min(self.frequencies) / self.cell)

    def magnitudes(self, plane: Floats) -> Iterator[tuple[Floats, int]]:
        """Each filter's magnitude at the centre of every block of `step` pixels a side, with that `step`.

        The sides of `plane` are multiples of the cell, and wrap round. Angles change fastest.
        """
        half = fft.rfft2(plane - plane.mean())
        for top, left, gain, step in _filters(self, plane.shape):
            yield np.abs(fft.ifft2(_patch(half, top, left, gain), overwrite_x=True)), step


@kernel
def _patch(half: Spectrum, top: int, left: int, gain: Spectrum) -> Spectrum:
    """`gain` times the spectrum from wave number (top, left), whose negative columns mirror the stored `half`."""
    patch = np.empty_like(gain)
    mirrored = min(max(-left, 0), gain.shape[1])
    for row in range(len(gain)):
        opposite = half[-(top + row) % len(half)]
        for column in range(mirrored):
            patch[row, column] = opposite[np.uintp(-left - column)].conjugate() * gain[row, column]
        stored, gains, out = half[top + row, left + mirrored :], gain[row, mirrored:], patch[row, mirrored:]
        for column in range(len(out)):
            out[column] = stored[column] * gains[column]
    return patch


@lru_cache(maxsize=8)
def _filters(bank: Bank, shape: tuple[int, int]) -> list[tuple[int, int, Spectrum, int]]:
    filters = []
    for frequency in bank.frequencies:
        widest = max(1, 0.5 / (bank.bandwidth * _PATCH_WIDTH * frequency))
        step = max(step for step in range(1, bank.cell + 1) if bank.cell % step == 0 and step <= widest)
        for angle in (math.pi * turn / bank.angles for turn in range(bank.angles)):
            sine, cosine = math.sin(angle), math.cos(angle)
            top, v, row_gain = _span(shape[0], step, frequency * sine)
            left, u, column_gain = _span(shape[1], step, frequency * cosine)
            v = v[:, None]
            octaves = np.log2(np.maximum(u * u + v * v, 1e-12) / frequency**2) / (2 * bank.bandwidth)
            turns = np.arctan2(v * cosine - u * sine, u * cosine + v * sine) * (bank.angles / math.pi / _ANGULAR_WIDTH)
            gain = np.exp(-np.minimum(octaves * octaves + turns * turns, 60) / 2)  # tinier values would be denormal
            filters.append((top, left, gain * row_gain[:, None] * column_gain, step))
    return filters


def _span(length: int, step: int, centre: float) -> tuple[int, Floats, Array]:
    """Along one axis of the spectrum: a patch's first wave number, its frequencies, and its taper, shift and scale."""
    size = length // step
    # A log-Gabor filter's longer tail is on the side away from zero.
    start = min(max(round(length // 2 + 1.15 * centre * length - size / 2), 0), length - size)
    frequencies = (np.arange(start, start + size) - length // 2) / length
    from_end = np.minimum(np.arange(size), np.arange(size)[::-1]) + 0.5
    taper = np.sin(np.minimum(from_end / (_TAPER * size), 1) * np.pi / 2) ** 2
    to_block_centres = np.exp(1j * np.pi * (step - 1) * frequencies)
    gain = taper * to_block_centres / step
    return start - length // 2, frequencies.astype(np.float32), gain.astype(np.complex64)
