"""Every kind of mark that a user gives, gathered in one map."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from texseg.arrays import Bytes, Ints
from texseg.errors import InvalidMarksError
from texseg.kernels import kernel
from texseg.pipelines.graphcut.spec import GraphcutSpec, Stroke
from texseg.scene import Scene
from texseg.tiling import Window

Bounds = tuple[int, int, int, int]
"""x0, y0, x1 and y1, the last two exclusive."""

OBJECT, BACKGROUND = 1, 2


@dataclass(frozen=True)
class Marks:
    painted: Bytes
    """0, OBJECT or BACKGROUND for each pixel."""
    box: Bounds | None
    """Within the image, and never empty. What is outside it is background, unless it is painted as object."""

    @classmethod
    def of(cls, spec: GraphcutSpec, scribbles: Bytes | None, scene: Scene) -> Self:
        """Strokes cover scribbles, and points cover both; of one kind, the later covers the earlier."""
        painted = np.zeros(scene.shape, np.uint8) if scribbles is None else scribbles.copy()
        for stroke in spec.strokes:
            _draw(stroke, painted)
        for point in spec.points:
            painted[int(point.y), int(point.x)] = OBJECT if point.object else BACKGROUND
        if scene.valid is not None:
            painted *= scene.valid
        if not (spec.box or cv2.hasNonZero(painted)):
            raise InvalidMarksError("no mark falls on a pixel that is analysed; mark the object, or give a `box`")
        return cls(painted, spec.box and _covering(spec.box, scene.shape))

    def reduced(self, shape: tuple[int, ...]) -> "Marks":
        """The marks on a smaller copy of the image. Where both kinds fall on a pixel, it is object."""
        if shape == self.painted.shape:
            return self
        box = self.box and scaled_box(self.box, self.painted.shape, shape)
        return Marks(_pool(self.painted, shape[0], shape[1]), box)

    def within(self, window: Window) -> "Marks":
        """The marks on a part of the image that holds the whole box."""
        painted, (rows, columns) = self.painted[window].copy(), window
        box = self.box and _covering(np.subtract(self.box, [columns.start, rows.start] * 2).tolist(), painted.shape)
        return Marks(painted, box)

    def impose(self, mask: Bytes) -> None:
        """Give every marked pixel of `mask`, which holds 0 and 1, its label."""
        if self.box:
            x0, y0, x1, y1 = self.box
            mask[:y0] = mask[y1:] = mask[:, :x0] = mask[:, x1:] = 0
        _overwrite(mask.reshape(-1), self.painted.reshape(-1))

    def at(self, rows: Ints, columns: Ints) -> Bytes:
        """The marks of some pixels, with those outside the box as BACKGROUND."""
        marks = self.painted[rows, columns]
        if self.box:
            x0, y0, x1, y1 = self.box
            marks[((columns < x0) | (columns >= x1) | (rows < y0) | (rows >= y1)) & (marks == 0)] = BACKGROUND
        return np.asarray(marks)


def scaled_box(box: Bounds, shape: tuple[int, ...], onto: tuple[int, ...]) -> Bounds:
    """A box in an image of `shape`, on a copy of another size."""
    return _covering((np.multiply(box, [onto[1], onto[0]] * 2) / ([shape[1], shape[0]] * 2)).tolist(), onto)


def _covering(box: Sequence[float], shape: tuple[int, ...]) -> Bounds:
    x0, y0, x1, y1 = box
    return max(math.floor(x0), 0), max(math.floor(y0), 0), min(math.ceil(x1), shape[1]), min(math.ceil(y1), shape[0])


def _draw(stroke: Stroke, painted: Bytes) -> None:
    corners = np.floor([stroke.points[0], *stroke.points]).astype(np.int32)  # the repeat makes one point a dot
    # OpenCV paints a line of even thickness t across t + 1 pixels, and rounds an odd one up.
    thickness = max(1, 2 * (round(stroke.width) // 2))
    cv2.polylines(painted, [corners], False, OBJECT if stroke.object else BACKGROUND, thickness)


@kernel
def _pool(painted: Bytes, height: int, width: int) -> Bytes:
    pooled, merged = np.zeros((height, width), np.uint8), np.empty(painted.shape[1], np.uint8)
    for y in range(height):
        merged[:] = 0
        for row in painted[y * len(painted) // height : (y + 1) * len(painted) // height]:
            for x in range(len(row)):
                merged[x] |= row[x]
        for x in range(len(merged)):
            if merged[x]:
                pooled[y, (2 * x + 1) * width // (2 * len(merged))] |= merged[x]
        for x in range(width):
            pooled[y, x] = OBJECT if pooled[y, x] == OBJECT | BACKGROUND else pooled[y, x]
    return pooled


@kernel
def _overwrite(mask: Bytes, painted: Bytes) -> None:
    for pixel in range(len(mask)):
        label, mark = mask[pixel], painted[pixel]
        mask[pixel] = np.uint8(mark == OBJECT) if mark else label
