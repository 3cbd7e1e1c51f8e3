"""Windows on the marks, slightly altered, so that a class is learnt as it might look elsewhere."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from scipy.special import ndtri

from texseg.arrays import Array, Bytes, Floats, Ints
from texseg.pipelines.base import Example
from texseg.pipelines.learned.marks import Marks, marks_of
from texseg.pipelines.learned.words import CELL

_SIDE = 80
_ABREAST = 3
_VIEWS_IN_ALL, _FEWEST_ROWS, _MOST_ROWS = 100, 3, 5


class Change(NamedTuple):
    """How a window is altered. The turn is in degrees, and the last five are logarithms of factors."""

    turn: float
    sharpening: float
    zoom: float
    contrast: float
    exposure: float
    gamma: float
    cast: float


_DEVIATIONS = Change(turn=6.0, sharpening=0.5, zoom=0.1, contrast=0.12, exposure=0.25, gamma=0.2, cast=0.04)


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


def views(examples: Sequence[Example], marks: Marks, rng: np.random.Generator) -> Sheet:
    """Windows around some of the `marks`, side by side."""
    count = _ABREAST * int(np.clip(_VIEWS_IN_ALL // (_ABREAST * marks.class_count), _FEWEST_ROWS, _MOST_ROWS))
    steps = (np.arange(count) + 0.5) / count
    # Every class gets the same amounts, in its own order: a chance difference would be learnt as a real one.
    changes = map(Change._make, rng.permuted(np.outer(ndtri(steps), _DEVIATIONS), axis=0).tolist())
    found = []
    for (index, y, x), change in zip(_spread(marks.places, count, rng), changes, strict=True):
        view = _warped(examples[index], index, y, x, change)
        found.append(Sheet(_relit(view.unit, change, rng), view.marks, view.origins))
    grid = [found[start : start + _ABREAST] for start in range(0, count, _ABREAST)]
    return Sheet(
        np.vstack([np.hstack([view.unit for view in row]) for row in grid]),
        np.block([[view.marks for view in row] for row in grid]),
        np.block([[view.origins for view in row] for row in grid]),
    )


def _spread(places: Ints, count: int, rng: np.random.Generator) -> Array:
    """`count` of the `places`, as rows, that share the others evenly: one from each third of each band of rows."""
    bands = (band[:, np.lexsort((band[2], band[0]))] for band in np.array_split(places, count // _ABREAST, axis=1))
    parts = [part for band in bands for part in np.array_split(band, _ABREAST, axis=1)]
    return np.array([rng.choice(part if part.size else places, axis=1) for part in parts])


def _warped(example: Example, index: int, y: int, x: int, change: Change) -> Sheet:
    # A window stays inside its image if it can, since a mirror would turn a slanting texture the other way.
    shape = np.array(example.scene.shape)
    y, x = np.clip((y, x), np.minimum(_SIDE, shape) // 2, np.maximum(shape - _SIDE // 2, shape // 2))
    top, left = max(y - _SIDE, 0), max(x - _SIDE, 0)
    window = np.s_[top : y + _SIDE, left : x + _SIDE]
    matrix = cv2.getRotationMatrix2D((0, 0), change.turn, math.exp(change.zoom))
    matrix[:, 2] = np.array([x - left, y - top]) - matrix[:, :2].sum(axis=1) * _SIDE / 2

    def warp(plane: Array, interpolation: int) -> Array:
        flags = interpolation | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(plane, matrix, (_SIDE, _SIDE), flags=flags, borderMode=cv2.BORDER_REFLECT)

    unit = np.dstack([warp(plane, cv2.INTER_LANCZOS4) for plane in cv2.split(example.scene.unit(window))])
    marks = cell_marks(warp(marks_of(example)[window], cv2.INTER_NEAREST))
    rows, columns = CELL * np.indices(marks.shape)
    xs, ys = (across * columns + down * rows + shift for across, down, shift in matrix)
    origins = np.stack([np.full(marks.shape, index), np.abs(ys + top), np.abs(xs + left)]).astype(np.int32)
    return Sheet(unit, marks, origins)


def _relit(unit: Floats, change: Change, rng: np.random.Generator) -> Floats:
    detail, mean = unit - cv2.GaussianBlur(unit, (5, 5), 1).reshape(unit.shape), unit.mean()
    lit = (unit + change.sharpening * detail - mean) * math.exp(change.contrast) + mean
    lit *= np.exp(change.exposure + change.cast * rng.choice([-1, 1], unit.shape[2])).astype(np.float32)
    return np.asarray(lit.clip(0, 1) ** math.exp(change.gamma), np.float32)
