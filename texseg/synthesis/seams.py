"""The cheapest cut through two pictures that overlap."""

import numpy as np

from texseg.arrays import Array, Bools, Floats, Ints
from texseg.kernels import kernel

FOLD = 16
"""Pixels by which a tile overlaps itself."""


def folded(entries: Array, colours: Floats) -> Array:
    """A tile, `FOLD` smaller each way: the last columns and rows are laid over the first, and cut where they agree.

    `entries` holds each pixel's row in `colours`, and is overwritten.
    """
    for _ in range(2):
        first, last = entries[:, :FOLD], entries[:, -FOLD:]
        first[:] = np.where(beyond_seam(np.square(colours[first] - colours[last]).sum(axis=2)), first, last)
        entries = entries[:, :-FOLD].T
    return np.ascontiguousarray(entries)


def beyond_seam(errors: Array) -> Bools:
    """True on and to the right of the connected path from top to bottom that has the least sum of `errors`."""
    path = _cheapest_path(np.array(errors, np.float32, order="C"))
    return np.arange(errors.shape[1]) >= path[:, None]


@kernel
def _cheapest_path(totals: Floats) -> Ints:
    rows, columns = totals.shape
    for row in range(rows - 2, -1, -1):
        for column in range(columns):
            below = totals[row + 1]
            totals[row, column] += min(below[max(column - 1, 0)], below[column], below[min(column + 1, columns - 1)])
    path = np.empty(rows, np.int32)
    first, last = 0, columns
    for row in range(rows):
        path[row] = first + totals[row, first:last].argmin()
        first, last = max(path[row] - 1, 0), min(path[row] + 2, columns)
    return path
