"""Segmentation by clustering smoothed Gabor energies (after Jain and Farrokhnia, 1991)."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial

import numpy as np

from texseg import progress
from texseg.arrays import Array, Arrays, Bools, Floats
from texseg.clustering import clusterers, validity
from texseg.clustering.clusters import Clusterer, Clustering, Clusters
from texseg.clustering.count import estimate_count
from texseg.clustering.kmeans import squared_distances
from texseg.errors import InvalidModelError
from texseg.features.cells import cell_grid, labels_from_scores, smooth, valid_cells
from texseg.features.gabor import Bank, feature_count, gabor_features
from texseg.pipelines.base import Example, Fit, Guidance, Labelling, Learner, expect_shapes
from texseg.pipelines.gabor.space import Space, fit_space, sample_cells
from texseg.pipelines.gabor.spec import GaborSpec
from texseg.scene import Scene
from texseg.tiling import tiles

_FITTED_CELLS = (2048, 20_000)  # the least and the most
_FITTED_CELLS_A_CLASS = 256
_DIMENSIONS = 12  # or one for each class, if there are more
_LAG = 2.4  # sigmas of the smoothing, at which two cells no longer share much of their noise
_TILE_SIDE = 128  # cells
_HIGHEST_COST = np.float32(1e30)  # finite, whatever a model file holds
_COINCIDENT = 0.5  # the distance between two centres, in deviations within a texture


class Gabor(Learner[GaborSpec]):
    def prepare(self, scene: Scene) -> Arrays:
        return {"features": smooth(gabor_features(scene, self._bank), self.spec.smoothing / self.spec.cell)}

    def label(self, scene: Scene, prepared: Arrays, guidance: Guidance) -> Labelling:
        fitted = self._fit([prepared["features"]], [self._counted(scene)])
        return replace(self.predict(scene, prepared, fitted.arrays), metrics=fitted.metrics, warnings=fitted.warnings)

    def fit(self, examples: Sequence[Example], classes: int) -> Fit:
        maps = []
        for done, example in enumerate(examples):
            with progress.stage(done / len(examples), (done + 1) / len(examples)):
                maps.append(self.prepare(example.scene)["features"])
        return self._fit(maps, [self._counted(example.scene) for example in examples])

    def predict(self, scene: Scene, prepared: Arrays, arrays: Arrays) -> Labelling:
        space = Space(arrays["origin"], arrays["axes"])
        clusters = Clusters(arrays["centres"], arrays["whiteners"], arrays["offsets"])
        features, count = prepared["features"], len(clusters.centres)
        scores = np.empty((*features.shape[:2], count), np.float32)
        confidence = np.empty(features.shape[:2], np.float32)
        for tile in tiles(features.shape, _TILE_SIDE):
            part = features[tile.core]
            points = space.project(part.reshape(-1, part.shape[2]))
            costs = np.fmin(clusters.costs(points), _HIGHEST_COST)
            scores[tile.core] = -costs.reshape(*part.shape[:2], count)
            confidence[tile.core] = _margins(costs).reshape(part.shape[:2])
        labels = labels_from_scores(scores, scene.shape, self.spec.cell)
        return Labelling(labels=labels, classes=count, confidence=confidence)

    def check(self, arrays: Arrays, classes: int, channels: int) -> None:
        features = feature_count(self._bank, channels)
        expect_shapes(
            arrays,
            origin=(features,),
            axes=(features, "dimensions"),
            centres=(classes, "dimensions"),
            whiteners=("shapes", "dimensions", "dimensions"),
            offsets=(classes,),
        )
        shapes, dimensions, _ = arrays["whiteners"].shape
        too_many = classes > self.spec.most_classes or dimensions > features
        if too_many or shapes not in (1, classes) or arrays["offsets"].min() < 0:
            raise InvalidModelError("the model's clusters are damaged; fit it again")

    @property
    def _bank(self) -> Bank:
        return Bank(tuple(self.spec.frequencies), self.spec.angles, self.spec.bandwidth, self.spec.cell)

    @property
    def _clusterer(self) -> Clusterer:
        by_name: dict[str, Clusterer] = {
            "gmm": partial(clusterers.gaussian_mixture, covariance=self.spec.covariance),
            "kmeans": clusterers.k_means,
            "fcm": partial(clusterers.fuzzy_c_means, fuzziness=self.spec.fuzziness),
            "meanshift": partial(clusterers.mean_shift, radius=self.spec.radius),
            "fsc": clusterers.fuzzy_subspace,
            "mec": clusterers.maximum_entropy,
        }
        return by_name[self.spec.clustering]

    def _counted(self, scene: Scene) -> Bools:
        if scene.valid is None:
            return np.ones(cell_grid(scene.shape, self.spec.cell), np.bool_)
        return valid_cells(scene.valid, self.spec.cell)

    def _fit(self, maps: Sequence[Floats], counted: Sequence[Bools]) -> Fit:
        spec = self.spec
        wanted = max(_FITTED_CELLS_A_CLASS * spec.most_classes, sum(map(np.count_nonzero, counted)) // 16)
        lag = max(2, round(_LAG * spec.smoothing / spec.cell))
        cells, differences = sample_cells(maps, counted, int(np.clip(wanted, *_FITTED_CELLS)), lag, self.rng)
        space = fit_space(cells, differences, max(_DIMENSIONS, spec.count or 0))
        points, count = space.project(cells), spec.most_classes
        if spec.count is None and not (spec.clustering == "meanshift" and spec.radius):
            count = estimate_count(points, count, self.rng)
        found = self._clusterer(points, count, self.rng)
        labels = found.clusters.costs(points).argmin(axis=1)
        present, firsts = np.unique(labels, return_index=True)
        clusters = found.clusters.take(present[np.argsort(firsts)])
        metrics = self._scores(points, labels, found)
        return Fit(
            classes=len(present),
            arrays=asdict(space) | asdict(clusters),
            metrics={name: value for name, value in metrics.items() if np.isfinite(value)},
            warnings=_collapse_warnings(found),
        )

    def _scores(self, points: Floats, labels: Array, found: Clustering) -> dict[str, float]:
        centres, soft = found.clusters.centres, found.memberships
        memberships = np.eye(len(centres), dtype=np.float32)[labels] if soft is None else soft
        exponent = self.spec.fuzziness if self.spec.clustering == "fcm" else 2
        scores = {
            "sample_size": float(len(points)),
            "explained_variation": validity.explained_variation(points, labels),
            "calinski_harabasz": validity.calinski_harabasz(points, labels),
            "xie_beni": validity.xie_beni(points, centres, memberships, exponent),
        }
        if soft is not None:
            scores["partition_coefficient"] = validity.partition_coefficient(soft)
            scores["partition_entropy"] = validity.partition_entropy(soft)
        return scores


def _margins(costs: Floats) -> Floats:
    """1 at a class's centre, falling to 0 where another class fits as well."""
    least, second = costs[:, 0], np.full(len(costs), np.inf, np.float32)
    for cost in costs.T[1:]:
        least, second = np.minimum(least, cost), np.minimum(second, np.maximum(least, cost))
    return np.asarray(1 - least / np.maximum(second, 1e-30), np.float32)


def _collapse_warnings(found: Clustering) -> list[str]:
    centres = found.clusters.centres
    gaps = squared_distances(centres, centres)[np.triu_indices(len(centres), 1)]
    if found.memberships is None or not (gaps < _COINCIDENT**2).any():
        return []
    return ["two classes are all but the same; ask for fewer `classes` or, with fcm, lower `fuzziness`"]
