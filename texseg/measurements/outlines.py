"""Trace regions as valid polygons along the edges of their pixels."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from texseg.arrays import Ints
from texseg.errors import LimitError
from texseg.kernels import inlined, kernel
from texseg.measurements.regions import Regions
from texseg.measurements.runs import Longs

MAX_CORNERS = 8_000_000


def polygons(regions: Regions) -> Iterator[list[Ints]]:
    """For regions 1, 2, …: the outer ring and then the holes, each closed, as rows of x and y."""
    runs = regions.runs
    numbers = np.repeat(runs.labels, np.diff(runs.starts)).reshape(-1, runs.width)
    corners = np.empty((min(5 * len(runs.labels), MAX_CORNERS), 2), np.int32)  # a run adds 4 corners, and a ring 1
    owners, bounds = _trace(numbers, runs.starts, corners)
    if bounds[-1] > len(corners):
        raise LimitError(
            f"the outlines have {bounds[-1]:,} corners, and the most is {MAX_CORNERS:,}; "
            "segment with more smoothing, or download coco.json"
        )
    order = np.argsort(owners, kind="stable")  # in reading order, a region's outer ring is met before its holes
    spans = zip(bounds[order].tolist(), bounds[order + 1].tolist(), strict=True)
    rings = (corners[start:stop] for start, stop in spans)
    return (list(islice(rings, count)) for count in np.bincount(owners)[1:].tolist())


@kernel
def _trace(numbers: Ints, starts: Longs, corners: Ints) -> tuple[Ints, Longs]:
    """Fill `corners` as far as it reaches, and return each ring's region and bounds in it.

    A ring is walked with its region on the right, up from the left edge of a run. Where a region touches itself at
    a corner the walk turns left, which makes two rings that touch: one ring that touched itself would be invalid.
    """
    owners, bounds = np.empty(len(starts), np.int32), np.zeros(len(starts), np.int64)
    walked = np.zeros(numbers.shape, np.bool_)
    rings = count = 0
    for start in starts[:-1]:
        first_y, first_x = divmod(start, numbers.shape[1])
        region = numbers[first_y, first_x]
        if region == 0 or walked[first_y, first_x]:
            continue
        x, y, dx, dy = first_x, first_y, 0, -1
        while True:
            if dy == -1:
                walked[y, x] = True
            goes_left = _holds(numbers, region, x, y, dx + dy, dy - dx)
            if goes_left or not _holds(numbers, region, x, y, dx - dy, dy + dx):
                dx, dy = (dy, -dx) if goes_left else (-dy, dx)
                if count < len(corners):
                    corners[count, 0], corners[count, 1] = x, y
                count += 1
            x, y = x + dx, y + dy
            if x == first_x and y == first_y:
                break
        if count < len(corners):
            corners[count, 0], corners[count, 1] = corners[bounds[rings], 0], corners[bounds[rings], 1]
        count += 1
        owners[rings], bounds[rings + 1] = region, count
        rings += 1
    return owners[:rings], bounds[: rings + 1]


@inlined
def _holds(numbers: Ints, region: int, x: int, y: int, across: int, down: int) -> bool:
    """Whether the region has the pixel that lies diagonally from the corner (x, y), by the signs given."""
    row, column = y + (down >> 1), x + (across >> 1)
    return 0 <= row < numbers.shape[0] and 0 <= column < numbers.shape[1] and numbers[row, column] == region
