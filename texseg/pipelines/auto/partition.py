"""A labelling of a field with the statistics of its classes, which add up when classes merge."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from texseg.arrays import Array, Ints
from texseg.clustering.students import Moments
from texseg.pipelines.auto.field import Field, renumbered


@dataclass(frozen=True)
class Partition:
    field: Field
    labels: Ints
    points: Moments
    blurred: Moments
    places: Moments

    @classmethod
    def of(cls, field: Field, labels: Ints) -> Self:
        count = int(labels.max()) + 1
        return cls(
            field, labels, *(Moments.of(each, labels, count) for each in (field.points, field.blurred, field.places))
        )

    @property
    def count(self) -> int:
        return len(self.points.sums)

    def joined(self, targets: Array) -> "Partition":
        """With each class put in the one that `targets` names for it."""
        targets = renumbered(targets)
        members = (np.arange(targets.max() + 1)[:, None] == targets).astype(np.float64)
        sums = (Moments(np.tensordot(members, each.sums, 1)) for each in (self.points, self.blurred, self.places))
        return Partition(self.field, targets[self.labels], *sums)
