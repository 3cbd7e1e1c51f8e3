"""From superpixels to pixels: cut again in a narrow band around the outline, on ever larger copies of the image."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import cv2
import numpy as np

from texseg import progress
from texseg.arrays import Bools, Bytes, Floats, Ints
from texseg.clustering.kmeans import nearest
from texseg.labelling.graphs import band_graph, near_borders
from texseg.labelling.maxflow import min_cut
from texseg.pipelines.graphcut.appearance import in_word_space, word_odds
from texseg.pipelines.graphcut.marks import BACKGROUND, OBJECT, Marks
from texseg.pipelines.graphcut.survey import Survey
from texseg.scene import Scene
from texseg.superpixels.colours import as_seen, colours, three_channels

ColoursAt = Callable[[tuple[Ints, Ints]], Bytes]

WORKING_PIXELS = 160_000
"""Superpixels are made on a copy of at most this size."""
_MAX_GROWTH = 3
"""Of the side, from one copy to the next."""

_RADIUS, _BLUR = 3, 2
"""How far, in pixels, the outline may leave the borders of the superpixels, and how soft those are taken to be."""
_PRIOR = 1.0
"""The log odds of a pixel that the coarser cut was sure of."""
_PRICE_PER_K = 0.06
"""What a pixel of outline costs where there is no edge, in log odds."""
_DOUBT = 0.05


def pyramid(scene: Scene) -> list[Bytes]:
    """The image's `colours`, from the working size up to but without its own, unless the two are the same."""
    height, width = scene.shape
    reduction = math.sqrt(height * width / WORKING_PIXELS)
    count, copies = math.ceil(math.log(reduction, _MAX_GROWTH)), [three_channels(scene)]
    for level in range(1, count + 1):
        size = [math.ceil(side / reduction ** (level / count)) for side in (width, height)]
        copies.append(np.asarray(cv2.resize(copies[-1], size, interpolation=cv2.INTER_AREA), np.uint8))
    return [as_seen(copy, scene) for copy in copies[:0:-1] or copies]


def resized(image: Bytes, shape: tuple[int, ...]) -> Bytes:
    return np.asarray(cv2.resize(image, (shape[1], shape[0])), np.uint8)


@dataclass(frozen=True)
class Outliner:
    palette: Floats
    odds: Floats
    """The log odds of the object for each colour of the palette."""
    price: float

    @classmethod
    def of(cls, survey: Survey, chosen: Bools, boundary_weight: float) -> Self:
        odds = word_odds(survey.colour, survey.areas, chosen, ~chosen, _DOUBT)
        return cls(survey.palette, odds, _PRICE_PER_K * boundary_weight)

    def trace(self, coarse: Bytes, marks: Marks, copies: list[Bytes], scene: Scene) -> Bytes:
        """The full-size mask of 0 and 1, from a `coarse` one of 0 and 255 on the first of the image's `pyramid`."""
        blurred = np.asarray(cv2.GaussianBlur(coarse, (0, 0), _BLUR), np.uint8)
        mask = self._recut(blurred, marks, copies[0].__getitem__, _RADIUS)
        larger: list[tuple[tuple[int, ...], ColoursAt]] = [(copy.shape, copy.__getitem__) for copy in copies[1:]]
        if coarse.shape != scene.shape:
            larger.append((scene.shape, partial(colours, scene)))
        for level, (shape, colours_at) in enumerate(larger):
            progress.report(level / len(larger))
            growth = math.ceil(shape[0] / len(mask))
            mask = self._recut(resized(mask * np.uint8(255), shape), marks, colours_at, growth)
        return mask

    def _recut(self, soft: Bytes, marks: Marks, colours_at: ColoursAt, radius: int) -> Bytes:
        """A mask of 0 and 1, from a blurred one of 0 to 255, which it may leave by `radius` pixels."""
        mask, marks = (soft > 127).view(np.uint8), marks.reduced(soft.shape)
        marks.impose(mask)
        band = near_borders(mask, radius)
        if not band.size:
            return mask
        where = np.divmod(band, np.int32(mask.shape[1]))
        points = in_word_space(colours_at(where))
        odds = self.odds[nearest(points, self.palette)] + _PRIOR * (soft[where] / np.float32(127.5) - 1)
        marked = marks.at(*where)
        odds[marked == OBJECT], odds[marked == BACKGROUND] = np.inf, -np.inf

        costs = np.column_stack([np.maximum(odds, 0), np.maximum(-odds, 0)])
        # Edges that leave the band keep their full price, so no colour is needed from beyond it.
        graph, costs = band_graph(mask, band, costs, self.price)
        steps = points.take(graph.ends[::7, 0], axis=0) - points.take(graph.ends[::7, 1], axis=0)
        beta = 0.5 / (float(np.square(steps).sum()) / len(steps) + 1)
        mask[where] = min_cut(graph.with_contrast(points, beta), costs)
        return mask
