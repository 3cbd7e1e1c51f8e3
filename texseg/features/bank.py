"""A bank of log-Gabor filters (Field, 1987), applied in the frequency domain.

Each filter passes only a patch of the spectrum. The inverse transform of that patch alone is the filter's response
at every `step`-th pixel, times a wave that its magnitude ignores: a transform `step` squared times smaller.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from texseg.arrays import Array, Floats
from texseg.kernels import kernel

Spectrum = NDArray[np.complex64]
Filter = tuple[int, int, Spectrum, int]
"""The wave numbers of its patch's top left corner, its gain there, and the step between its responses."""

_ANGULAR_WIDTH = 0.6  # sigma, as a share of the angle between neighbouring filters
_PATCH_WIDTH = 1.3  # the least side of a filter's patch, as a multiple of its frequency
_MOST_REMEMBERED = 4_000_000  # gains of one bank at one size: 32 MB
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

    def step(self, frequency: float) -> int:
        """The widest spacing of pixels that divides the cell and still carries a filter's response."""
        widest = max(1, 0.5 / (self.bandwidth * _PATCH_WIDTH * frequency))
        return max(step for step in range(1, self.cell + 1) if self.cell % step == 0 and step <= widest)

    @property
    def responses(self) -> float:
        """How many filter responses are computed for each pixel: the measure of work."""
        return self.angles * sum(self.step(frequency) ** -2.0 for frequency in self.frequencies)

    def energies(self, plane: Floats, rows: int, columns: int) -> Floats:
        """Each filter's mean magnitude in `rows` by `columns` cells, of shape (rows, filters, columns).

        The cells start `reach` pixels from the top left of `plane`, whose sides are whole cells and wrap round.
        """
        half = fft.rfft2(plane - plane.mean())
        filters = _remembered_filters if self.responses * plane.size <= _MOST_REMEMBERED else _filters
        energies = np.empty((rows, self.filters, columns), np.float32)
        for index, (top, left, gain, step) in enumerate(filters(self, plane.shape)):
            response = fft.ifft2(_patch(half, top, left, gain), overwrite_x=True)
            _pool(response.view(np.float32), self.reach // step, self.cell // step, energies, index)
        return energies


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


@kernel
def _pool(response: Floats, margin: int, block: int, energies: Floats, index: int) -> None:
    """Average the magnitudes of `response`, whose real and imaginary parts alternate, over square blocks."""
    rows, _, columns = energies.shape
    sums, share = np.empty(columns * block, np.float32), np.float32(1 / block**2)
    for row in range(rows):
        sums[:] = 0
        for line in range(margin + row * block, margin + (row + 1) * block):
            parts = response[line, 2 * margin :]
            for i in range(len(sums)):
                sums[i] += np.sqrt(parts[2 * i] * parts[2 * i] + parts[2 * i + 1] * parts[2 * i + 1])
        means = energies[row, index]
        means[:] = 0
        for offset in range(block):
            for column in range(columns):
                means[column] += share * sums[np.uintp(column * block + offset)]


@lru_cache(maxsize=8)
def _remembered_filters(bank: Bank, shape: tuple[int, int]) -> Iterable[Filter]:
    return list(_filters(bank, shape))


def _filters(bank: Bank, shape: tuple[int, int]) -> Iterable[Filter]:
    for frequency in bank.frequencies:
        step = bank.step(frequency)
        for angle in (math.pi * turn / bank.angles for turn in range(bank.angles)):
            sine, cosine = math.sin(angle), math.cos(angle)
            top, v, row_gain = _span(shape[0], step, frequency * sine)
            left, u, column_gain = _span(shape[1], step, frequency * cosine)
            v = v[:, None]
            octaves = np.log2(np.maximum(u * u + v * v, 1e-12) / frequency**2) / (2 * bank.bandwidth)
            turns = np.arctan2(v * cosine - u * sine, u * cosine + v * sine) * (bank.angles / math.pi / _ANGULAR_WIDTH)
            gain = np.exp(-np.minimum(octaves * octaves + turns * turns, 60) / 2)  # tinier values would be denormal
            yield top, left, gain * row_gain[:, None] * column_gain, step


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
