"""GMM-style synthesis (after Popat and Picard, 1997): draw each pixel given those above it and to its left."""

from typing import NamedTuple

import numpy as np

from texseg import progress
from texseg.arrays import Array, Bools, Doubles, Floats
from texseg.clustering.gmm import Mixture, fit_gmm
from texseg.clustering.kmeans import sample_of
from texseg.kernels import kernel
from texseg.synthesis.seams import beyond_seam
from texseg.synthesis.spec import SynthesisSpec
from texseg.synthesis.task import Task

_FITTED_VALUES = 250_000
_POINTS_PER_VALUE = 8  # a component needs this many windows for each value in one, or its covariance is noise
_ROUNDING_VARIANCE = 1 / (12 * 255**2)
_RUN_IN = 4  # windows that are drawn and dropped, until the random margin is forgotten
_FOLD = 16  # pixels by which a tile overlaps itself


class Conditionals(NamedTuple):
    """For each component, what follows from a pixel's context: the values before it in its window."""

    means: Floats
    """Of the context and then the pixel."""
    whiteners: Floats
    """They turn a centred context into independent standard normal values."""
    colourers: Floats
    """They turn those, and one fresh value for each channel, into a centred pixel."""
    log_weights: Floats


def draw_from_mixture(task: Task, spec: SynthesisSpec, rng: np.random.Generator) -> Array:
    values, radius = task.values(), task.side // 2
    model = conditionals_of(_fit(task, values, spec.components, rng), values.shape[2])
    shown = values[task.usable]
    if task.filling:
        canvas = np.pad(values, ((radius, radius), (radius, radius), (0, 0)))
        wanted, margin, fold = np.pad(~task.usable, radius), radius, 0
        blank = ~np.pad(task.usable, radius)
        canvas[blank] = rng.choice(shown, np.count_nonzero(blank))
    else:
        margin, fold = _RUN_IN * task.side, _FOLD * task.wraps
        wanted = np.ones([length + fold + 2 * margin for length in task.shape], np.bool_)
        canvas = rng.choice(shown, wanted.shape)

    darkest, brightest = shown.min(axis=0), shown.max(axis=0)
    for row in range(radius, len(canvas) - margin):
        noise = rng.standard_normal(canvas.shape[1:], np.float32)
        _draw_row(model, canvas, row, wanted[row], radius, rng.random(len(noise)), noise, darkest, brightest)
        progress.report(row / len(canvas))
    canvas = canvas[margin:-margin, margin:-margin]
    if task.wraps:
        canvas = _folded(_folded(canvas).swapaxes(0, 1)).swapaxes(0, 1)
    return _in_samples_type(canvas, task)


def conditionals_of(mixture: Mixture, channels: int) -> Conditionals:
    factors = np.linalg.cholesky(mixture.covariances)
    whiteners = np.linalg.inv(factors[:, :-channels, :-channels])
    log_weights = np.log(mixture.weights) + np.log(np.diagonal(whiteners, axis1=1, axis2=2)).sum(axis=1)
    parts = mixture.means, whiteners, factors[:, -channels:], log_weights
    return Conditionals(*(np.array(part, np.float32, order="C") for part in parts))


def _fit(task: Task, values: Floats, components: int, rng: np.random.Generator) -> Mixture:
    rows, columns = np.divmod(np.arange(task.side**2 // 2 + 1), task.side)
    length = len(rows) * values.shape[2]
    corners = sample_of(np.flatnonzero(task.corners), max(_FITTED_VALUES // length, 16 * length), rng)
    windows = values.reshape(-1, values.shape[2])[corners[:, None] + rows * values.shape[1] + columns]
    supported = max(len(corners) // (_POINTS_PER_VALUE * length), 1)
    return fit_gmm(windows.reshape(-1, length), min(components, supported), rng, ridge=_ROUNDING_VARIANCE)


def _folded(canvas: Floats) -> Floats:
    """Lay the last columns over the first, so that the left edge continues the right."""
    first, last = canvas[:, :_FOLD], canvas[:, -_FOLD:]
    first[:] = np.where(beyond_seam(np.square(first - last).sum(axis=2))[..., None], first, last)
    return canvas[:, :-_FOLD]


def _in_samples_type(canvas: Floats, task: Task) -> Array:
    if task.sample.dtype == bool:
        return canvas > 0.5
    shown = task.sample[task.usable]
    pixels = np.empty(canvas.shape, shown.dtype)
    for row, values in zip(pixels, canvas, strict=True):
        stored = task.levels.black + values.astype(np.float64) * (task.levels.white - task.levels.black)
        row[:] = stored if shown.dtype.kind == "f" else np.rint(stored)
    return pixels.clip(shown.min(axis=0), shown.max(axis=0), out=pixels)


@kernel
def _draw_row(
    model: Conditionals,
    canvas: Floats,
    row: int,
    wanted: Bools,
    radius: int,
    draws: Doubles,
    noise: Floats,
    darkest: Floats,
    brightest: Floats,
) -> None:
    means, whiteners, colourers, log_weights = model
    components, length = whiteners.shape[:2]
    width, channels = canvas.shape[1:]
    flat, window_row = canvas.ravel(), (2 * radius + 1) * channels
    offsets = np.array([i // window_row * width * channels + i % window_row for i in range(length)])
    centred, white = np.empty(length, np.float32), np.empty((components, length), np.float32)
    odds = np.empty(components)
    for column in range(radius, width - radius):
        if not wanted[column]:
            continue
        corner = ((row - radius) * width + column - radius) * channels
        for k in range(components):
            for i in range(length):
                centred[i] = flat[np.uint64(corner + offsets[i])] - means[k, i]
            odds[k] = log_weights[k]
            for i in range(length):
                total = np.float32(0)
                for j in range(length):
                    total += whiteners[k, i, j] * centred[j]
                white[k, i] = total
                odds[k] -= total * total / 2
        highest, running = odds.max(), 0.0
        for k in range(components):
            running += np.exp(odds[k] - highest)
            odds[k] = running
        k = 0
        while odds[k] < draws[column] * running:
            k += 1
        for channel in range(channels):
            value = means[k, length + channel]
            for i in range(length + channels):
                value += colourers[k, channel, i] * (white[k, i] if i < length else noise[column, i - length])
            canvas[row, column, channel] = min(max(value, darkest[channel]), brightest[channel])
