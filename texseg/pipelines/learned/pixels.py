"""Label each pixel by a network that sees its surroundings: for particles, cracks and layers."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from texseg import progress
from texseg.arrays import Array, Arrays, Bools, Bytes, Floats
from texseg.clustering.gmm import softmax
from texseg.errors import InvalidModelError
from texseg.features.cells import cell_grid, labels_from_scores, smooth
from texseg.kernels import kernel
from texseg.pipelines.base import expect_shapes
from texseg.pipelines.learned.network import Network
from texseg.pipelines.learned.pyramid import MOST_LEVELS, Measure, Pyramid
from texseg.scene import Scene
from texseg.tiling import Tile, in_cells, map_tiles

MOST_AXES = 8

_MOST_UNITS = 256
_CELL = 3
"""The network sees the centre of every cell of this side, and the other pixels only where those leave doubt."""
_SURE = 0.7
_ROWS_AT_ONCE = 1024
_CONTRAST_FLOOR = 0.05  # of the marked pixels' deviation
_SUPPORT_SIGMA = 3.0  # cells
_LEAST_SUPPORT = 0.02


@dataclass(frozen=True)
class PixelModel:
    axes: Floats
    """See `Pyramid`."""
    scaling: Floats
    """The least, greatest and mean value of each feature in training, and the factor that standardises it."""
    network: Network

    @classmethod
    def load(cls, arrays: Arrays) -> Self:
        return cls(arrays["axes"], arrays["scaling"], Network([arrays[f"layer{depth}"] for depth in range(3)]))

    @staticmethod
    def check(arrays: Arrays, classes: int, channels: int) -> None:
        axes = min(channels, MOST_AXES)
        expect_shapes(arrays, axes=(channels + 1, axes), scaling=(4, "levels", Measure.VALUE + axes))
        expect_shapes(arrays, layer0=(arrays["scaling"][0].size + 1, "units"))
        expect_shapes(arrays, layer1=(arrays["layer0"].shape[1] + 1, "units"))
        expect_shapes(arrays, layer2=(arrays["layer1"].shape[1] + 1, classes))
        if max(arrays["layer1"].shape) > _MOST_UNITS or arrays["scaling"].shape[1] > MOST_LEVELS:
            raise InvalidModelError("the model's network is larger than any that texseg makes; fit it again")

    @property
    def classes(self) -> int:
        return int(self.network.layers[-1].shape[1])

    @property
    def levels(self) -> int:
        return int(self.scaling.shape[1])

    def arrays(self) -> Arrays:
        layers = {f"layer{depth}": layer for depth, layer in enumerate(self.network.layers)}
        return {"axes": self.axes, "scaling": self.scaling} | layers

    def scores(self, measures: Floats) -> Floats:
        return self.network.scores(standardise(encode(measures), self.scaling))

    def predict(self, scene: Scene) -> tuple[Bytes, Floats]:
        """Each pixel's class, from 1, and each cell's confidence."""
        with progress.stage(0, 0.2):
            pyramid = Pyramid(scene, self.axes, self.levels)
        cover = pyramid.tiles(align=_CELL)
        chances = np.empty((*cell_grid(scene.shape, _CELL), self.classes), np.float32)

        def score_centres(tile: Tile) -> None:
            centres = (np.arange(span.start, span.stop, _CELL) + _CELL // 2 for span in tile.core)
            ys, xs = np.meshgrid(*map(np.minimum, centres, np.subtract(scene.shape, 1)), indexing="ij")
            scores = self._scores_at(pyramid, tile, ys.ravel(), xs.ravel())
            chances[in_cells(tile.core, _CELL)] = softmax(scores)[0].reshape(*ys.shape, -1)

        with progress.stage(0.2, 0.6):
            map_tiles(score_centres, cover)
        # A class that is likely all around gains, but never by enough to erase a particle that is plain to see.
        support = smooth(chances, _SUPPORT_SIGMA) + np.float32(_LEAST_SUPPORT)
        chances *= support
        chances /= np.einsum("ijk->ij", chances)[..., None]
        winners = chances.argmax(axis=2)
        confidence = np.take_along_axis(chances, winners[..., None], axis=2)[..., 0]
        labels, doubtful = labels_from_scores(chances, scene.shape, _CELL), _in_doubt(winners, confidence)

        def score_doubtful(tile: Tile) -> None:
            pixels = doubtful[in_cells(tile.core, _CELL)].repeat(_CELL, axis=0).repeat(_CELL, axis=1)
            ys, xs = np.nonzero(pixels[tuple(slice(span.stop - span.start) for span in tile.core)])
            if len(ys):
                ys, xs = ys + tile.core[0].start, xs + tile.core[1].start
                scores = self._scores_at(pyramid, tile, ys, xs) + np.log(support[ys // _CELL, xs // _CELL])
                labels[ys, xs] = scores.argmax(axis=1) + 1

        with progress.stage(0.6, 1):
            map_tiles(score_doubtful, cover)
        return labels, confidence

    def _scores_at(self, pyramid: Pyramid, tile: Tile, ys: Array, xs: Array) -> Floats:
        finest = pyramid.finest(tile)
        runs = (slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(ys), _ROWS_AT_ONCE))
        return np.concatenate([self.scores(pyramid.at(tile, finest, ys[run], xs[run])) for run in runs])


def _in_doubt(winners: Array, confidence: Floats) -> Bools:
    cells, cross = winners.astype(np.uint8), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    return np.asarray((cv2.dilate(cells, cross) != cv2.erode(cells, cross)) | (confidence < _SURE))


def standardise(features: Floats, scaling: Floats) -> Floats:
    """Scale `features` in place, into one row for each pixel."""
    rows = features.reshape(len(features), scaling[0].size)
    _standardise(rows, scaling.reshape(4, -1))
    return rows


@kernel
def encode(measures: Floats) -> Floats:
    """Features from `Pyramid` measures, in the same shape. A square root draws in their long tails.

    The values around a pixel are taken relative to its own, and all is partly evened out by the contrast far around.
    """
    points, levels, count = measures.shape
    value = Measure.VALUE.value
    own_place = min(1, levels - 1) * count + value
    features = np.empty_like(measures)
    for point in range(points):
        given, out = measures[point].reshape(-1), features[point].reshape(-1)
        contrast = measures[point, levels - 1, Measure.DEVIATION.value] + np.float32(_CONTRAST_FLOOR)
        gain = np.float32(1 / np.sqrt(contrast) if levels > 1 else 1)
        for i in range(len(given)):
            out[i] = np.copysign(np.sqrt(abs(given[i]) * gain), given[i])
        for start in range(0, len(given), count):
            step = given[start + value] - given[own_place]
            out[start + value] = np.copysign(np.sqrt(abs(step) * gain), step)
            for colour in range(start + value + 1, start + count):
                out[colour] = given[colour]
        out[own_place] = given[own_place]
    return features


@kernel
def _standardise(rows: Floats, scaling: Floats) -> None:
    """A value beyond any in training counts as the nearest that was seen."""
    least, greatest, mean, factor = scaling[0], scaling[1], scaling[2], scaling[3]
    for point in range(len(rows)):
        row = rows[point]
        for i in range(len(row)):
            row[i] = (min(max(row[i], least[i]), greatest[i]) - mean[i]) * factor[i]
