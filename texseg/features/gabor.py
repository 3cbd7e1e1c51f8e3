"""The texture features that the pipelines share: log-Gabor energies and colour, for each cell of pixels."""

import cv2
import numpy as np
from scipy.fft import next_fast_len

from texseg.arrays import Floats
from texseg.features.bank import Bank
from texseg.features.cells import cell_grid, smooth
from texseg.features.colour import lightness, perceptual
from texseg.scene import Scene
from texseg.tiling import Tile, map_tiles, tiles

__all__ = ["DEFAULT_BANK", "Bank", "feature_count", "gabor_features", "smooth"]

DEFAULT_BANK = Bank()

# On an 8-bit scale. They keep rounding noise in flat areas from looking like texture.
_ENERGY_FLOOR = 0.3
_VARIANCE_FLOOR = 1.0

_TILE_SIDE = 768


def feature_count(bank: Bank, channels: int) -> int:
    return bank.filters + 2 * channels


def gabor_features(image: Scene | Floats, bank: Bank = DEFAULT_BANK) -> Floats:
    """Describe the texture of each cell.

    Parameters
    ----------
    image : Scene, or array of shape (height, width) or (height, width, channels) from 0 to 1
        Three channels are RGB.
    bank : Bank
        The filters, and the size of a cell.

    Returns
    -------
    features : float32 array of shape (rows, columns, `feature_count`)
        The log of each filter's mean magnitude in the lightness, angles changing fastest; then the mean of each
        `perceptual` channel, on an 8-bit scale; then the log of each one's variance. None is smoothed or standardised.
    """
    pixels = image.pixels if isinstance(image, Scene) else np.atleast_3d(image)
    features = np.empty((*cell_grid(pixels.shape, bank.cell), feature_count(bank, pixels.shape[2])), np.float32)

    def describe(tile: Tile) -> None:
        unit = image.unit(tile.padded) if isinstance(image, Scene) else np.asarray(pixels[tile.padded], np.float32)
        channels, core = perceptual(unit), features[_in_cells(tile.core, bank.cell)]
        core[..., : bank.filters] = _log_energies(lightness(channels), tile, bank)
        core[..., bank.filters :] = _moments(channels[tile.inner], bank.cell)

    map_tiles(describe, tiles(pixels.shape, max(_TILE_SIDE, 6 * bank.reach), margin=bank.reach, align=bank.cell))
    return features


def _in_cells(window: tuple[slice, ...], cell: int) -> tuple[slice, ...]:
    return tuple(slice(span.start // cell, -(-span.stop // cell)) for span in window)


def _log_energies(plane: Floats, tile: Tile, bank: Bank) -> Floats:
    cell, margin = bank.cell, bank.reach // bank.cell
    rows, columns = (span.stop - span.start for span in _in_cells(tile.core, cell))
    # Mirror what the image lacks of the margin, and then on to a size that transforms quickly.
    height, width = (cell * next_fast_len(count + 2 * margin, real=True) for count in (rows, columns))
    top, left = (bank.reach - span.start for span in tile.inner)
    bottom, right = height - top - plane.shape[0], width - left - plane.shape[1]
    padded = np.asarray(cv2.copyMakeBorder(plane, top, bottom, left, right, cv2.BORDER_REFLECT), np.float32)
    energies = bank.energies(padded, rows, columns)
    energies += np.float32(_ENERGY_FLOOR)
    return np.log(energies, out=energies).swapaxes(1, 2)


def _moments(channels: Floats, cell: int) -> Floats:
    height, width, count = channels.shape
    rows, columns = cell_grid(channels.shape, cell)
    moments = np.empty((2, count, rows, columns), np.float32)
    for index, plane in enumerate(cv2.split(channels)):
        whole = cv2.copyMakeBorder(plane, 0, -height % cell, 0, -width % cell, cv2.BORDER_REFLECT)
        mean, square = (cv2.resize(x, (columns, rows), interpolation=cv2.INTER_AREA) for x in (whole, whole * whole))
        moments[:, index] = mean, np.log(np.maximum(square - mean * mean, 0) + _VARIANCE_FLOOR)
    return np.moveaxis(moments.reshape(-1, rows, columns), 0, 2)
