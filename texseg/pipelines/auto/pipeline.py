"""Find the classes on a grid of cells, label every cell with them, and then place the borders pixel by pixel."""

from collections.abc import Sequence

import numpy as np

from texseg.arrays import Arrays
from texseg.clustering.students import Students
from texseg.features.cells import labels_from_scores, smooth, valid_cells
from texseg.features.gabor import DEFAULT_BANK, feature_count, gabor_features
from texseg.labelling.borders import refine_borders
from texseg.labelling.graphs import grid_graph
from texseg.labelling.potts import expand
from texseg.pipelines.auto.field import FREEDOM, SMOOTHNESS, Cells, Field, capped
from texseg.pipelines.auto.regions import find_classes
from texseg.pipelines.auto.spec import AutoSpec
from texseg.pipelines.base import Example, Fit, Guidance, Labelling, Learner, expect_shapes
from texseg.scene import Scene


class Auto(Learner[AutoSpec]):
    def label(self, scene: Scene, prepared: Arrays, guidance: Guidance) -> Labelling:
        return self.predict(scene, prepared, self.fit([Example(scene)], 0).arrays)

    def fit(self, examples: Sequence[Example], classes: int) -> Fit:
        field = Field([_cells(example.scene) for example in examples])
        textures = field.textures(find_classes(field, self.rng, self.spec.count, self.spec.detail))
        arrays = {"means": textures.means * field.scale + field.origin, "whiteners": textures.whiteners / field.scale}
        return Fit(classes=len(textures.means), arrays=arrays)

    def predict(self, scene: Scene, prepared: Arrays, arrays: Arrays) -> Labelling:
        features, classes = _cells(scene).features, len(arrays["means"])
        costs = capped(
            Students(arrays["means"], arrays["whiteners"], FREEDOM).costs(features.reshape(-1, features.shape[2]))
        )
        cells = expand(grid_graph(features.shape, SMOOTHNESS), costs, cycles=2).reshape(features.shape[:2])
        rough = labels_from_scores(smooth(np.eye(classes, dtype=np.float32)[cells], 0.8), scene.shape, 4)
        return Labelling(labels=refine_borders(scene, rough), classes=classes)

    def check(self, arrays: Arrays, classes: int, channels: int) -> None:
        features = feature_count(DEFAULT_BANK, channels)
        expect_shapes(arrays, means=(classes, features), whiteners=(classes, features, features))


def _cells(scene: Scene) -> Cells:
    features = smooth(gabor_features(scene), 0.5)
    return Cells(
        features, np.ones(features.shape[:2], np.bool_) if scene.valid is None else valid_cells(scene.valid, 4)
    )
