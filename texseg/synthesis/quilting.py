"""Image quilting (Efros and Freeman, 2001): overlapping blocks of the sample, joined where they differ least."""

from itertools import product

import numpy as np

from texseg import progress
from texseg.arrays import Array, Bools, Floats, Ints
from texseg.synthesis.matching import (
    RUN,
    UNKNOWN,
    copied_pixels,
    corner_of,
    drawn_within,
    first_origins,
    known_values,
    mismatches,
    source_of,
)
from texseg.synthesis.seams import beyond_seam
from texseg.synthesis.spec import SEARCHED_BLOCKS, SynthesisSpec
from texseg.synthesis.task import Task

_FEWEST_CANDIDATES = 3  # or a block's own continuation, which matches exactly, would always win


def quilt(task: Task, spec: SynthesisSpec, rng: np.random.Generator) -> Array:
    source, origins = source_of(task), first_origins(task)
    side = min(task.side, min(task.shape) // 2) if task.wraps else task.side  # a block must not overlap itself
    overlap = max(2, round(side / 6))
    weights = (np.indices((side, side)).sum(axis=0) % 2).astype(np.float32)  # every other pixel tells as much as all
    places = list(product(*(_block_starts(length, side, overlap, task) for length in task.shape)))
    for done, (top, left) in enumerate(places):
        rows, columns = _covered(top, side, task.shape[0], task.wraps), _covered(left, side, task.shape[1], task.wraps)
        place = rows[:, None], columns
        old = origins[place]
        if old.min() != UNKNOWN:
            continue
        searched = source._replace(runs=_some(source.runs, SEARCHED_BLOCKS // RUN, rng))
        errors = mismatches(searched, known_values(source, origins, top, left, task.wraps, weights))
        corner = corner_of(searched, drawn_within(errors, _bound(errors, spec.tolerance), rng.random()))
        new = corner + source.width * np.arange(len(rows))[:, None] + np.arange(len(columns))
        taken = _inside_seams(source.planes, old, new, overlap)
        origins[place] = np.where(taken & ~task.usable[place] if task.filling else taken, new, old)
        progress.report(done / len(places))
    return copied_pixels(task, origins)


def _block_starts(length: int, side: int, overlap: int, task: Task) -> list[int]:
    step = side - overlap
    if task.wraps:
        count = -(-length // step)
        return [block * length // count for block in range(count)]
    return list(range(0, max(length - overlap, 1), step))


def _covered(start: int, side: int, length: int, wraps: bool) -> Array:
    return np.arange(start, start + side) % length if wraps else np.arange(start, min(start + side, length))


def _some(runs: Ints, most: int, rng: np.random.Generator) -> Ints:
    return runs if len(runs) <= most else rng.choice(runs, most, replace=False)


def _bound(errors: Floats, tolerance: float) -> float:
    best = np.partition(errors, _FEWEST_CANDIDATES)[:_FEWEST_CANDIDATES]
    return max((1 + tolerance) * float(best.min()), float(best[np.isfinite(best)].max()))


def _inside_seams(planes: Floats, old: Ints, new: Array, overlap: int) -> Bools:
    """Where the new block replaces the old pixels: within a seam along each side that has a neighbour already."""
    known = old != UNKNOWN
    errors = np.square(planes.take(old, axis=1) - planes.take(new, axis=1)).sum(axis=0)
    taken = np.ones(old.shape, np.bool_)
    for edge in (np.s_[:, :overlap], np.s_[:, : -overlap - 1 : -1]):
        for side_known, side_errors, side_taken in ((known, errors, taken), (known.T, errors.T, taken.T)):
            if side_known[edge].all():
                side_taken[edge] &= beyond_seam(side_errors[edge])
    taken[~known] = True
    return taken
