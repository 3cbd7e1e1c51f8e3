"""Non-parametric sampling (Efros and Leung, 1999): copy each pixel from where its known neighbours match best."""

from dataclasses import replace

import cv2
import numpy as np

from texseg import progress
from texseg.arrays import Array, Doubles, Floats, Ints
from texseg.kernels import kernel
from texseg.synthesis.matching import (
    UNKNOWN,
    Source,
    copied_pixels,
    corner_of,
    drawn_within,
    first_origins,
    known_values,
    mismatches,
    source_of,
)
from texseg.synthesis.seams import FOLD, folded
from texseg.synthesis.spec import SynthesisSpec
from texseg.synthesis.task import Task

_SIGMAS_IN_WINDOW = 6.4
_SEED_SIDE = 3
_MENDED = 2  # pixels on each side of the strip in which a tile is cut
_MENDING_STEPS = 20
_HEAVY = 0.05  # a share of the centre's weight
_GROUP = 32  # squares that are ruled out together, in vector registers; it divides a run
_LARGEST = 1e30  # above every error but a barred square's
_AROUND = np.mgrid[-1:2, -1:2].reshape(2, 1, 9)


def grow_by_pixels(task: Task, spec: SynthesisSpec, rng: np.random.Generator) -> Array:
    source, bell = source_of(task), cv2.getGaussianKernel(task.side, task.side / _SIGMAS_IN_WINDOW)
    weights, tolerance = np.outer(bell, bell).astype(np.float32), float(spec.tolerance)
    if not task.wraps:
        return copied_pixels(task, _grown(task, source, weights, tolerance, rng))
    # Fronts that grew round a tile would meet out of step along a straight line. So overlap them, cut, and mend.
    larger = replace(task, shape=(task.shape[0] + FOLD, task.shape[1] + FOLD))
    with progress.stage(0, 0.8):
        origins = folded(_grown(larger, source, weights, tolerance, rng), source.planes.T)
    near_cut = np.ones(task.shape, np.bool_)
    near_cut[FOLD + _MENDED : -_MENDED, FOLD + _MENDED : -_MENDED] = False
    with progress.stage(0.8, 1):
        for done, pixels in enumerate(np.array_split(rng.permutation(np.flatnonzero(near_cut)), _MENDING_STEPS)):
            _fill(source, origins, pixels, True, weights, tolerance, rng.random(pixels.size))
            progress.report(done / _MENDING_STEPS)
    return copied_pixels(task, origins)


def _grown(task: Task, source: Source, weights: Floats, tolerance: float, rng: np.random.Generator) -> Ints:
    origins = first_origins(task)
    if not task.filling:
        _plant_seed(task, origins, rng)
    unknown = origins == UNKNOWN
    beside_known = cv2.dilate((~unknown).astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    front, done, total = np.flatnonzero(unknown & beside_known), 0, np.count_nonzero(unknown)
    while front.size:
        # The best surrounded go first, and ties at random.
        priorities = _known_neighbours(origins, front, task.side // 2) + rng.random(front.size)
        _fill(source, origins, front[np.argsort(-priorities)], False, weights, tolerance, rng.random(front.size))
        done += front.size
        progress.report(done / total)
        front = _unknown_beside(origins, front)
    return origins


def _plant_seed(task: Task, origins: Ints, rng: np.random.Generator) -> None:
    """Copy the middle of a random window to the middle of the canvas."""
    steps = np.arange(_SEED_SIDE) - _SEED_SIDE // 2
    width = task.sample.shape[1]
    centre = rng.choice(np.flatnonzero(task.corners)) + task.side // 2 * (width + 1)
    origins[task.shape[0] // 2 + steps[:, None], task.shape[1] // 2 + steps] = centre + width * steps[:, None] + steps


def _unknown_beside(origins: Ints, pixels: Array) -> Array:
    rows, columns = np.array(np.unravel_index(pixels, origins.shape))[..., None] + _AROUND
    beside = np.ravel_multi_index((rows, columns), origins.shape, mode="clip")
    return np.unique(beside[origins.take(beside) == UNKNOWN])


@kernel
def _known_neighbours(origins: Ints, pixels: Array, radius: int) -> Ints:
    counts = np.zeros(len(pixels), np.int32)
    for index, pixel in enumerate(pixels):
        row, column = divmod(pixel, origins.shape[1])
        for y in range(max(row - radius, 0), min(row + radius + 1, origins.shape[0])):
            for x in range(max(column - radius, 0), min(column + radius + 1, origins.shape[1])):
                counts[index] += origins[y, x] != UNKNOWN
    return counts


@kernel
def _fill(
    source: Source, origins: Ints, pixels: Array, wraps: bool, weights: Floats, tolerance: float, draws: Doubles
) -> None:
    """The heavy middle of the window rules out most squares, and its rim is compared only for the rest."""
    radius, flat = len(weights) // 2, source.planes.ravel()
    middle, rim = weights.copy(), weights.copy()
    for place in np.ndindex(weights.shape):
        lighter = rim if weights[place] > _HEAVY * weights[radius, radius] else middle
        lighter[place] = 0
    corners, totals = np.empty(len(source.barred), np.int32), np.empty(len(source.barred), np.float32)
    for index, pixel in enumerate(pixels):
        row, column = divmod(pixel, origins.shape[1])
        errors = mismatches(source, known_values(source, origins, row - radius, column - radius, wraps, middle))
        offsets, targets, gains, terms = known_values(source, origins, row - radius, column - radius, wraps, rim)
        bound, count = _LARGEST, 0
        for start in range(0, len(errors), _GROUP):
            promising = False
            for lane in range(_GROUP):
                promising |= errors[np.uint64(start + lane)] <= np.float32(bound)
            for square in range(start, start + _GROUP * promising):
                if errors[square] <= bound:
                    corner, error = np.uint64(corner_of(source, square)), errors[square]
                    for term in range(terms):
                        gap = flat[corner + offsets[term]] - targets[term]
                        error += gains[term] * gap * gap
                    corners[count], totals[count], bound = corner, error, min(bound, (1 + tolerance) * error)
                    count += 1
        origins[row, column] = corners[drawn_within(totals[:count], bound, draws[index])] + radius * (source.width + 1)
