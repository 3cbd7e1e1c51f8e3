"""Train a `PixelModel` on marked pixels, each seen as it might look in another image of the series."""

from collections.abc import Sequence

import numpy as np

from texseg import progress
from texseg.arrays import Array, Floats
from texseg.levels import Levels
from texseg.pipelines.base import Example
from texseg.pipelines.learned.marks import accuracies, colours_at, gather, marks_of
from texseg.pipelines.learned.network import Batches, Network
from texseg.pipelines.learned.pixels import MOST_AXES, PixelModel, encode, standardise
from texseg.pipelines.learned.pyramid import LEVELS, Measure, Pyramid
from texseg.scene import Scene

_HIDDEN = (48, 24)
_ROWS, _BATCH = 24_000, 256
_TRIAL_STEPS, _FINAL_STEPS, _RATE = 250, 500, 0.01
_BALANCE = 0.5  # a class is drawn in proportion to this power of its marks
_NOISE = 0.4  # on standardised features; without it the network learns where the marks are by heart

# Standard deviations of the changes from image to image.
_GAIN, _OFFSET = 0.3, 0.2
_ZOOM = 0.3  # octaves
_FOCUS = 0.5
_CROPPED_SHARE = 0.15
_HAZE = 0.3  # the most that is mixed in from far around

_COLLAGE_SIDE, _SQUARE_SIDES = 256, (4, 16, 64)


def fit_pixels(
    examples: Sequence[Example], classes: int, rng: np.random.Generator
) -> tuple[PixelModel, list[float | None]]:
    """The model, and each class's accuracy on the held-out marks before it learnt from them too."""
    if samples := [example for example in examples if example.is_sample]:
        examples = [_collage(samples, rng), *(example for example in examples if not example.is_sample)]
    marks = gather(examples, classes, rng)
    shares = (marks.counts**_BALANCE / np.bincount(marks.classes))[marks.classes]
    drawn = rng.choice(len(shares), _ROWS, p=shares / shares.sum())
    used, drawn = np.unique(drawn, return_inverse=True)
    truth, held_out = marks.classes[used], marks.held_out[used]
    places = marks.examples[used], marks.ys[used], marks.xs[used]
    axes = _colour_axes(colours_at(examples, *places))
    with progress.stage(0, 0.4):
        measures = _measures_at(examples, axes, *places)

    features = encode(_varied(measures[drawn], rng))
    factor = 1 / np.maximum(features.std(axis=0), 0.01)
    scaling = np.stack([features.min(axis=0), features.max(axis=0), features.mean(axis=0), factor])
    standardise(features, scaling)
    model = PixelModel(axes, scaling, Network.random([features.shape[1], *_HIDDEN, classes], rng))
    trial = ~held_out[drawn]
    with progress.stage(0.4, 0.6):
        model.network.train(_batches(features[trial], truth[drawn][trial], rng), _TRIAL_STEPS, _RATE)
    accuracy = accuracies(truth[held_out], model.scores(measures[held_out]).argmax(axis=1), classes)
    with progress.stage(0.6, 1):
        model.network.train(_batches(features, truth[drawn], rng), _FINAL_STEPS, _RATE)
    return model, accuracy


