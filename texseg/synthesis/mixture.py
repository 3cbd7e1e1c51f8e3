"""GMM-style synthesis (after Popat and Picard, 1997): draw each pixel given those above it and to its left.

Each draw is rounded to the nearest of a palette of the sample's own colours, or it would wander away from them.
"""

from typing import NamedTuple

import numpy as np

from texseg import progress
from texseg.arrays import Array, Bools, Doubles, Floats
from texseg.clustering.gmm import Mixture, fit_gmm
from texseg.clustering.kmeans import nearest, sample_of
from texseg.kernels import inlined, kernel
from texseg.synthesis.seams import FOLD, folded
from texseg.synthesis.spec import SynthesisSpec
from texseg.synthesis.spectrum import with_spectrum_of
from texseg.synthesis.task import Task

_FITTED_VALUES = 250_000
_POINTS_PER_VALUE = 8  # a component needs this many windows for each value in one, or its covariance is noise
_RIDGE = 2e-3  # a share of the variance; with less, the rounding of one pixel is amplified in the next
_FREEDOM = 5  # components are weighed as Student t's, or the broadest would take every context unseen in the sample
_PALETTE = 512
_RUN_IN = 4  # windows that are drawn and dropped, until the random margin is forgotten
_CORRECTIONS = 2  # of the spectrum; rounding to the palette undoes a part of each


class Conditionals(NamedTuple):
    """For each component, what follows from a pixel's context: the values before it in its window."""

    means: Floats
    """Of the context and then the pixel."""
    whiteners: Floats
    """They turn a centred context into independent standard normal values."""
    colourers: Floats
    """They turn those, and one fresh value for each channel, into a centred pixel."""
    log_peaks: Floats
    shares: Floats


def draw_from_mixture(task: Task, spec: SynthesisSpec, rng: np.random.Generator) -> Array:
    values, radius = task.values(), task.side // 2
    model = conditionals_of(_fit(task, values, spec.components, rng), values.shape[2])
    sources = np.unravel_index(sample_of(np.flatnonzero(task.usable), _PALETTE, rng), task.usable.shape)
    palette = values[sources]
    if task.filling:
        margin, wanted = radius, np.pad(~task.usable, radius)
        canvas = np.pad(values, ((radius, radius), (radius, radius), (0, 0)), "reflect")
    else:
        margin = _RUN_IN * task.side
        wanted = np.ones([length + FOLD * task.wraps + 2 * margin for length in task.shape], np.bool_)
        canvas = rng.choice(palette, wanted.shape)

    chosen, debts = np.zeros(wanted.shape, np.int16), np.zeros(len(model.shares))
    by_channel = np.array(palette.T, order="C")
    for row in range(len(canvas) - margin - radius):
        noise = rng.standard_normal(canvas.shape[1:], np.float32)
        above = canvas[row : row + radius + 1]
        chosen[row + radius] = _draw_row(
            model, by_channel, above, wanted[row + radius], debts, rng.random(len(noise)), noise
        )
        progress.report(row / len(canvas))
    chosen = chosen[margin:-margin, margin:-margin]
    if task.wraps:
        chosen = folded(chosen, palette)
    for _ in range(0 if task.filling else _CORRECTIONS):
        corrected = with_spectrum_of(values, task.usable, palette[chosen], rng, wraps=task.wraps)
        chosen = nearest(corrected.reshape(chosen.size, -1), palette).reshape(chosen.shape).astype(chosen.dtype)
    return np.asarray(task.sample[sources].take(chosen, axis=0))


def conditionals_of(mixture: Mixture, channels: int) -> Conditionals:
    factors = np.linalg.cholesky(mixture.covariances)
    whiteners = np.linalg.inv(factors[:, :-channels, :-channels])
    log_peaks = np.log(mixture.weights) + np.log(np.diagonal(whiteners, axis1=1, axis2=2)).sum(axis=1)
    parts = mixture.means, whiteners, factors[:, -channels:], log_peaks, mixture.weights
    return Conditionals(*(np.array(part, np.float32, order="C") for part in parts))


def _fit(task: Task, values: Floats, components: int, rng: np.random.Generator) -> Mixture:
    rows, columns = np.divmod(np.arange(task.side**2 // 2 + 1), task.side)
    width, channels = values.shape[1:]
    length = len(rows) * channels
    corners = sample_of(np.flatnonzero(task.corners), max(_FITTED_VALUES // length, 16 * length), rng)
    windows = values.reshape(-1, channels)[corners[:, None] + rows * width + columns].reshape(-1, length)
    supported = max(len(corners) // (_POINTS_PER_VALUE * length), 1)
    ridge = _RIDGE * float(windows.var(axis=0).mean())
    mixture = fit_gmm(windows, min(components, supported), rng, ridge=ridge)
    mixture.covariances[:, -channels:, -channels:] -= 0.9 * ridge * np.eye(channels)  # it is not to be drawn as noise
    return mixture


@kernel
def _draw_row(
    model: Conditionals, palette: Floats, rows: Floats, wanted: Bools, debts: Doubles, draws: Doubles, noise: Floats
) -> Array:
    """Draw the last of `rows` in place, and return its entries in the `palette`, of shape (channels, colours).

    Left alone, the drawing drifts into one component and stays there. So each one's odds rise with its entry in
    `debts`: how many rows' worth of pixels it is short of its share.
    """
    means, whiteners, colourers, log_peaks, shares = model
    components, length = whiteners.shape[:2]
    radius, width, channels = len(rows) - 1, rows.shape[1], rows.shape[2]
    flat, window_row = rows.ravel(), (2 * radius + 1) * channels
    context, centred = np.empty(length, np.float32), np.empty(length, np.float32)
    white, odds = np.empty((components, length + channels), np.float32), np.empty(components)
    gaps, chosen = np.empty(palette.shape[1], np.float32), np.zeros(width, np.int16)
    for column in range(radius, width - radius):
        if not wanted[column]:
            continue
        for i in range(length):
            context[i] = flat[(i // window_row * width + column - radius) * channels + i % window_row]
        for k in range(components):
            for i in range(length):
                centred[i] = context[i] - means[k, i]
            distance = np.float32(0)
            for i in range(length):
                total = np.float32(0)
                for j in range(length):
                    total += whiteners[k, i, j] * centred[j]
                white[k, i] = total
                distance += total * total
            odds[k] = log_peaks[k] + debts[k] - (_FREEDOM + length) / 2 * np.log(_FREEDOM + distance)
            debts[k] += shares[k] / width
        k = _pick(odds, draws[column])
        debts[k] -= 1 / width

        gaps[:] = 0
        for channel in range(channels):
            white[k, length + channel] = noise[column, channel]
            value = means[k, length + channel]
            for i in range(length + channel + 1):
                value += colourers[k, channel, i] * white[k, i]
            for colour in range(len(gaps)):
                gaps[colour] += (palette[channel, colour] - value) ** 2
        chosen[column] = gaps.argmin()
        for channel in range(channels):
            rows[radius, column, channel] = palette[channel, chosen[column]]
    return chosen


@inlined
def _pick(log_odds: Doubles, draw: float) -> int:
    """The index that `draw`, from 0 to 1, falls on. `log_odds` is overwritten."""
    highest, running = log_odds.max(), 0.0
    for index in range(len(log_odds)):
        running += np.exp(log_odds[index] - highest)
        log_odds[index] = running
    index = 0
    while log_odds[index] < draw * running:
        index += 1
    return index
