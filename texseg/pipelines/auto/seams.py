"""The borders between a partition's classes, for measuring along those of chosen pairs."""

import numpy as np

from texseg.arrays import Array, Doubles, Floats
from texseg.pipelines.auto.partition import Partition


class Seams:
    """Each side that two blocks of different classes share."""

    def __init__(self, partition: Partition) -> None:
        sides, labels, self._count = partition.field.sides, partition.labels, partition.count
        self.blocks = sides.compress(labels.take(sides[0]) != labels.take(sides[1]), axis=1)
        """Shape (2, sides)."""
        self._classes = labels.take(self.blocks)
        lengths = np.bincount(self._classes[0] * self._count + self._classes[1], minlength=self._count**2)
        self.lengths = lengths.reshape(self._count, -1) + lengths.reshape(self._count, -1).T
        """The number of sides between each two classes."""

    def between(self, first: Array, second: Array) -> "Borders":
        numbers = np.full((self._count, self._count), -1)
        numbers[first, second] = numbers[second, first] = np.arange(len(first))
        pairs = numbers[self._classes[0], self._classes[1]]
        blocks = np.where(self._classes[0] == first[pairs], self.blocks, self.blocks[::-1])
        return Borders(blocks[:, pairs >= 0], pairs[pairs >= 0], len(first))


class Borders:
    """The sides between each of several pairs of classes. The block of a pair's first class comes first."""

    def __init__(self, blocks: Array, pairs: Array, count: int) -> None:
        self.blocks, self.pairs = blocks, pairs
        self.lengths = np.bincount(pairs, minlength=count)

    def mean(self, values: Array, doubt: float = 1e-9) -> Doubles:
        """For each pair, the mean of a value for each side, as if `doubt` more sides had the value 0."""
        return np.asarray(np.bincount(self.pairs, values, len(self.lengths)) / (self.lengths + doubt))

    def steps(self, points: Floats) -> Floats:
        """The change across each side."""
        return np.asarray(points.take(self.blocks[0], axis=0) - points.take(self.blocks[1], axis=0))
