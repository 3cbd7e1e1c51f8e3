"""Train a `PixelModel` on marked pixels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from texseg import progress
from texseg.arrays import Array, Floats
from texseg.pipelines.base import Example
from texseg.pipelines.learned.marks import Accuracies, Marks
from texseg.pipelines.learned.network import Batches, Network
from texseg.pipelines.learned.pixels import MOST_AXES, PixelModel, encode, standardise
from texseg.pipelines.learned.pyramid import Pyramid
from texseg.pipelines.learned.variation import collage, exposed, varied

_HIDDEN = (96, 24)
_ROWS, _BATCH = 20_000, 256
_TRIAL_STEPS, _FINAL_STEPS, _RATE = 200, 500, 0.003
_BALANCE = 0.5  # a class is drawn in proportion to this power of its marks
_NOISE = 0.45  # on standardised features; without it the network learns by heart where the marks are
_CROPS, _CROP_RADII, _ROWS_A_CROP = 200, (10, 64), 20
_ONE_CLASS_CROPS = 0.5  # the share that stop short of any other class


def fit_pixels(
    examples: Sequence[Example], marks: Marks, rng: np.random.Generator, *, levels: int
) -> tuple[PixelModel, Accuracies]:
    """The model, and its accuracy on held-out marks before it learnt from them too.

    Each of the `levels` doubles how far it looks. One is for classes that are plain from their colour alone.
    """
    plain, given = levels == 1, len(examples)
    if plain:
        examples = [*examples, collage(examples, marks, rng)]
        marks = Marks.of(examples, marks.class_count, rng)
    shares = (marks.totals**_BALANCE / np.bincount(marks.classes))[marks.classes]
    used, drawn = np.unique(rng.choice(len(shares), _ROWS, p=shares / shares.sum()), return_inverse=True)
    marks = marks[used]
    axes = _colour_axes(marks.colours(examples))
    with progress.stage(0, 0.4):
        measures = _measures(examples, marks, axes, levels)
    crops = [] if plain else [_cropped(examples, marks, centre, axes, levels, rng) for centre in drawn[:_CROPS]]

    # Only where both phases are in sight can a dark picture be told from a dark phase.
    whole = measures[drawn] if plain else exposed(measures[drawn], axes[-1], rng)
    rows = np.concatenate([whole, *(cropped for _, cropped in crops)])
    order = rng.permutation(len(rows))
    sources = np.concatenate([drawn, *(inside for inside, _ in crops)])[order]
    features = encode(varied(rows[order], rng))
    factors = 1 / np.maximum(features.std(axis=0), 0.01)
    scaling = np.stack([features.min(axis=0), features.max(axis=0), features.mean(axis=0), factors])
    features, truth = standardise(features, scaling), marks.classes[sources]

    model = PixelModel(axes, scaling, Network.random([features.shape[1], *_HIDDEN, marks.class_count], rng))
    real, held = marks.places[0] < given, np.zeros(len(used), np.bool_)
    held[real] = marks[real].held_out()
    with progress.stage(0.4, 0.6):
        model.network.train(_batches(features[~held[sources]], truth[~held[sources]], rng), _TRIAL_STEPS, _RATE)
    accuracies = marks[held].accuracies(model.scores(measures[held]).argmax(axis=1))
    with progress.stage(0.6, 1):
        model.network.train(_batches(features, truth, rng), _FINAL_STEPS, _RATE)
    return model, accuracies


def _colour_axes(colours: Floats) -> Floats:
    """The principal axes of `colours`, scaled so that they have unit variance along the first."""
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(colours.T, bias=True)))
    axes = axes[:, ::-1][:, :MOST_AXES] / np.sqrt(max(variances[-1], 1e-4))
    axes *= np.where(axes.sum(axis=0) < 0, -1, 1)
    return np.vstack([axes, -colours.mean(axis=0) @ axes]).astype(np.float32)


def _measures(examples: Sequence[Example], marks: Marks, axes: Floats, levels: int) -> Floats:
    owners = [np.flatnonzero(marks.places[0] == index) for index in range(len(examples))]
    parts = []
    for index, (example, own) in enumerate(zip(examples, owners, strict=True)):
        if len(own):
            with progress.stage(index / len(examples), (index + 1) / len(examples)):
                parts.append(Pyramid(example.scene, axes, levels).anywhere(*marks.places[1:, own]))
    return np.concatenate(parts)[np.argsort(np.concatenate(owners))]


def _cropped(
    examples: Sequence[Example], marks: Marks, centre: int, axes: Floats, levels: int, rng: np.random.Generator
) -> tuple[Array, Floats]:
    """Some marks near one, measured as if the image ended close by. So a crop of one phase is not read as several."""
    radius = int(np.exp(rng.uniform(*np.log(_CROP_RADII))))
    (examples_of, ys, xs), (index, y, x) = marks.places, marks.places[:, centre]
    distances = np.where(examples_of == index, np.maximum(np.abs(ys - y), np.abs(xs - x)), radius)
    if rng.random() < _ONE_CLASS_CROPS:
        radius = max(int(distances[marks.classes != marks.classes[centre]].min(initial=radius)), _CROP_RADII[0])
    inside = rng.choice(np.flatnonzero(distances < radius), _ROWS_A_CROP)
    top, left = max(y - radius, 0), max(x - radius, 0)
    scene = examples[index].scene
    crop = replace(scene, pixels=scene.pixels[top : y + radius, left : x + radius], valid=None)
    return inside, Pyramid(crop, axes, levels).anywhere(ys[inside] - top, xs[inside] - left)


def _batches(features: Floats, classes: Array, rng: np.random.Generator) -> Batches:
    """Runs of rows, which are in random order already, with noise from a table: drawing it afresh would cost most."""
    size = min(_BATCH, len(features))
    noise = _NOISE * rng.standard_normal((16 * size, features.shape[1]), np.float32)

    def batch() -> tuple[Floats, Array]:
        row, place = rng.integers(len(features) - size + 1), rng.integers(len(noise) - size + 1)
        return features[row : row + size] + noise[place : place + size], classes[row : row + size]

    return batch
