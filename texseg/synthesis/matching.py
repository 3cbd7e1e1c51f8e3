"""The search that quilting and Efros–Leung share: which square of the sample best continues what is there?

Both only copy, so their canvas holds `origins`: for each pixel, its flat index in the sample, or `UNKNOWN`.
"""

from typing import NamedTuple

import numpy as np

from texseg.arrays import Array, Floats, Ints
from texseg.kernels import inlined, kernel
from texseg.synthesis.task import Task

UNKNOWN = -1
RUN = 256
"""Squares at consecutive flat indices are scored together, in vector registers."""


class Source(NamedTuple):
    planes: Floats
    """The sample, a flat row for each channel, padded so that a run may overhang its end."""
    width: int
    barred: Floats
    """Infinity at each flat index where no usable square starts, and otherwise 0."""
    runs: Ints
    """The first index of each run that has a usable square."""


class Known(NamedTuple):
    """The values that a square should have. The arrays go on past `terms`, with at least three gains of 0."""

    offsets: Array
    """Into the flattened planes, from the square's corner."""
    targets: Floats
    gains: Floats
    terms: int


def source_of(task: Task) -> Source:
    height, width, channels = task.sample.shape
    planes = np.zeros((channels, (height + task.side) * width + RUN), np.float32)
    planes[:, : height * width] = task.values().reshape(-1, channels).T
    usable = np.pad(task.corners.ravel(), (0, -task.corners.size % RUN))
    runs = RUN * np.flatnonzero(usable.reshape(-1, RUN).any(axis=1))
    return Source(planes, width, np.where(usable, np.float32(0), np.float32(np.inf)), runs.astype(np.int32))


def first_origins(task: Task) -> Ints:
    """A blank canvas, or the sample with its holes."""
    if not task.filling:
        return np.full(task.shape, UNKNOWN, np.int32)
    return np.where(task.usable, np.arange(task.usable.size, dtype=np.int32).reshape(task.shape), np.int32(UNKNOWN))


def copied_pixels(task: Task, origins: Ints) -> Array:
    return task.sample.reshape(-1, task.sample.shape[2]).take(origins, axis=0)


@kernel
def known_values(source: Source, origins: Ints, top: int, left: int, wraps: bool, weights: Floats) -> Known:
    """What the canvas holds in the square at (`top`, `left`), wherever `weights` is not 0."""
    channels, length = source.planes.shape
    most = weights.size * channels + 3
    offsets, targets, gains = np.zeros(most, np.uint64), np.zeros(most, np.float32), np.zeros(most, np.float32)
    (height, width), terms = origins.shape, 0
    for row in range(len(weights)):
        for column in range(len(weights)):
            y, x = top + row, left + column
            if wraps:
                y, x = y % height, x % width
            origin = origins[y, x] if weights[row, column] and 0 <= y < height and 0 <= x < width else UNKNOWN
            for channel in range(channels if origin != UNKNOWN else 0):
                offsets[terms] = channel * length + row * source.width + column
                targets[terms], gains[terms] = source.planes[channel, origin], weights[row, column]
                terms += 1
    return Known(offsets, targets, gains, terms)


@kernel
def mismatches(source: Source, known: Known) -> Floats:
    """For each square of each run, its weighted squared difference from what is `known`."""
    flat = source.planes.ravel()
    offsets, targets, gains, terms = known
    errors, sums = np.empty(len(source.runs) * RUN, np.float32), np.empty(RUN, np.float32)
    barred, lanes = source.barred, np.uint64(RUN)  # unsigned indices need no test for negatives, and so vectorise
    for run in range(len(source.runs)):
        start = np.uint64(source.runs[run])
        for i in range(lanes):
            sums[i] = barred[start + i]
        for term in range(0, terms, 4):  # four at a time saves loads and stores
            a, b, c, d = offsets[term], offsets[term + 1], offsets[term + 2], offsets[term + 3]
            ta, tb, tc, td = targets[term], targets[term + 1], targets[term + 2], targets[term + 3]
            ga, gb, gc, gd = gains[term], gains[term + 1], gains[term + 2], gains[term + 3]
            for i in range(lanes):
                at = start + i
                ea, eb, ec, ed = flat[at + a] - ta, flat[at + b] - tb, flat[at + c] - tc, flat[at + d] - td
                sums[i] += ga * ea * ea + gb * eb * eb + gc * ec * ec + gd * ed * ed
        for i in range(lanes):
            errors[np.uint64(run) * lanes + i] = sums[i]
    return errors


@kernel
def drawn_within(errors: Floats, bound: float, draw: float) -> int:
    """The place of one of the `errors` that are within `bound`, picked by `draw`, from 0 to 1."""
    within = 0
    for index in range(len(errors)):
        within += errors[index] <= bound
    remaining, index = int(draw * within) + 1, -1
    while remaining:
        index += 1
        remaining -= errors[index] <= bound
    return index


@inlined
def corner_of(source: Source, index: int) -> int:
    """The flat index of the square that has this place among the `mismatches`."""
    return int(source.runs[index // RUN] + index % RUN)
