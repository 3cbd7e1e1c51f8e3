"""Choose among marked pixels: those to learn from, and those held out to measure accuracy."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from texseg.arrays import Bools, Bytes, Doubles, Floats, Ints, Labels
from texseg.errors import InvalidMarksError
from texseg.pipelines.base import Example

FEWEST_PIXELS = 4

_COMPARED, _NEIGHBOURS = 300, 3
_BLOCK_SIDES = (64, 32, 16, 8, 4)
_ONE_BLOCK_IN = 4
_MOST_PIXELS = 20_000
"""Of one class. More add nothing, and a sample may have millions."""


@dataclass(frozen=True)
class Marks:
    """Marked pixels of every class, with one entry each in all but `counts`."""

    examples: Ints
    ys: Ints
    xs: Ints
    classes: Ints
    """From 0."""
    held_out: Bools
    counts: Doubles
    """How many pixels of each class were marked in all."""


def gather(examples: Sequence[Example], classes: int, rng: np.random.Generator) -> Marks:
    maps = [marks_of(example) for example in examples]
    counts = np.array([[np.count_nonzero(marks == k + 1) for k in range(classes)] for marks in maps], np.float64)
    if (fewest := int(counts.sum(axis=0).min())) < FEWEST_PIXELS:
        raise InvalidMarksError(
            f"one class has only {fewest} marked pixel(s); mark at least {FEWEST_PIXELS} of each class, "
            "and better a few strokes in different places"
        )
    parts = []
    for k, total in enumerate(counts.sum(axis=0)):
        places = []
        for index in np.flatnonzero(counts[:, k]):
            flat = np.flatnonzero(maps[index] == k + 1)
            if total > _MOST_PIXELS:
                flat = flat[rng.integers(len(flat), size=int(np.ceil(len(flat) * _MOST_PIXELS / total)))]
            places.append([np.full(len(flat), index), *np.divmod(flat, maps[index].shape[1]), np.full(len(flat), k)])
        parts.append(np.hstack(places).astype(np.int32))
    sources, ys, xs, labels = np.hstack(parts)
    return Marks(sources, ys, xs, labels, np.hstack([hold_out(*part[:3]) for part in parts]), counts.sum(axis=0))


def marks_of(example: Example) -> Bytes:
    assert example.marks is not None
    return example.marks


def hold_out(sources: Labels, ys: Labels, xs: Labels) -> Bools:
    """About a quarter of the marks of one class, in whole blocks: a pixel's neighbours would give it away."""
    for side in _BLOCK_SIDES:
        keys = (sources.astype(np.int64) << 48) + ((ys // side).astype(np.int64) << 24) + xs // side
        blocks, block_of = np.unique(keys, return_inverse=True)
        if len(blocks) >= 2 * _ONE_BLOCK_IN:
            break
    return np.asarray(block_of % _ONE_BLOCK_IN == 1)


def accuracies(truth: Labels, found: Labels, classes: int) -> list[float | None]:
    """The share of each class, from 0, that was found; None for a class that does not occur."""
    right, tried = np.bincount(truth[truth == found], minlength=classes), np.bincount(truth, minlength=classes)
    return [float(hits / count) if count else None for hits, count in zip(right, tried, strict=True)]


def colours_at(examples: Sequence[Example], sources: Labels, ys: Labels, xs: Labels) -> Floats:
    """The pixels at rows `ys` and columns `xs` of the examples `sources`, or the last that there are."""
    colours = np.empty((len(ys), examples[0].scene.channels), np.float32)
    for index in np.unique(sources):
        scene, own = examples[index].scene, sources == index
        colours[own] = scene.unit((np.minimum(ys[own], scene.shape[0] - 1), np.minimum(xs[own], scene.shape[1] - 1)))
    return colours


def plainness(examples: Sequence[Example], marks: Marks, rng: np.random.Generator) -> float:
    """How often a mark has the class of those nearest to it in colour: 1 for phases that need no texture to tell."""
    members = (np.flatnonzero(marks.classes == k) for k in range(len(marks.counts)))
    drawn = np.concatenate([rng.permutation(each)[:_COMPARED] for each in members])
    sources, ys, xs, classes = marks.examples[drawn], marks.ys[drawn], marks.xs[drawn], marks.classes[drawn]
    colours = sum(colours_at(examples, sources, ys + down, xs + across) for down, across in np.ndindex(2, 2))
    nearest = KDTree(colours).query(colours, _NEIGHBOURS + 1)[1][:, 1:]
    return float(np.mean(classes[nearest] == classes[:, None]))
