"""A texture as one vector. Libraries store these vectors, so their definitions are part of the file format."""

from collections.abc import Sequence

import numpy as np

from texseg.arrays import Doubles, Floats
from texseg.classification.swatches import Swatch
from texseg.features import wavelets
from texseg.features.cells import valid_cells
from texseg.features.colour import perceptual
from texseg.features.gabor import Bank, feature_count, gabor_features

BANK = Bank(frequencies=(0.06, 0.11, 0.2, 0.36), angles=6, bandwidth=0.5, cell=4)
"""For new libraries; each stores its own."""

_CONTRAST = 0.15  # the deviation that every texture is brought to, so that exposure hardly counts
_FLATTEST = 1e-3  # a deviation, as a share of the mean, below which there is no texture to magnify
_NOISE_AREA = 20_000  # pixels, at which chance adds 1 to a squared distance
_RIDGE = 0.02  # keeps the logarithm finite when cells are few or alike

# The weights that put each part on the scale of the covariance's logarithm.
_CELL_MEAN_WEIGHT = 1 / 40
_MEANS_WEIGHT = 0.5
_BRIGHTNESS_WEIGHT = 3
_CHROMA_WEIGHT = 1 / 8

COLOUR_LENGTH = 4
"""The last entries of a covariance descriptor, which are 0 for a grey image."""
WAVELET_LENGTH = 2 + wavelets.LEVELS * len(wavelets.DIRECTIONS)


def covariance_length(bank: Bank) -> int:
    features = feature_count(bank, 1)
    return features * (features + 3) // 2 + 2 + COLOUR_LENGTH


def covariance_descriptor(swatches: Sequence[Swatch], bank: Bank) -> Floats:
    """The matrix logarithm of the Gabor features' covariance, their means, the exposure, and the colour.

    Distances between such logarithms are the log-Euclidean metric of Arsigny et al. (2007).
    """
    planes = [swatch.grey for swatch in swatches]
    greys = np.concatenate([plane[swatch.valid] for plane, swatch in zip(planes, swatches, strict=True)])
    brightness = float(greys.mean())
    deviation = max(float(greys.std()), _FLATTEST * abs(brightness), 1e-9)
    cells = np.vstack(
        [
            gabor_features((plane - brightness) * (_CONTRAST / deviation), bank)[valid_cells(swatch.valid, bank.cell)]
            for plane, swatch in zip(planes, swatches, strict=True)
        ]
    )
    cells[:, bank.filters] *= _CELL_MEAN_WEIGHT
    means = cells.mean(axis=0)
    cells -= means
    exposure = _BRIGHTNESS_WEIGHT * np.clip(brightness, 0, 1), np.log(deviation / max(brightness, deviation))
    parts = _logarithm(cells.T @ cells / len(cells)), _MEANS_WEIGHT * means, exposure, _colour(swatches)
    return np.concatenate(parts, dtype=np.float32)


def covariance_noise(swatches: Sequence[Swatch]) -> float:
    """The squared distance that chance alone puts between a covariance descriptor and its texture's true one."""
    return _NOISE_AREA / sum(int(np.count_nonzero(swatch.valid)) for swatch in swatches)


def wavelet_descriptor(swatches: Sequence[Swatch]) -> Floats:
    """The mean, and the logarithms of the deviation and of nine Haar bands (after Barot and Nagmode)."""
    vectors = [wavelets.describe(swatch.grey, swatch.valid).vector() for swatch in swatches]
    return np.asarray(np.mean(vectors, axis=0), np.float32)


def _logarithm(covariance: Floats) -> Doubles:
    """The upper triangle of the matrix logarithm, weighted to keep the whole matrix's norm."""
    values, vectors = np.linalg.eigh(covariance.astype(np.float64))
    rows, columns = np.triu_indices(len(covariance))
    logarithm = (vectors * np.log(np.maximum(values, 0) + _RIDGE)) @ vectors.T
    return np.asarray(logarithm[rows, columns] * np.where(rows == columns, 1, np.sqrt(2)))


def _colour(swatches: Sequence[Swatch]) -> Floats:
    """The mean and the log spread of CIELAB's a and b."""
    if swatches[0].pixels.shape[2] == 1:
        return np.zeros(COLOUR_LENGTH, np.float32)
    pixels = np.vstack([swatch.pixels[swatch.valid][::5] for swatch in swatches])
    chroma = perceptual(pixels[None].clip(0, 1))[0, :, 1:]
    return np.concatenate([_CHROMA_WEIGHT * chroma.mean(axis=0), np.log1p(chroma.std(axis=0))])
