"""Label wide regions of texture: score each cell, smooth by a Potts model, and place the borders pixel by pixel."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from texseg import progress
from texseg.arrays import Arrays, Bools, Bytes, Floats
from texseg.errors import InvalidModelError
from texseg.features.cells import cell_grid, labels_from_scores, smooth, valid_cells
from texseg.labelling.borders import refine_borders
from texseg.labelling.graphs import grid_graph
from texseg.labelling.potts import expand
from texseg.pipelines.base import Example, expect_shapes
from texseg.pipelines.learned.discriminant import Page, Textures, scores_of
from texseg.pipelines.learned.marks import Marks, accuracies, hold_out
from texseg.pipelines.learned.network import softmax
from texseg.pipelines.learned.views import Sheet, cell_marks, views, whole
from texseg.pipelines.learned.words import CELL, SCALES, SIDE, Vocabulary
from texseg.scene import Scene
from texseg.tiling import Tile, map_tiles, tiles

_RIDGE = 0.1
_SMOOTHNESS, _MOST_COST = 15.0, 20.0
_ROUNDS = (15.0, 15.0)
_RIDGE2 = 0.3
_PRIOR_CELLS = 100
_POOLING_SIGMA = 2.5  # cells
_TILE_SIDE, _TILE_MARGIN = 512, 48
_MOST_FEATURES = 512
_ER = 2


@dataclass(frozen=True)
class RegionModel:
    vocabulary: Vocabulary
    weights: Floats
    """See `Textures.weights`."""

    @classmethod
    def load(cls, arrays: Arrays) -> Self:
        return cls(Vocabulary(arrays["filters"], arrays["colours"]), arrays["weights"])

    @staticmethod
    def check(arrays: Arrays, classes: int, channels: int) -> None:
        expect_shapes(arrays, filters=(SCALES, SIDE**2 + 1, "patterns"), colours=("colours", channels))
        vocabulary = Vocabulary(arrays["filters"], arrays["colours"])
        expect_shapes(arrays, weights=(vocabulary.size + 1, classes))
        if vocabulary.size > _MOST_FEATURES:
            raise InvalidModelError("the model has more features than any that texseg makes; fit it again")

    @property
    def classes(self) -> int:
        return int(self.weights.shape[1])

    def arrays(self) -> Arrays:
        return {"filters": self.vocabulary.filters, "colours": self.vocabulary.colours, "weights": self.weights}

    def predict(self, scene: Scene, scribbles: Bytes | None = None) -> tuple[Bytes, Floats]:
        """Each pixel's class, from 1, and each cell's confidence."""
        scores = np.empty((*cell_grid(scene.shape, CELL), self.classes), np.float32)

        def score(tile: Tile) -> None:
            core, inner = (
                tuple(slice(span.start // CELL, -(-span.stop // CELL)) for span in window)
                for window in (tile.core, tile.inner)
            )
            scores[core] = scores_of(self.vocabulary.describe(scene.unit(tile.padded)), self.weights)[inner]

        with progress.stage(0, 0.7):
            map_tiles(score, tiles(scene.shape, _TILE_SIDE, margin=_TILE_MARGIN, align=CELL))
        marks = None if scribbles is None else cell_marks(scribbles)
        with progress.stage(0.7, 1):
            return _finished(scene, scores, _smoothed(scores, marks, _SMOOTHNESS, self.weights))


class Study:
    """The textures that the marks show. If the `image` to be labelled is given, they can then adapt to it."""

    def __init__(
        self, examples: Sequence[Example], marks: Marks, rng: np.random.Generator, image: Example | None = None
    ) -> None:
        self.classes, self.image = len(marks.counts), image
        # The image's own marks need no variation: they are seen in the very light in which they will be used.
        elsewhere = np.array([image is None or each.scene is not image.scene for each in examples])[marks.examples]
        by_class = (np.flatnonzero(elsewhere & (marks.classes == k)) for k in range(self.classes))
        self.sheets = [views(examples, marks, chosen, rng) for chosen in by_class if len(chosen)]
        if image is not None:
            self.sheets.append(whole(image, len(examples)))
        self.vocabulary = Vocabulary.learn([sheet.unit for sheet in self.sheets], rng)
        self.pages = []
        for sheet in self.sheets:
            self.pages.append(Page.of(self.vocabulary.describe(sheet.unit)))
            progress.report(len(self.pages) / len(self.sheets))
        self.textures = self._textures([sheet.marks for sheet in self.sheets])

    def model(self) -> RegionModel:
        return RegionModel(self.vocabulary, self.textures.weights(_RIDGE))

    def held_out_accuracy(self) -> list[float | None]:
        held = _held_out(self.sheets, self.classes)
        kept = [sheet.marks * ~out for sheet, out in zip(self.sheets, held, strict=True)]
        weights = self._textures(kept).weights(_RIDGE)
        truth, found = [], []
        for sheet, page, out, marks in zip(self.sheets, self.pages, held, kept, strict=True):
            scores = scores_of(page.features, weights)
            truth.append(sheet.marks[out] - 1)
            if self.image is not None and sheet is self.sheets[-1] and out.any():
                found.append(_smoothed(scores, marks, _SMOOTHNESS, 0)[out])
            else:
                found.append(smooth(_costs(scores, 0), _POOLING_SIGMA)[out].argmin(axis=1))
        return accuracies(np.concatenate(truth), np.concatenate(found), self.classes)

    def pieces(self) -> int:
        """How many separate regions the image falls into."""
        weights = self.textures.weights(_RIDGE)
        cells = _smoothed(scores_of(self.pages[-1].features, weights), self.sheets[-1].marks, _SMOOTHNESS, 0)
        return sum(cv2.connectedComponents((cells == k).view(np.uint8))[0] - 1 for k in range(self.classes))

    def label(self) -> tuple[Bytes, Floats]:
        """As `RegionModel.predict`, but learning each class again from the regions that it is found to have."""
        assert self.image is not None
        scene, page, marks = self.image.scene, self.pages[-1], self.sheets[-1].marks
        w = self.textures.weights(_RIDGE)
        scores = scores_of(page.features, w)
        cells = _smoothed(scores, marks, _SMOOTHNESS, w)
        square = np.ones((2 * _ER + 1, 2 * _ER + 1), np.uint8)
        for smoothness in _ROUNDS:
            inside = cv2.dilate(cells, square) == cv2.erode(cells, square)
            if scene.valid is not None:
                inside &= valid_cells(scene.valid, CELL)
            found = Textures.of([(page, np.where(marks, marks, (cells + 1) * inside))], self.classes)
            w = self.textures.towards(found, _PRIOR_CELLS).weights(_RIDGE2)
            scores = scores_of(page.features, w)
            cells = _smoothed(scores, marks, smoothness, w)
        return _finished(scene, scores, cells)

    def _textures(self, marks: Sequence[Bytes]) -> Textures:
        return Textures.of(list(zip(self.pages, marks, strict=True)), self.classes)


def _held_out(sheets: Sequence[Sheet], classes: int) -> list[Bools]:
    marks = np.concatenate([sheet.marks.ravel() for sheet in sheets])
    origins, held = np.hstack([sheet.origins.reshape(3, -1) for sheet in sheets]), np.zeros(len(marks), np.bool_)
    for k in range(1, classes + 1):
        held[marks == k] = hold_out(*origins[:, marks == k])
    parts = np.split(held, np.cumsum([sheet.marks.size for sheet in sheets[:-1]], dtype=np.intp))
    return [part.reshape(sheet.marks.shape) for part, sheet in zip(parts, sheets, strict=True)]


def _costs(scores: Floats, w) -> Floats:
    costs = scores.max(axis=2, keepdims=True) - scores
    return np.minimum(costs, _MOST_COST, out=costs)


def _smoothed(scores: Floats, marks: Bytes | None, smoothness: float, w) -> Bytes:
    """Each cell's class, from 0."""
    costs = _costs(scores, w)
    if marks is not None:
        costs[marks > 0] = 8 * smoothness * (marks[marks > 0][:, None] != np.arange(1, costs.shape[2] + 1))
    start = smooth(costs, _POOLING_SIGMA).argmin(axis=2)
    cells = expand(grid_graph(costs.shape, smoothness), costs.reshape(start.size, -1), start, cycles=2)
    return cells.reshape(start.shape).astype(np.uint8)


def _finished(scene: Scene, scores: Floats, cells: Bytes) -> tuple[Bytes, Floats]:
    support = smooth(softmax(scores / 4), _POOLING_SIGMA)
    confidence = np.take_along_axis(support, cells[..., None], axis=2)[..., 0].clip(0, 1)
    rough = labels_from_scores(smooth(np.eye(scores.shape[2], dtype=np.float32)[cells], 0.8), scene.shape, CELL)
    return refine_borders(scene, rough), confidence
