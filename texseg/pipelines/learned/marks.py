"""The marked pixels as a list, and how to hold some of them out to measure accuracy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from texseg.arrays import Array, Bools, Bytes, Doubles, Floats, Ints, Labels
from texseg.errors import InvalidMarksError
from texseg.pipelines.base import Example

Accuracies = list[float | None]
"""For each class; None if it has too few marks to hold any out."""

_FEWEST_PIXELS = 4
_MOST_PIXELS = 20_000  # of one class; more add nothing, and a sample may have millions
_BLOCK_SIDES = (64, 32, 16, 8, 4)
_ONE_BLOCK_IN = 4
_COMPARED, _NEIGHBOURS = 300, 3


@dataclass(frozen=True)
class Marks:
    places: Ints
    """The example, row and column of each mark, of shape (3, marks), in reading order within each class."""
    classes: Ints
    """From 0."""
    totals: Doubles
    """How many pixels of each class were marked, whether listed or not."""

    @classmethod
    def of(cls, examples: Sequence[Example], classes: int, rng: np.random.Generator) -> Self:
        maps = [marks_of(example) for example in examples]
        counts = np.array([[np.count_nonzero(marks == k + 1) for k in range(classes)] for marks in maps], np.float64)
        totals, parts = counts.sum(axis=0), []
        if totals.min() < _FEWEST_PIXELS:
            raise InvalidMarksError(
                f"one class has only {totals.min():.0f} marked pixel(s); mark at least {_FEWEST_PIXELS} of each class, "
                "and better a few strokes in different places"
            )
        for k, index in np.argwhere(counts.T):
            flat = np.flatnonzero(maps[index] == k + 1)
            if totals[k] > _MOST_PIXELS:
                flat = flat[np.sort(rng.integers(len(flat), size=int(len(flat) * _MOST_PIXELS / totals[k]) + 1))]
            parts.append([np.full(len(flat), index), *np.divmod(flat, maps[index].shape[1]), np.full(len(flat), k)])
        table = np.hstack(parts).astype(np.int32)
        return cls(table[:3], table[3], totals)

    @property
    def class_count(self) -> int:
        return len(self.totals)

    def __getitem__(self, chosen: Array) -> Self:
        return replace(self, places=self.places[:, chosen], classes=self.classes[chosen])

    def blocks(self, side: int) -> Array:
        """For each mark, the number from 0 of the marked square of this `side` that it lies in."""
        examples, ys, xs = self.places.astype(np.int64)
        return np.unique((examples << 48) + (ys // side << 24) + xs // side, return_inverse=True)[1]

    def held_out(self) -> Bools:
        """About a quarter of each class, in whole blocks, since a pixel's neighbours would give it away."""
        held = np.zeros(len(self.classes), np.bool_)
        for own in (self.classes == k for k in np.unique(self.classes)):
            for side in _BLOCK_SIDES:
                blocks = self[own].blocks(side)
                if blocks.max() + 1 >= 2 * _ONE_BLOCK_IN:
                    break
            held[own] = blocks % _ONE_BLOCK_IN == 1
        return held

    def accuracies(self, found: Labels) -> Accuracies:
        """The share of each class for which the right one, from 0, was `found`."""
        own = (found[self.classes == k] == k for k in range(self.class_count))
        return [float(right.mean()) if len(right) else None for right in own]

    def colours(self, examples: Sequence[Example]) -> Floats:
        """The marked pixels, of shape (marks, channels)."""
        colours = np.empty((len(self.classes), examples[0].scene.channels), np.float32)
        for index in np.unique(self.places[0]):
            scene, own = examples[index].scene, self.places[0] == index
            colours[own] = scene.unit(tuple(np.minimum(self.places[1:, own].T, np.subtract(scene.shape, 1)).T))
        return colours

    def plainness(self, examples: Sequence[Example], rng: np.random.Generator) -> float:
        """How often a mark has the class of those nearest to it in colour: 1 if texture is not needed to tell."""
        members = (np.flatnonzero(self.classes == k) for k in range(self.class_count))
        few = self[np.concatenate([rng.permutation(each)[:_COMPARED] for each in members])]
        squares = (replace(few, places=few.places + np.reshape(step, (3, 1))) for step in np.ndindex(1, 2, 2))
        colours = np.mean([corner.colours(examples) for corner in squares], axis=0)
        nearest = np.asarray(KDTree(colours).query(colours, _NEIGHBOURS + 1)[1])[:, 1:]
        return float(np.mean(few.classes[nearest] == few.classes[:, None]))


def marks_of(example: Example) -> Bytes:
    return np.zeros(example.scene.shape, np.uint8) if example.marks is None else example.marks
