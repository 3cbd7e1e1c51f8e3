"""A label map as runs of equal labels, so that work on it grows with its borders and not with its area."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from texseg.arrays import Array, Ints, Labels

Longs = NDArray[np.int64]


@dataclass(frozen=True)
class Runs:
    """Run i covers the flat indices from `starts[i]` up to `starts[i + 1]`, and lies within one row."""

    starts: Longs
    labels: Ints
    width: int

    @classmethod
    def of(cls, labels: Labels) -> Self:
        starts = run_starts(labels)
        return cls(starts, labels.ravel()[starts[:-1]].astype(np.int32), labels.shape[1])


def run_starts(*maps: Array) -> Longs:
    """The flat indices at which a row begins or any of the maps changes, and then the maps' size."""
    begins = np.ones(maps[0].size + 1, np.bool_)
    first, *others = (each.ravel() for each in maps)
    np.not_equal(first[1:], first[:-1], out=begins[1:-1])
    for other in others:
        begins[1:-1] |= other[1:] != other[:-1]
    begins[:: maps[0].shape[1]] = True
    return np.flatnonzero(begins).astype(np.int64, copy=False)
