"""Bring a drawn texture's power spectrum to its sample's, by a small linear filter.

A model that predicts each pixel well may still drift, once it is fed its own draws, to a smoother or a rougher grain.
"""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from texseg.arrays import Bools, Doubles, Floats
from texseg.clustering.kmeans import sample_of
from texseg.synthesis.task import whole_squares

_SIDE = 11  # of the patches that are measured, and of the filter
_PATCHES = 2000
_MOST_GAIN = 2.0
_FLOOR = 1e-7  # a power that is lost in rounding


def with_spectrum_of(sample: Floats, usable: Bools, drawn: Floats, rng: np.random.Generator, *, wraps: bool) -> Floats:
    """`drawn` with the mean and the spectrum of the `usable` part of `sample`. Both are (height, width, channels)."""
    corners = whole_squares(usable, _SIDE)
    if not corners.any():
        return drawn
    wanted_mean, mean = sample[usable].mean(axis=0, dtype=np.float64), drawn.mean(axis=(0, 1), dtype=np.float64)
    wanted = _power(sample, wanted_mean, corners, rng)
    found = _power(drawn, mean, whole_squares(np.ones(drawn.shape[:2], np.bool_), _SIDE), rng)
    taps = np.fft.fftshift(np.fft.ifft2(np.sqrt(wanted / found).clip(1 / _MOST_GAIN, _MOST_GAIN)).real)
    filtered, radius = np.empty_like(drawn), _SIDE // 2
    for channel, shift in enumerate(wanted_mean - taps.sum() * mean):
        padded = np.pad(drawn[..., channel], radius, "wrap" if wraps else "reflect")
        filtered[..., channel] = cv2.filter2D(padded, -1, taps, delta=shift)[radius:-radius, radius:-radius]
    return filtered


def _power(picture: Floats, mean: Doubles, corners: Bools, rng: np.random.Generator) -> Doubles:
    """Welch's estimate, from patches at some of the `corners`, averaged over the channels."""
    places = np.unravel_index(sample_of(np.flatnonzero(corners), _PATCHES // len(mean) + 1, rng), corners.shape)
    patches = sliding_window_view(picture, (_SIDE, _SIDE), axis=(0, 1))[places] - mean[:, None, None]
    taper = np.hanning(_SIDE + 2)[1:-1]
    return np.asarray(np.square(np.abs(np.fft.fft2(patches * np.outer(taper, taper)))).mean(axis=(0, 1)) + _FLOOR)
