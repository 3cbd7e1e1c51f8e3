"""Windows on the marks, slightly altered, so that a class is learnt as it might look elsewhere."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from texseg.arrays import Array, Bytes, Floats, Ints
from texseg.pipelines.base import Example
from texseg.pipelines.learned.marks import Marks, marks_of
from texseg.pipelines.learned.words import CELL

_SIDE = 80
_ABREAST = 3
_VIEWS_IN_ALL, _FEWEST_ROWS, _MOST_ROWS = 100, 2, 5

# Standard deviations of the changes from one window to the next.
_TURN = 6.0  # degrees
_ZOOM, _SHARPNESS, _CONTRAST, _EXPOSURE, _CAST, _GAMMA = 0.1, 0.5, 0.12, 0.25, 0.04, 0.2


@dataclass(frozen=True)
class Sheet:
    """A picture to learn from."""

    unit: Floats
    marks: Bytes
    """For each cell."""
    origins: Ints
    """The example, row and column that each cell shows, of shape (3, rows, columns)."""


def whole(example: Example, index: int) -> Sheet:
    cells = cell_marks(marks_of(example))
    origins = np.stack([np.full(cells.shape, index), *CELL * np.indices(cells.shape)]).astype(np.int32)
    return Sheet(example.scene.unit(), cells, origins)


def cell_marks(marks: Bytes) -> Bytes:
    """The highest mark in each cell."""
    return np.array(cv2.dilate(marks, np.ones((CELL, CELL), np.uint8), anchor=(0, 0))[::CELL, ::CELL], np.uint8)


def views(examples: Sequence[Example], marks: Marks, seed: int) -> Sheet:
    """Windows around some of the `marks`, side by side.

    Give every class the same `seed`, or chance differences between their alterations would be learnt as real ones.
    """
    rng = np.random.default_rng(seed)
    rows = int(np.clip(_VIEWS_IN_ALL // (_ABREAST * marks.class_count), _FEWEST_ROWS, _MOST_ROWS))
    # The marks are in reading order, so even steps spread the windows out.
    steps = (np.arange(rows * _ABREAST) + 0.5) * len(marks.classes) / (rows * _ABREAST)
    found = [_view(examples[index], index, y, x, rng) for index, y, x in marks.places[:, steps.astype(np.intp)].T]
    grid = [found[start : start + _ABREAST] for start in range(0, len(found), _ABREAST)]
    return Sheet(
        np.vstack([np.hstack([view.unit for view in row]) for row in grid]),
        np.block([[view.marks for view in row] for row in grid]),
        np.block([[view.origins for view in row] for row in grid]),
    )


def _view(example: Example, index: int, y: int, x: int, rng: np.random.Generator) -> Sheet:
    scene = example.scene
    # A window stays inside its image if it can, since a mirror would turn a slanting texture the other way.
    centre = [
        min(max(at, _SIDE // 2), max(length - _SIDE // 2, length // 2))
        for at, length in zip((y, x), scene.shape, strict=True)
    ]
    top, left = (max(at - _SIDE, 0) for at in centre)
    window = np.s_[top : centre[0] + _SIDE, left : centre[1] + _SIDE]
    matrix = cv2.getRotationMatrix2D((0, 0), _TURN * rng.normal(), math.exp(_ZOOM * rng.normal()))
    matrix[:, 2] = np.array([centre[1] - left, centre[0] - top]) - matrix[:, :2].sum(axis=1) * _SIDE / 2

    def warped(plane: Array, interpolation: int) -> Array:
        flags = interpolation | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(plane, matrix, (_SIDE, _SIDE), flags=flags, borderMode=cv2.BORDER_REFLECT)

    unit = np.dstack([warped(plane, cv2.INTER_CUBIC) for plane in cv2.split(scene.unit(window))])
    marks = cell_marks(warped(marks_of(example)[window], cv2.INTER_NEAREST))
    rows, columns = CELL * np.indices(marks.shape)
    xs, ys = (along_x * columns + along_y * rows + shift for along_x, along_y, shift in matrix)
    origins = np.stack([np.full(marks.shape, index), np.abs(ys + top), np.abs(xs + left)]).astype(np.int32)
    return Sheet(_relit(unit, rng), marks, origins)


def _relit(unit: Floats, rng: np.random.Generator) -> Floats:
    detail = unit - cv2.GaussianBlur(unit, (5, 5), 1).reshape(unit.shape)
    sharpened, mean = unit + _SHARPNESS * rng.normal() * detail, unit.mean()
    stretched = (sharpened - mean) * math.exp(_CONTRAST * rng.normal()) + mean
    stretched *= np.exp(_EXPOSURE * rng.normal() + _CAST * rng.normal(size=unit.shape[2])).astype(np.float32)
    return np.asarray(stretched.clip(0, 1) ** math.exp(_GAMMA * rng.normal()), np.float32)
