"""The size, place and perimeter of every label of a map."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from texseg.arrays import Doubles, Ints
from texseg.kernels import inlined, kernel
from texseg.measurements.runs import Longs, Runs


@dataclass(frozen=True)
class Shapes:
    """Row k describes label k. Coordinates are in pixels from the image's top left corner."""

    pixels: Longs
    centroids: Doubles
    """x and y. The first pixel's centre is (0.5, 0.5)."""
    boxes: Longs
    """x0, y0, x1, y1; x1 and y1 exclusive."""
    perimeters: Doubles
    """By Crofton's formula on four directions, holes and the image's edge included."""

    @classmethod
    def of(cls, runs: Runs, highest: int = 0) -> Self:
        """Measure the labels from 0 to the highest of the map, or to `highest` if that is more."""
        pixels, moments, boxes, pairs = _tally(
            runs.starts, runs.labels, runs.width, max(highest, int(runs.labels.max())) + 1
        )
        # A line of pixels crosses the border twice for each pixel whose predecessor on it has another label.
        straight, diagonal = (2 * (2 * pixels[:, None] - pairs)).T
        perimeters = math.pi / 8 * (straight + diagonal / math.sqrt(2))
        return cls(pixels, moments / (2 * np.maximum(pixels, 1))[:, None], boxes, perimeters)


@kernel
def _tally(starts: Longs, labels: Ints, width: int, count: int) -> tuple[Longs, Longs, Longs, Longs]:
    """For each label: its pixels, twice their sums of x and y, its box, and its straight and diagonal pairs."""
    pixels, boxes = np.zeros(count, np.int64), np.zeros((count, 4), np.int64)
    moments, pairs = np.zeros((count, 2), np.int64), np.zeros((count, 2), np.int64)
    y = row_begins = above = 0
    for run, label in enumerate(labels):
        if starts[run] == (y + 1) * width:
            y, above, row_begins = y + 1, row_begins, run
        x0, x1 = starts[run] - y * width, starts[run + 1] - y * width
        if pixels[label] == 0:
            boxes[label, 0], boxes[label, 1] = x0, y
        boxes[label, 0], boxes[label, 2], boxes[label, 3] = min(boxes[label, 0], x0), max(boxes[label, 2], x1), y + 1
        pixels[label] += x1 - x0
        moments[label, 0] += (x1 - x0) * (x0 + x1)
        moments[label, 1] += (x1 - x0) * (2 * y + 1)
        pairs[label, 0] += x1 - x0 - 1

        origin = (y - 1) * width
        while above < row_begins and starts[above + 1] - origin < x0:
            above += 1
        for other in range(above, row_begins):
            left, right = starts[other] - origin, starts[other + 1] - origin
            if left > x1:
                break
            if labels[other] == label:
                pairs[label, 0] += _overlap(x0, x1, left, right)
                pairs[label, 1] += _overlap(x0 - 1, x1 - 1, left, right) + _overlap(x0 + 1, x1 + 1, left, right)
    return pixels, moments, boxes, pairs


@inlined
def _overlap(start: int, stop: int, other_start: int, other_stop: int) -> int:
    return max(min(stop, other_stop) - max(start, other_start), 0)
