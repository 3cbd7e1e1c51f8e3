"""On a grey image, a variant that only filters need cluster just 256 levels, each with its count."""

import cv2
import numpy as np

from texseg.arrays import Array, Bytes, Floats
from texseg.pipelines.fuzzy.iteration import Terms
from texseg.pipelines.fuzzy.sampling import planes_of
from texseg.pipelines.fuzzy.spec import FuzzySpec
from texseg.pipelines.fuzzy.variants import FILTERS
from texseg.scene import Scene
from texseg.tiling import Tile, map_tiles, tiles

LEVELS = np.linspace(0, 1, 256, dtype=np.float32)
LEVEL_TERMS = Terms(LEVELS.reshape(1, 1, 1, -1))

_TILE_SIDE = 512


def applies(spec: FuzzySpec, channels: int) -> bool:
    return channels == 1 and spec.variant in FILTERS


def filtered_levels(scene: Scene, spec: FuzzySpec) -> Bytes:
    if spec.variant == "fcm":
        return scene.bytes()[..., 0]
    levels = np.empty(scene.shape, np.uint8)

    def fill(tile: Tile) -> None:
        filtered = FILTERS[spec.variant](planes_of(scene, tile.padded), spec.alpha)[0]
        levels[tile.core] = np.rint(filtered[tile.inner].clip(0, 1) * 255)

    map_tiles(fill, tiles(scene.shape, _TILE_SIDE, margin=1))
    return levels


def level_counts(levels: Bytes, scene: Scene) -> Array:
    mask = None if scene.valid is None else scene.valid.view(np.uint8)
    return cv2.calcHist([levels], [0], mask, [len(LEVELS)], [0, len(LEVELS)]).ravel().astype(np.float64)


def typical_levels(counts: Array, size: int) -> Array:
    """`size` levels that are distributed as `counts` are."""
    running = np.cumsum(counts)
    return np.asarray(np.searchsorted(running, (np.arange(size) + 0.5) * (running[-1] / size)))


def points_like(counts: Array) -> Floats:
    """A few points for k-means, among which is every level that occurs."""
    return LEVELS[np.r_[typical_levels(counts, 1024), np.flatnonzero(counts)], None]
