"""A bounded sample of images to fit on, in which each pixel keeps its neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from texseg.arrays import Array, Bools, Floats
from texseg.scene import EVERYWHERE, Scene
from texseg.tiling import Window

_CORE, _MARGIN = 20, 6  # a crop, and the rim that its filters read
_FEWEST_CROPS, _MOST_CROPS = 80, 768
_SAMPLED_SHARE = 1 / 8


@dataclass(frozen=True)
class Sample:
    planes: Floats
    """Shape (channels, height, width): a small image, or crops of large ones stacked up."""
    counted: Bools
    """False on the rims of crops, and where a pixel is left out."""

    def points(self, planes: Array, most: int) -> Array:
        """An even selection of the counted pixels of `planes`, of shape (points, channels)."""
        return planes.reshape(len(planes), -1).take(spread_over(self.counted, most), axis=1).T


def planes_of(scene: Scene, window: Window = EVERYWHERE) -> Floats:
    return np.ascontiguousarray(np.moveaxis(scene.unit(window), 2, 0))


def valid_in(scene: Scene, window: Window = EVERYWHERE) -> Bools:
    return np.ones(scene.pixels[window].shape[:2], np.bool_) if scene.valid is None else scene.valid[window]


def spread_over(chosen: Bools, most: int) -> Array:
    """At most `most` of the flat indices where `chosen` is true, evenly spread, yet in step with no pattern."""
    count = np.count_nonzero(chosen)
    if count <= most:
        return np.flatnonzero(chosen)
    steps = np.arange(most)
    ranks = ((steps + steps * 0.618034 % 1) * (count / most)).astype(np.intp)  # golden-ratio offsets never repeat
    return ranks if count == chosen.size else np.flatnonzero(chosen)[ranks]


def sample_scenes(scenes: Sequence[Scene]) -> Sample:
    first = scenes[0]
    if len(scenes) == 1 and first.shape[0] * first.shape[1] <= _FEWEST_CROPS * (_CORE + 2 * _MARGIN) ** 2:
        return Sample(planes_of(first), valid_in(first))
    used = [_cells_in_use(scene) for scene in scenes]
    cells = np.concatenate([each.ravel() for each in used])
    wanted = max(min(int(_SAMPLED_SHARE * cells.sum()), _MOST_CROPS // first.channels), _FEWEST_CROPS)
    chosen, starts = spread_over(cells, wanted), np.cumsum([0] + [each.size for each in used])
    crops = [
        _crops(scene, *np.divmod(chosen[(start <= chosen) & (chosen < start + own.size)] - start, own.shape[1]))
        for scene, own, start in zip(scenes, used, starts[:-1], strict=True)
    ]
    pixels, counted = (np.concatenate(parts) for parts in zip(*crops, strict=True))
    # Side by side they make long rows, which filters are fastest on.
    planes = pixels.transpose(3, 1, 0, 2).reshape(first.channels, counted.shape[1], -1)
    return Sample(np.ascontiguousarray(planes), np.hstack(list(counted)))


def _cells_in_use(scene: Scene) -> Bools:
    tops, lefts = (np.arange(0, length, _CORE) for length in scene.shape)
    if scene.valid is None:
        return np.ones((len(tops), len(lefts)), np.bool_)
    return np.asarray(np.logical_or.reduceat(np.logical_or.reduceat(scene.valid, lefts, axis=1), tops))


def _crops(scene: Scene, cell_rows: Array, cell_columns: Array) -> tuple[Floats, Bools]:
    rows, core_rows = _span(cell_rows, scene.shape[0])
    columns, core_columns = _span(cell_columns, scene.shape[1])
    where, counted = (rows[:, :, None], columns[:, None]), core_rows[:, :, None] & core_columns[:, None]
    return scene.unit(where), counted if scene.valid is None else counted & scene.valid[where]


def _span(cells: Array, length: int) -> tuple[Array, Bools]:
    """Along one axis, each cell's indices with its rim, reflected into the image, and which are its own."""
    steps = np.arange(-_MARGIN, _CORE + _MARGIN)
    places = _CORE * cells[:, None] + steps
    reflected = np.pad(np.arange(length), (_MARGIN, _CORE + _MARGIN), "reflect")[places + _MARGIN]
    return reflected, (steps >= 0) & (steps < _CORE) & (places < length)
