"""Find the classes on a coarse grid, label every block with them, and then place the borders pixel by pixel."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from texseg import progress
from texseg.arrays import Arrays, Bools, Bytes
from texseg.features.gabor import DEFAULT_BANK
from texseg.pipelines.auto.field import SMOOTHNESS, Field
from texseg.pipelines.auto.grids import Grid, describe
from texseg.pipelines.auto.outlines import cell_labels, pixel_labels
from texseg.pipelines.auto.palette import Palette
from texseg.pipelines.auto.regions import find_classes
from texseg.pipelines.auto.scale import choose_zoom, reduced
from texseg.pipelines.auto.spec import AutoSpec
from texseg.pipelines.auto.twins import without_twins
from texseg.pipelines.base import Example, Fit, Guidance, Labelling, Learner
from texseg.scene import Scene

_SEARCHED_BLOCKS = 128 * 128
_SEARCHED_BLOCKS_AN_IMAGE = 32 * 32  # at least
# For `detail` from -3 to 3, the log odds at which classes merge. Few pairs have more than 3, so that side is gentler.
_DETAILS, _LEAST_ODDS = (-3, 0, 3), (-6, 0, 2)
_RELAXATIONS = (1, 1 / 4, 1 / 32)  # of the smoothness, while it leaves fewer classes than were asked for


class Auto(Learner[AutoSpec]):
    def label(self, scene: Scene, prepared: Arrays, guidance: Guidance) -> Labelling:
        zoom = choose_zoom(scene)
        working = reduced(scene, zoom)
        with progress.stage(0, 0.4):
            cells, spacing = describe(working, DEFAULT_BANK)
        palette = self._find([cells.blocks().thinned(_SEARCHED_BLOCKS)], zoom)
        found = _paint(palette, cells, spacing, working, scene)
        if self.spec.count is None:
            found = replace(found, labels=without_twins(np.asarray(found.labels, np.uint8), scene, self.rng))
        return _without_empty_classes(found, scene.valid)

    def fit(self, examples: Sequence[Example], classes: int) -> Fit:
        zoom, grids = min(choose_zoom(example.scene) for example in examples), []
        share = max(_SEARCHED_BLOCKS // len(examples), _SEARCHED_BLOCKS_AN_IMAGE)
        for done, example in enumerate(examples):
            with progress.stage(done / len(examples), (done + 1) / len(examples)):
                grids.append(describe(reduced(example.scene, zoom), DEFAULT_BANK)[0].blocks().thinned(share))
        palette = self._find(grids, zoom)
        return Fit(classes=len(palette.textures.means), arrays=palette.to_arrays())

    def predict(self, scene: Scene, prepared: Arrays, arrays: Arrays) -> Labelling:
        palette = Palette.from_arrays(arrays)
        working = reduced(scene, palette.zoom)
        with progress.stage(0, 0.4):
            cells, spacing = describe(working, palette.bank)
        return _paint(palette, cells, spacing, working, scene)

    def check(self, arrays: Arrays, classes: int, channels: int) -> None:
        Palette.check(arrays, classes, channels)

    def _find(self, grids: Sequence[Grid], zoom: int) -> Palette:
        count, detail = self.spec.count, self.spec.detail
        for relaxation in _RELAXATIONS:
            smoothness = SMOOTHNESS * relaxation * 2 ** (-detail / 2)
            field = Field(grids, smoothness)
            labels = find_classes(field, self.rng, count, float(np.interp(detail, _DETAILS, _LEAST_ODDS)))
            if count is None or labels.max() + 1 == count:
                break
        textures = field.textures(labels)
        order = np.argsort(textures.means[:, DEFAULT_BANK.filters], kind="stable")
        textures = replace(textures, means=textures.means[order] + field.origin, whiteners=textures.whiteners[order])
        return Palette(textures, DEFAULT_BANK, zoom, smoothness)


def _paint(palette: Palette, cells: Grid, spacing: int, working: Scene, scene: Scene) -> Labelling:
    labels, confidence = palette.label(cells.blocks())
    labels = cell_labels(labels, cells, palette.smoothness)
    with progress.stage(0.5, 1):
        labels = pixel_labels(labels, spacing, working, scene, palette.zoom)
    labels += 1
    return Labelling(labels=labels, classes=len(palette.textures.means), confidence=confidence)


def _without_empty_classes(found: Labelling, valid: Bools | None) -> Labelling:
    labels: Bytes = np.asarray(found.labels, np.uint8)
    mask = None if valid is None else valid.view(np.uint8)
    present = cv2.calcHist([labels], [0], mask, [256], [0, 256]).ravel() > 0
    if present.sum() == found.classes:
        return found
    numbers = np.maximum(np.cumsum(present), 1).astype(np.uint8)
    return replace(found, labels=np.asarray(cv2.LUT(labels, numbers), np.uint8), classes=int(present.sum()))
