"""An image's features on two grids: cells, and blocks of 2×2 cells, which are steadier and four times fewer."""

import math
from dataclasses import dataclass

import numpy as np

from texseg.arrays import Bools, Floats
from texseg.features.cells import cell_grid, valid_cells
from texseg.features.gabor import Bank, feature_count, gabor_features
from texseg.scene import Scene
from texseg.tiling import Tile, map_tiles, tiles

_MOST_VALUES = 2**25  # in the features of one image
_TILE_SIDE = 704
_GREY_LEVELS = 25  # that differ about as much as a unit of log energy


@dataclass(frozen=True)
class Grid:
    features: Floats
    """Shape (rows, columns, features)."""
    valid: Bools
    """At least one is."""

    def blocks(self) -> "Grid":
        rows, columns = self.valid.shape
        even = self.features
        if rows % 2 or columns % 2:
            even = np.pad(even, ((0, rows % 2), (0, columns % 2), (0, 0)), "edge")
        pairs = even[::2] + even[1::2]
        return Grid(np.asarray((pairs[:, ::2] + pairs[:, 1::2]) / 4, np.float32), valid_cells(self.valid, 2))

    def thinned(self, most: int) -> "Grid":
        """Evenly spaced rows and columns, with about `most` valid places or fewer."""
        step = math.ceil(math.sqrt(np.count_nonzero(self.valid) / most))
        row, column = np.unravel_index(self.valid.argmax(), self.valid.shape)
        kept = np.s_[row % step :: step, column % step :: step]
        return Grid(np.ascontiguousarray(self.features[kept]), self.valid[kept].copy())


def describe(scene: Scene, bank: Bank) -> tuple[Grid, int]:
    """The cells of an image, and how many pixels apart they are. Of a huge one, only every n-th is kept."""
    count = feature_count(bank, scene.channels)
    step = math.ceil(math.sqrt(math.prod(cell_grid(scene.shape, bank.cell)) * count / _MOST_VALUES))
    spacing = step * bank.cell
    features = gabor_features(scene, bank) if step == 1 else _sparse_features(scene, bank, step)
    features[..., bank.filters : bank.filters + scene.channels] /= _GREY_LEVELS
    valid = np.ones(features.shape[:2], np.bool_) if scene.valid is None else valid_cells(scene.valid, spacing)
    return Grid(features, valid), spacing


def _sparse_features(scene: Scene, bank: Bank, step: int) -> Floats:
    spacing = step * bank.cell
    features = np.empty((*cell_grid(scene.shape, spacing), feature_count(bank, scene.channels)), np.float32)

    def sample(tile: Tile) -> None:
        cells = gabor_features(scene.unit(tile.padded), bank)
        core = features[tuple(slice(span.start // spacing, -(-span.stop // spacing)) for span in tile.core)]
        rows, columns = (
            np.minimum(span.start // bank.cell + step // 2 + step * np.arange(wanted), length - 1)
            for span, wanted, length in zip(tile.inner, core.shape, cells.shape, strict=False)
        )
        core[:] = cells[rows[:, None], columns]

    map_tiles(sample, tiles(scene.shape, _TILE_SIDE, margin=bank.reach, align=spacing))
    return features
