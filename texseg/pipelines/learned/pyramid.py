"""What surrounds a pixel, measured at every level of a Gaussian pyramid.

Stored models were fitted on these measures: changing one changes what those models predict.
"""

from enum import IntEnum

import cv2
import numpy as np

from texseg.arrays import Array, Floats
from texseg.kernels import kernel
from texseg.scene import Scene
from texseg.tiling import Tile, in_cells, map_tiles, tiles

MOST_LEVELS = 8
GRAIN_LEVEL = 2
"""Coarser levels average the detail of this one as their grain, and that of level 0 as their noise."""

_DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
_TILE_SIDE, _TILE_MARGIN = 384, 8


class Measure(IntEnum):
    """The planes of a level. All before `VALUE` grow with contrast, and ignore an offset of brightness."""

    DEVIATION = 0
    NOISE = 1
    GRAIN = 2
    SLOPE = 3
    MOST_CURVATURE = 4
    LEAST_CURVATURE = 5
    AXIAL_CURVATURE = 6
    DIAGONAL_CURVATURE = 7
    DILATION = 8
    EROSION = 9
    CLOSING = 10
    OPENING = 11
    VALUE = 12
    """The first of the colour axes, which the others follow."""


class Pyramid:
    """The measures of a scene whose channels are mixed by `axes`, of shape (channels + 1, axes).

    The finest level would not fit in memory, so it is made a tile at a time.
    """

    def __init__(self, scene: Scene, axes: Floats, levels: int) -> None:
        self.scene, self.axes = scene, axes
        height, width = scene.shape
        planes = np.empty((3 + axes.shape[1], -(-height // 2), -(-width // 2)), np.float32)

        def halve(tile: Tile) -> None:
            for half, plane in zip(planes, self._planes(tile), strict=True):
                half[in_cells(tile.core, 2)] = cv2.pyrDown(plane)[in_cells(tile.inner, 2)]

        map_tiles(halve, self.tiles())
        self.coarse, current = [], list(planes)
        for level in range(1, levels):
            if level <= GRAIN_LEVEL:
                current[2] = cv2.absdiff(current[3], _blur(current[3]))
            self.coarse.append(_measures(current))
            current = [cv2.pyrDown(plane) for plane in current]

    def tiles(self, align: int = 1) -> list[Tile]:
        return tiles(self.scene.shape, _TILE_SIDE, margin=_TILE_MARGIN, align=2 * align)

    def finest(self, tile: Tile) -> Floats:
        return _measures(self._planes(tile))

    def at(self, tile: Tile, finest: Floats, ys: Array, xs: Array) -> Floats:
        """The measures at pixels of the scene that lie in `tile`, of shape (pixels, levels, measures)."""
        found = np.empty((len(ys), 1 + len(self.coarse), finest.shape[2]), np.float32)
        found[:, 0] = finest[ys - tile.padded[0].start, xs - tile.padded[1].start]
        ys, xs = ys.astype(np.int32), xs.astype(np.int32)
        for level, measures in enumerate(self.coarse, 1):
            _interpolate(measures, level, ys, xs, found)
        return found

    def anywhere(self, ys: Array, xs: Array) -> Floats:
        """As `at`, for pixels in any tile."""
        found = np.empty((len(ys), 1 + len(self.coarse), Measure.VALUE + self.axes.shape[1]), np.float32)
        for tile in self.tiles():
            rows, columns = tile.core
            inside = (rows.start <= ys) & (ys < rows.stop) & (columns.start <= xs) & (xs < columns.stop)
            if inside.any():
                found[inside] = self.at(tile, self.finest(tile), ys[inside], xs[inside])
        return found

    def _planes(self, tile: Tile) -> list[Array]:
        """What is averaged from level to level: the squared value, noise, grain, and then the value on each axis."""
        unit = self.scene.unit(tile.padded)
        values = self.axes[:-1].T @ unit.reshape(-1, unit.shape[2]).T + self.axes[-1, :, None]
        values = values.reshape(-1, *unit.shape[:2])
        detail = cv2.absdiff(values[0], _blur(values[0]))
        return [values[0] * values[0], detail, detail, *values]


def _blur(plane: Array, out: Array | None = None) -> Array:
    return cv2.GaussianBlur(plane, (5, 5), 0.9, out)


def _measures(planes: list[Array]) -> Floats:
    blurred = np.empty((len(planes), *planes[0].shape), np.float32)
    for plane, out in zip(planes, blurred, strict=True):
        _blur(plane, out)
    dilated, eroded = cv2.dilate(blurred[3], _DISC), cv2.erode(blurred[3], _DISC)
    return _interleave(blurred, np.stack([dilated, eroded, cv2.erode(dilated, _DISC), cv2.dilate(eroded, _DISC)]))


@kernel
def _interleave(blurred: Floats, extremes: Floats) -> Floats:
    _, height, width = blurred.shape
    value, axes, half = blurred[3], len(blurred) - 3, np.float32(0.5)
    measures = np.empty((height, width, Measure.VALUE.value + axes), np.float32)
    for y in range(height):
        above, row, below = value[max(y - 1, 0)], value[y], value[min(y + 1, height - 1)]
        for x in range(width):
            left, right, centre, out = max(x - 1, 0), min(x + 1, width - 1), row[x], measures[y, x]
            dx, dy = half * (row[right] - row[left]), half * (below[x] - above[x])
            xx, yy = row[right] + row[left] - centre - centre, below[x] + above[x] - centre - centre
            axial, diagonal = half * (xx - yy), half * half * (below[right] + above[left] - below[left] - above[right])
            mean, spread = half * (xx + yy), np.sqrt(axial * axial + diagonal * diagonal)
            out[0] = np.sqrt(max(blurred[0, y, x] - centre * centre, np.float32(0)))
            out[1], out[2], out[3] = blurred[1, y, x], blurred[2, y, x], np.sqrt(dx * dx + dy * dy)
            out[4], out[5], out[6], out[7] = mean + spread, mean - spread, axial, diagonal
            for extreme in range(4):
                out[Measure.DILATION.value + extreme] = extremes[extreme, y, x] - centre
            for axis in range(axes):
                out[Measure.VALUE.value + axis] = blurred[3 + axis, y, x]
    return measures


@kernel
def _interpolate(measures: Floats, level: int, ys: Array, xs: Array, found: Floats) -> None:
    height, width, count = measures.shape
    fraction = np.float32(1 / (1 << level))
    for point in range(len(ys)):
        top, left = ys[point] >> level, xs[point] >> level
        down = np.float32(ys[point] - (top << level)) * fraction
        across = np.float32(xs[point] - (left << level)) * fraction
        bottom, right = min(top + 1, height - 1), min(left + 1, width - 1)
        a, b, c, d = measures[top, left], measures[top, right], measures[bottom, left], measures[bottom, right]
        out = found[point, level]
        for i in range(count):
            upper, lower = a[i] + across * (b[i] - a[i]), c[i] + across * (d[i] - c[i])
            out[i] = upper + down * (lower - upper)
