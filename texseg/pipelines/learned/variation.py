"""Show a network its marks as they might look in another image, so that it learns what lasts."""

from collections.abc import Sequence

import numpy as np

from texseg.arrays import Floats
from texseg.features.cells import smooth
from texseg.levels import Levels
from texseg.pipelines.base import Example
from texseg.pipelines.learned.marks import Marks
from texseg.pipelines.learned.pyramid import GRAIN_LEVEL, Measure
from texseg.scene import Scene

# Standard deviations of the changes from image to image.
_EXPOSURE = 0.2  # of the logarithm of the light
_GAIN = 0.15  # of the logarithm of the contrast
_OFFSET = 0.2  # of the marks' own deviation
_TINT = 0.2  # as dyes and lamps change, the share of the first colour axis that each other takes up
_ZOOM = 0.4  # octaves
_FOCUS = 0.5  # of the logarithm of the finest detail

_MOST_HAZE, _HAZE_LEVEL = 0.35, 5
_COLLAGE_SQUARES, _SQUARE_SIDE = 16, 7


def exposed(measures: Floats, black: Floats, rng: np.random.Generator) -> Floats:
    """`Pyramid` measures, each row in more or less light. `black` is its place on each colour axis.

    In a picture of low contrast, this moves a phase by far more than the difference between phases.
    """
    light = np.exp(_EXPOSURE * rng.standard_normal((len(measures), 1, 1), np.float32))
    result: Floats = measures * light
    result[..., Measure.VALUE :] += (1 - light) * black
    return result


def varied(measures: Floats, rng: np.random.Generator) -> Floats:
    """`Pyramid` measures, each row at another magnification, focus, haze, contrast and brightness."""
    count, depth, _ = measures.shape
    levels, rows = np.arange(depth, dtype=np.float32), np.arange(count)[:, None]

    def normal(*shape: int) -> Floats:
        return rng.standard_normal((count, *shape), np.float32)

    zoomed = np.clip(levels + _ZOOM * normal(1), 0, depth - 1)
    result: Floats = measures[rows, zoomed.astype(np.intp)]
    result += (zoomed % 1)[..., None] * (measures[rows, np.ceil(zoomed).astype(np.intp)] - result)
    result[..., Measure.DIAGONAL_CURVATURE] *= np.sign(normal(1))  # a mirror image

    focus = np.exp(_FOCUS * normal(1) * 0.6**levels)
    result[..., Measure.DEVIATION] *= focus
    result[..., Measure.NOISE] *= focus[:, :1]
    result[..., Measure.GRAIN] *= focus[:, np.minimum(np.arange(depth), GRAIN_LEVEL)]
    result[..., Measure.SLOPE : Measure.VALUE] *= focus[..., None]

    if depth > _HAZE_LEVEL:
        haze, near = _MOST_HAZE * rng.random((count, 1, 1), np.float32) ** 2, result[:, :_HAZE_LEVEL]
        near *= 1 - haze
        near[..., Measure.VALUE :] += haze * result[:, _HAZE_LEVEL, None, Measure.VALUE :]

    # Most changes are slight, so that brightness still tells flat phases apart where nothing else does.
    strength = 0.7 * rng.standard_exponential((count, 1, 1), np.float32)
    result *= np.exp(_GAIN * np.clip(strength * normal(1, 1), -3.5, 3.5))
    result[..., Measure.VALUE :] += _OFFSET * strength * normal(1, measures.shape[2] - Measure.VALUE)
    first, others = result[..., [Measure.VALUE]], result[..., Measure.VALUE + 1 :]
    others += _TINT * normal(1, others.shape[2]) * first
    return result


def collage(examples: Sequence[Example], marks: Marks, rng: np.random.Generator) -> Example:
    """Small squares of the marked colours. They show that an edge between two phases is not a third."""
    squares = rng.permutation(_COLLAGE_SQUARES**2).reshape(_COLLAGE_SQUARES, -1) % marks.class_count
    layout = squares.repeat(_SQUARE_SIDE, axis=0).repeat(_SQUARE_SIDE, axis=1)
    colours = marks.colours(examples)
    pixels, means = np.empty((2, *layout.shape, colours.shape[1]), np.float32)
    for k in range(marks.class_count):
        own, here = colours[marks.classes == k], layout == k
        pixels[here], means[here] = own[rng.integers(len(own), size=np.count_nonzero(here))], own.mean(axis=0)
    pixels += smooth(means, 0.5) - means
    return Example(Scene(pixels, None, Levels(black=0, white=1, full_scale=1)), (layout + 1).astype(np.uint8))
