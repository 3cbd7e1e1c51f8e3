"""Label wide regions of texture: score each cell, smooth by a Potts model, and place the borders pixel by pixel."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from texseg import progress
from texseg.arrays import Arrays, Bytes, Floats
from texseg.errors import InvalidModelError
from texseg.features.cells import cell_grid, labels_from_scores, smooth
from texseg.features.stored_bank import bank_arrays, stored_bank
from texseg.labelling.borders import refine_borders
from texseg.labelling.graphs import grid_graph
from texseg.labelling.potts import expand
from texseg.pipelines.base import expect_shapes
from texseg.pipelines.learned.discriminant import scores_of
from texseg.pipelines.learned.views import cell_marks
from texseg.pipelines.learned.words import CELL, SCALES, SIDE, Vocabulary
from texseg.scene import Scene
from texseg.tiling import Tile, in_cells, map_tiles, tiles

# Costs are negative log likelihoods of one cell.
SMOOTHNESS = 15.0
_MOST_COST = 20.0  # so that a blemish weighs no more than any other cell
_COST_OF_DISOBEYING = 8  # times the smoothness: more than all of a cell's neighbours together
_TEMPERATURE = 4.0  # a cell's features overlap its neighbours', so its scores overstate the odds

_POOLING_SIGMA = 2.5  # cells
_TILE_SIDE, _TILE_MARGIN = 512, 48
_MOST_FEATURES = 512


@dataclass(frozen=True)
class RegionModel:
    vocabulary: Vocabulary
    weights: Floats
    """See `Textures.weights`."""

    @classmethod
    def load(cls, arrays: Arrays) -> Self:
        return cls(Vocabulary(arrays["filters"], arrays["colours"], stored_bank(arrays)), arrays["weights"])

    @staticmethod
    def check(arrays: Arrays, classes: int, channels: int) -> None:
        expect_shapes(arrays, filters=(SCALES, SIDE**2 + 1, "patterns"), colours=("colours", channels))
        expect_shapes(arrays, frequencies=("frequencies",), bank=(3,), weights=("features", classes))
        vocabulary = RegionModel.load(arrays).vocabulary
        expect_shapes(arrays, weights=(vocabulary.size + 1, classes))
        if vocabulary.size > _MOST_FEATURES or vocabulary.bank.cell != CELL:
            raise InvalidModelError("the model's features are unlike any that texseg makes; fit it again")

    @property
    def classes(self) -> int:
        return int(self.weights.shape[1])

    def arrays(self) -> Arrays:
        words = self.vocabulary
        return {"filters": words.filters, "colours": words.colours, "weights": self.weights} | bank_arrays(words.bank)

    def predict(self, scene: Scene, scribbles: Bytes | None = None) -> tuple[Bytes, Floats]:
        """Each pixel's class, from 1, and each cell's confidence."""
        scores = np.empty((*cell_grid(scene.shape, CELL), self.classes), np.float32)

        def score(tile: Tile) -> None:
            features = self.vocabulary.describe(scene.unit(tile.padded))[in_cells(tile.inner, CELL)]
            scores[in_cells(tile.core, CELL)] = scores_of(features, self.weights)

        with progress.stage(0, 0.7):
            map_tiles(score, tiles(scene.shape, _TILE_SIDE, margin=_TILE_MARGIN, align=CELL))
        costs = costs_of(scores)
        cells = smoothed(costs, None if scribbles is None else cell_marks(scribbles), SMOOTHNESS)
        with progress.stage(0.7, 1):
            return finished(scene, costs, cells)


def costs_of(scores: Floats) -> Floats:
    """Turn `scores`, in place, into costs from 0 in each cell."""
    np.subtract(scores.max(axis=2, keepdims=True), scores, out=scores)
    return np.minimum(scores, _MOST_COST, out=scores)


def pooled(costs: Floats) -> Bytes:
    """The class, from 0, that is cheapest around each cell."""
    return np.asarray(smooth(costs, _POOLING_SIGMA).argmin(axis=2), np.uint8)


def smoothed(costs: Floats, marks: Bytes | None, smoothness: float) -> Bytes:
    """Each cell's class, from 0, with a price on borders. Cells with `marks`, from 1, keep them."""
    if marks is not None and marks.any():
        wrong = marks[marks > 0, None] != np.arange(1, costs.shape[2] + 1)
        costs = costs.copy()
        costs[marks > 0] = _COST_OF_DISOBEYING * smoothness * wrong
    cells = expand(grid_graph(costs.shape, smoothness), costs.reshape(-1, costs.shape[2]), pooled(costs), cycles=2)
    return cells.reshape(costs.shape[:2]).astype(np.uint8)


def finished(scene: Scene, costs: Floats, cells: Bytes) -> tuple[Bytes, Floats]:
    """Each pixel's class, from 1, and each cell's confidence."""
    chances = np.exp(costs / np.float32(-_TEMPERATURE))
    chances /= chances.sum(axis=2, keepdims=True)
    confidence = np.take_along_axis(smooth(chances, _POOLING_SIGMA), cells[..., None], axis=2)[..., 0].clip(0, 1)
    del chances
    rough = labels_from_scores(smooth(np.eye(costs.shape[2], dtype=np.float32)[cells], 0.8), scene.shape, CELL)
    return refine_borders(scene, rough), confidence
