"""The connected regions of a label map. Pixels that meet only at a corner are not connected."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from texseg.arrays import Ints, Labels
from texseg.errors import LimitError
from texseg.kernels import inlined, kernel
from texseg.measurements.runs import Longs, Runs
from texseg.measurements.shapes import Shapes

MAX_REGIONS = 500_000


@dataclass(frozen=True)
class Regions:
    """Regions are numbered from 1, in the reading order of their first pixels. All that has no class is region 0."""

    runs: Runs
    """The map of region numbers."""
    labels: Ints
    """The class of each region."""
    shapes: Shapes

    @classmethod
    def of(cls, labels: Labels) -> Self:
        runs = Runs.of(labels)
        numbers = _connect(runs.starts, runs.labels, runs.width)
        if (count := int(numbers.max())) > MAX_REGIONS:
            raise LimitError(
                f"the result has {count:,} regions, and the most that can be listed is {MAX_REGIONS:,}; "
                "segment with more smoothing, or download the label map"
            )
        classes = np.zeros(count + 1, np.int32)
        classes[numbers] = runs.labels
        regions = replace(runs, labels=numbers)
        return cls(regions, classes, Shapes.of(regions))


@kernel
def _connect(starts: Longs, labels: Ints, width: int) -> Ints:
    """Each run's region, by union-find in which the root is the earliest run."""
    parents = np.arange(len(labels))
    above = 0
    for run in range(len(labels)):
        while starts[above + 1] <= starts[run] - width:
            above += 1
        other = above
        while starts[other] < starts[run + 1] - width:
            if labels[other] == labels[run]:
                first, second = _root(parents, other), _root(parents, run)
                parents[max(first, second)] = min(first, second)
            other += 1

    numbers, count = np.zeros(len(labels), np.int32), 0
    for run in range(len(labels)):
        if parents[run] != run:
            numbers[run] = numbers[parents[run]]
        elif labels[run]:
            count += 1
            numbers[run] = count
    return numbers


@inlined
def _root(parents: Longs, run: int) -> int:
    while parents[run] != run:
        parents[run] = parents[parents[run]]
        run = parents[run]
    return run