def _collage(samples: Sequence[Example], rng: np.random.Generator) -> Example:
    """Samples show no borders, so cut them into squares, from particles on the left to regions on the right."""
    side, count = _COLLAGE_SIDE, len(samples)
    squares = [(rng.permutation((side // size) ** 2).reshape(side // size, -1), size) for size in _SQUARE_SIDES]
    layout = np.hstack([order.repeat(size, axis=0).repeat(size, axis=1) for order, size in squares]) % count
    pixels = np.empty((*layout.shape, samples[0].scene.channels), np.float32)
    marks = np.empty(layout.shape, np.uint8)
    for index, sample in enumerate(samples):
        ys, xs = np.nonzero(layout == index)
        where = ys % sample.scene.shape[0], xs % sample.scene.shape[1]
        pixels[ys, xs], marks[ys, xs] = sample.scene.unit(where), marks_of(sample).max()
    return Example(Scene(pixels, None, Levels(black=0, white=1, full_scale=1)), marks)


def _colour_axes(colours: Floats) -> Floats:
    """The principal axes of the marked colours, scaled so that they have unit variance along the first."""
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(colours.T, bias=True)))
    axes = axes[:, ::-1][:, :MOST_AXES] / np.sqrt(max(variances[-1], 1e-4))
    axes *= np.where(axes.sum(axis=0) < 0, -1, 1)
    return np.vstack([axes, -colours.mean(axis=0) @ axes]).astype(np.float32)


def _measures_at(examples: Sequence[Example], axes: Floats, sources: Array, ys: Array, xs: Array) -> Floats:
    measures = np.empty((len(ys), LEVELS, Measure.VALUE + axes.shape[1]), np.float32)
    for index in np.unique(sources):
        with progress.stage(index / len(examples), (index + 1) / len(examples)):
            pyramid, own = Pyramid(examples[index].scene, axes), np.flatnonzero(sources == index)
        y, x = ys[own], xs[own]
        for tile in pyramid.tiles():
            rows, columns = tile.core
            inside = (rows.start <= y) & (y < rows.stop) & (columns.start <= x) & (x < columns.stop)
            if inside.any():
                measures[own[inside]] = pyramid.at(tile, pyramid.finest(tile), y[inside], x[inside])
    return measures


def _varied(measures: Floats, rng: np.random.Generator) -> Floats:
    """The measures as they would be at another magnification, focus, contrast and brightness, or in a small crop."""
    count, levels = len(measures), np.arange(LEVELS, dtype=np.float32)

    def normal(*shape: int) -> Floats:
        return rng.standard_normal((count, *shape), np.float32)

    # A crop has nothing to add beyond its own size, so there each level repeats the one before.
    widest = np.where(rng.random(count) < _CROPPED_SHARE, rng.integers(3, LEVELS - 1, count), LEVELS - 1)[:, None]
    zoomed = np.clip(levels + _ZOOM * normal(1), 0, widest - 1e-3).astype(np.float32)
    below, rows = zoomed.astype(np.intp), np.arange(count)[:, None]
    varied = measures[rows, below]
    varied += (zoomed % 1)[..., None] * (measures[rows, below + 1] - varied)
    varied[..., Measure.SLOPE : Measure.VALUE] *= (0.3 ** np.maximum(levels - widest, 0)).astype(np.float32)[..., None]

    varied[..., Measure.DIAGONAL_CURVATURE] *= np.sign(normal(1))  # a mirror image
    focus = np.exp(_FOCUS * normal(1) * 0.6**levels)
    varied[..., Measure.NOISE] *= focus[:, :1]
    varied[..., Measure.GRAIN] *= focus[:, 2:3]
    varied[..., Measure.DEVIATION] *= focus
    varied[..., Measure.SLOPE : Measure.VALUE] *= focus[..., None]
    haze = _HAZE * rng.random((count, 1, 1), np.float32) ** 2
    varied[:, :5, : Measure.VALUE] *= 1 - haze
    varied[:, :5, Measure.VALUE :] += haze * (varied[:, 5:6, Measure.VALUE :] - varied[:, :5, Measure.VALUE :])
    # Most changes are slight, so that brightness still tells flat phases apart where nothing else does.
    strength = 0.7 * rng.standard_exponential((count, 1, 1), np.float32)
    varied *= np.exp(_GAIN * np.clip(strength * normal(1, 1), -3.5, 3.5))
    varied[..., Measure.VALUE :] += _OFFSET * strength * normal(1, measures.shape[2] - Measure.VALUE)
    return varied


def _batches(features: Floats, classes: Array, rng: np.random.Generator) -> Batches:
    """Runs of rows, which are in random order already, with noise from a table: drawing it afresh would cost most."""
    size = min(_BATCH, len(features))
    noise = _NOISE * rng.standard_normal((16 * size, features.shape[1]), np.float32)

    def batch() -> tuple[Floats, Array]:
        row, place = rng.integers(len(features) - size + 1), rng.integers(len(noise) - size + 1)
        return features[row : row + size] + noise[place : place + size], classes[row : row + size]

    return batch
